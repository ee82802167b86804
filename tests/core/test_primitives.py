"""Lanes, bits and streams give in a kernel what numpy gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rover_envs.core import bitset, rng
from rover_envs.core.jit import Kernel
from rover_envs.core.simd import lanes
from rover_envs.core.simd.elementary import exp, log10, sine


def every_operation(row, out):
    a, b = lanes.load(row, 0), lanes.load(row, 17)
    mask = lanes.from_bits(lanes.to_bits((a < b) & ~(a > 1.0)) >> np.uint64(1))
    results = (
        (a + 2.0) * b - 3.0 / -a,
        lanes.where(mask, a, 0.0),
        lanes.where(a == a, lanes.minimum(a, b), lanes.maximum(a, 0.5)),
        lanes.multiply_add(lanes.sqrt(abs(a)), b, lanes.splat(1)),
        lanes.mantissa(abs(a)) + lanes.exponent(abs(b)),
    )
    for index, result in enumerate(results):
        lanes.store(out[index], 0, result)


def test_lanes_compile_to_what_they_do_in_python():
    row = np.random.default_rng(0).normal(size=33).astype(np.float32)
    compiled, plain = np.zeros((2, 5, 16), np.float32)
    Kernel(every_operation).run(row, compiled)
    every_operation(row, plain)
    assert_allclose(compiled, plain, rtol=1e-5)


def partial_moves(source, count, part, table):
    a, b = lanes.load_first(source, 3, count), lanes.load(source, 0)
    lanes.store(part[0], 0, a)
    lanes.store_first(part[1], 1, count, b)
    lanes.store_rows(table, 1, count, 4, (a, b))


@pytest.mark.parametrize("run", [partial_moves, Kernel(partial_moves).run])
def test_partial_loads_and_stores_touch_only_their_lanes(run):
    source = np.arange(1, 21, dtype=np.float32).reshape(4, 5)
    for count in range(1, 17):
        part, table = np.full((2, 18), -1, np.float32), np.full((17, 4), -1, np.float32)
        run(source, count, part, table)
        assert part[0].tolist() == [*range(4, 4 + count)] + [0] * (16 - count) + [-1, -1]
        assert part[1].tolist() == [-1, *range(1, 1 + count)] + [-1] * (17 - count)
        assert table[:count].tolist() == [[-1, 4 + row, 1 + row, -1] for row in range(count)]
        assert (table[count:] == -1).all()


@pytest.mark.parametrize(
    ("function", "exact", "x", "tolerance"),
    [
        (log10, np.log10, np.geomspace(1, 1e6, 9600), {"atol": 1e-6}),
        (log10, np.log10, np.geomspace(1, 1e38, 9600), {"rtol": 1e-6, "atol": 1e-6}),
        (exp, np.exp, np.linspace(-200, 0, 9600), {"rtol": 1e-5, "atol": 1e-30}),
        (sine, np.sin, np.linspace(-np.pi / 2, np.pi / 2, 9600), {"atol": 1e-6}),
    ],
)
def test_an_elementary_function_is_within_its_bound(function, exact, x, tolerance):
    def apply(given, out):
        for start in range(0, len(given), lanes.WIDTH):
            lanes.store(out, start, function(lanes.load(given, start)))

    x = x.astype(np.float32)
    for run in (apply, Kernel(apply, function.__name__).run):
        run(x, out := np.empty_like(x))
        assert_allclose(out, exact(x.astype(float)), **{"rtol": 0} | tolerance)


@pytest.mark.parametrize("as_given", [list, lambda seeds: np.array(seeds, np.uint64)])
def test_many_seeds_at_once_give_numpys_seed_sequences(as_given):
    seeds = [0, 1, 2**32 - 1, 2**32, 2**53 + 7, 2**63 - 1, *range(10, 20)]
    expected = [np.random.SeedSequence(seed).generate_state(4, np.uint64) for seed in seeds]
    assert_array_equal(rng.seed_streams(as_given(seeds), len(seeds)), expected)


def test_bits():
    kernel = Kernel(lambda word: (bitset.lowest_bit(word), bitset.count_bits(word)))
    assert kernel.run(np.uint64(2**63 + 2**40 + 8)) == (3, 3)


def test_a_stream_is_numpys_sfc64():
    def draw(stream, out):
        for index in range(len(out)):
            out[index] = rng.uniform(stream)

    generator, drawn = np.random.SFC64(7), np.empty(100)
    Kernel(draw).run(generator.state["state"]["state"].copy(), drawn)
    assert_array_equal(drawn, np.random.Generator(generator).random(100))
