"""Lanes, bits and streams give in a kernel what numpy gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rover_envs.core import bitset, rng
from rover_envs.core.jit import Kernel
from rover_envs.core.simd import lanes
from rover_envs.core.simd.elementary import log10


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
    for count in (1, 5, 16):
        part, table = np.full((2, 18), -1, np.float32), np.full((17, 4), -1, np.float32)
        run(source, count, part, table)
        assert part[0].tolist() == [*range(4, 4 + count)] + [0] * (16 - count) + [-1, -1]
        assert part[1].tolist() == [-1, *range(1, 1 + count)] + [-1] * (17 - count)
        assert table[:count].tolist() == [[-1, 4 + row, 1 + row, -1] for row in range(count)]
        assert (table[count:] == -1).all()


def test_log10_is_within_1e_6():
    x = np.geomspace(1, 1e6, 10_000, dtype=np.float32)
    rows = [log10(row) for row in x.reshape(-1, lanes.WIDTH)]
    assert_allclose(np.ravel(rows), np.log10(x.astype(float)), atol=1e-6, rtol=0)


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
