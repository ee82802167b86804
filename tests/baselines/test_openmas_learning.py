"""The network, the TD rule, and training and evaluation from end to end."""

import csv
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from PIL import Image
from scipy.special import expit, softmax

from baselines import storage
from baselines.openmas import Network, Predators, TDRule, evaluate, record, train
from baselines.openmas.hunt import Hunt
from baselines.openmas.inputs import CODES, encode
from baselines.openmas.percepts import NO_MOVE
from baselines.openmas.td import Learners
from examples import comm_range_sweep, openmas_td
from rover_envs import make_batch, play_out, rollout
from tests.baselines.openmas_percepts import choose, percepts_of
from tests.predator_prey.scenes import EAST, NORTH, STAY, WEST, scene, step

SHORT = {"max_cycles": 60}


@pytest.fixture(scope="module")
def trained():
    return train()


def outputs(hidden, output, inputs):
    return expit(output @ [*expit(hidden @ [*inputs, 1]), 1])


def test_relative_inputs_by_hand():
    observation = step(scene([(10, 3), (8, 5)], [(11, 3), (15, 15)])).observations[0, 0]
    active = np.zeros(55, int)
    inputs = np.zeros(55)
    inputs[active[: encode(CODES.index("relative"), observation, 20, active)]] = 1
    # known, east, west, north, south, |dx| ≥ |dy|, within 1, 2 and 4 moves
    own, prey = [1, 0, 0, 0, 1, 0, 0, 0, 0], [1, 1, 0, 0, 0, 1, 1, 1, 1]
    mate, unknown = [1, 0, 1, 1, 0, 1, 0, 0, 1], [0] * 9
    assert inputs.tolist() == [*own, *prey, *unknown, *mate, *unknown, *unknown, 1]


@pytest.mark.parametrize("sharpness", [None, 4])
def test_moves_are_greedy_or_follow_the_softmax(sharpness):
    rng = np.random.default_rng(0)
    network = Network(rng.normal(size=(7, 55)), rng.normal(size=(5, 8)), "absolute", sharpness)
    batch = scene([(5, 5)], [(6, 6), (9, 9)], n_worlds=4000, observation="binary")
    seen, moves = step(batch), np.full((4000, 1), NO_MOVE)
    choose(*network._walk_for(batch), percepts_of(batch, seen), moves)
    values = outputs(network.hidden, network.output, seen.observations[0, 0])
    expected = np.eye(5)[values.argmax()] if sharpness is None else softmax(4 * values)
    assert np.bincount(moves[:, 0], minlength=5) / 4000 == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(
    ("others", "move", "next_move", "target"),
    [
        ([(10, 10)], NORTH, NO_MOVE, None),
        ([(10, 10)], NORTH, WEST, 1),
        ([(3, 6)], NORTH, NO_MOVE, 1e-6),
        ([(3, 6)], NORTH, WEST, 1e-6),
        ([(5, 6), (5, 4), (6, 5)], EAST, NO_MOVE, 1),
        ([(10, 10)], WEST, NO_MOVE, None),
    ],
    ids=["bootstrap", "role found", "collision", "collision first", "capture", "ran into a prey"],
)
def test_one_update_is_a_gradient_step_towards_the_papers_target(others, move, next_move, target):
    batch = scene([(3, 5), *others], [(5, 5), (2, 5)], observation="binary", reward_mode="local")
    learners = Learners(TDRule(discount=0.9), len(batch.agents), 54, np.random.default_rng(0))
    learners.episodes_done = 1500
    walk = learners.walk_for(batch)
    weights = deepcopy([learners.hidden[0], learners.output[0]])
    first, moves = step(batch), np.array([[move] + [STAY] * len(others)])
    choose(*walk, percepts_of(batch, first), moves)
    second = batch.step(moves)
    moves[0, 0] = next_move
    choose(*walk, percepts_of(batch, second), moves)

    def value():
        return outputs(*weights, first.observations[0, 0])[move]

    if target is None:
        target = 0.9 * outputs(*weights, second.observations[0, 0])[moves[0, 0]]
    for layer, learnt in zip(weights, (learners.hidden[0], learners.output[0]), strict=True):
        gradient, before = np.zeros_like(layer), value()
        for at in np.ndindex(layer.shape):
            layer[at] += 1e-6
            gradient[at] = (value() - before) / 1e-6
            layer[at] -= 1e-6
        rate = 0.3 / (1 + 1500 / 3000)
        assert_allclose(learnt - layer, rate * (target - before) * gradient, atol=1e-7)


def test_the_default_rule_learns(trained):
    assert trained.hidden.shape == (7, 54 + 1)
    td, random, memory, drift = (
        evaluate(policy, seeds=range(150)) for policy in (trained, "random", "memory", "drift")
    )
    assert td["captured_share"].mean() >= 0.98
    assert td["coordination"].mean() >= 1.5 * random["coordination"].mean()
    assert td["captured_share"].mean() > memory["captured_share"].mean()
    for control in (memory, drift):
        assert td["coordination"].mean() > 1.2 * control["coordination"].mean()
    assert 0.04 < random["role_share"].mean() < 0.065  # the paper's "about 5%"


def test_an_episode_depends_on_its_seed_alone(trained):
    for policy in (trained, "random", "memory"):
        together, apart = evaluate(policy, SHORT, range(205)), evaluate(policy, SHORT, [203, 7])
        assert_equal(apart, {name: values[[203, 7]] for name, values in together.items()})


@pytest.mark.parametrize("rule", ["td", "paper", "blind"])
def test_training_repeats_and_survives_a_file(rule, tmp_path):
    network = train(SHORT, 3, rule, n_episodes=25)
    assert_equal(vars(train(SHORT, np.int64(3), rule, 25)), vars(network))
    assert not np.array_equal(train(SHORT, 4, rule, 25).output, network.output)
    network.save(tmp_path / "network.npz")
    assert_equal(vars(Network.load(tmp_path / "network.npz")), vars(network))


STORED = Path(__file__).parent / "stored" / "network_v1.npz"


def test_a_network_stored_in_format_1_opens():
    hidden, output = np.arange(7 * 55).reshape(7, 55) / 100, -np.arange(40).reshape(5, 8) / 10
    assert_equal(vars(Network.load(STORED)), vars(Network(hidden, output, "relative", 20)))


def test_a_truncated_file_is_refused_and_left_alone(tmp_path):
    path, whole = tmp_path / "network.npz", STORED.read_bytes()
    for length in range(0, len(whole), 97):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="damaged"):
            Network.load(path)
        assert path.read_bytes() == whole[:length]


def test_a_file_with_other_arrays_is_refused(tmp_path):
    settings = {"inputs": "relative", "sharpness": None}
    arrays = {"hidden": np.zeros((7, 55)), "output": np.zeros((5, 2))}
    storage.save(tmp_path / "bad.npz", "OpenMAS network", 1, settings, **arrays)
    with pytest.raises(ValueError, match="not hold a valid network: output must have shape"):
        Network.load(tmp_path / "bad.npz")


def test_bad_arguments_are_named(trained):
    for call, message in [
        (lambda: evaluate("randon"), "did you mean 'random'"),
        (lambda: evaluate("random", seeds=5), "one seed per episode"),
        (lambda: evaluate("random", seeds=[]), "seeds is empty"),
        (lambda: evaluate("random", threshold=-1), "threshold must be"),
        (lambda: evaluate("random", {"message_size": 2}), "need message_size=0"),
        (lambda: evaluate("random", {"message_cost": 1}), "need message_cost=0"),
        (lambda: evaluate("random", {"n_predators": 501, "grid_size": 99}), "from 1 to 500"),
        (lambda: evaluate(trained, {"n_prey": 3}), "54 inputs, but these settings give 63"),
        (lambda: train(rule="papr"), "did you mean 'paper'"),
        (lambda: train({"n_predator": 7}), "did you mean 'n_predators'"),
        (lambda: TDRule(discount=2), "discount must be from 0 to 1"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


def test_a_film_has_a_frame_per_step_of_the_evaluated_episode():
    settings = {"grid_size": 6, "n_prey": 1}
    steps = evaluate("random", settings, [1])["steps"].item()
    assert len(record("random", settings, seed=1)) == steps + 1


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.mark.thorough
def test_the_td_example_reports_what_evaluate_gives(tmp_path, capsys):
    args = openmas_td.Args((40,), episodes=4, training_episodes=4, out=tmp_path)
    openmas_td.main(args)
    expected = evaluate(Network.load(tmp_path / "td_40.npz"), {"n_predators": 40}, range(4))
    written = [row["coordination"] for row in rows(tmp_path / "episodes.csv")[:4]]
    assert list(map(float, written)) == expected["coordination"].tolist()
    assert f"{expected['coordination'].mean():.3f} ±" in capsys.readouterr().out
    with Image.open(tmp_path / "td.gif") as film:
        assert film.n_frames == expected["steps"][0] + 1
    assert (tmp_path / "policies.png").stat().st_size > 10_000


def test_the_sweep_example_shows_traffic_growing_with_range_and_ttl(tmp_path):
    comm_range_sweep.main(comm_range_sweep.Args((0, 7), (1, 2), episodes=4, out=tmp_path))
    table = rows(tmp_path / "sweep.csv")
    traffic = [float(row["mean"]) for row in table if row["measure"] == "messages_per_step"]
    assert 0 == traffic[0] == traffic[2] < traffic[1] < traffic[3]
    assert (tmp_path / "sweep.png").stat().st_size > 10_000


def test_a_network_is_checked_again_when_it_is_used(tmp_path):
    network = Network.load(STORED)
    expected = evaluate(network, SHORT, range(3))
    network.hidden.flags.writeable = False  # as joblib and Ray hand it to a worker
    assert_equal(evaluate(network, SHORT, range(3)), expected)
    network.output[2, 3] = np.nan
    for use in (evaluate, lambda network: network.save(tmp_path / "edited.npz")):
        with pytest.raises(ValueError, match=r"output\[2, 3\] must be"):
            use(network)


def played(policy, n_worlds=6, **settings):
    batch = make_batch("predator_prey_v0", n_worlds, max_cycles=150, **settings)
    play_out(batch, policy, batch.reset(seed=range(n_worlds))[0])
    return batch.metrics()


def test_a_hunt_on_a_users_batch_plays_the_episodes_of_evaluate(trained):
    batch = make_batch("predator_prey_v0", 6, max_cycles=150)
    hunt = Hunt(batch, trained._walk_for, range(6))
    moves = [moves for moves, _ in rollout(batch, hunt, batch.reset(seed=range(6))[0])]
    expected = evaluate(trained, {"max_cycles": 150}, range(6))
    assert_equal(batch.metrics(), {name: expected[name] for name in batch.metrics()})
    assert len(set(expected["steps"])) > 1 and not np.array_equal(moves[0], moves[1])


def test_a_network_and_the_walks_are_policies_that_repeat(trained):
    assert_equal(played(trained), played(Predators(trained)))
    assert played(trained, 99)["captured"].sum() > 1.5 * played(Predators(), 99)["captured"].sum()
    memory = Predators("memory")
    assert_equal(played(memory, 2), {name: each[:2] for name, each in played(memory).items()})
    for other in (Predators("memory", seed=1), Predators("memory", threshold=1)):
        assert (played(other)["messages_received"] != played(memory)["messages_received"]).any()


def test_a_policy_refuses_a_batch_that_it_cannot_play():
    paper = train(SHORT, rule="paper", n_episodes=1)
    assert played(paper, **paper.interface)["steps"].all()
    with pytest.raises(ValueError, match="needs observation='binary'"):
        played(paper)
    with pytest.raises(ValueError, match="only move"):
        played(Predators(), message_size=2)
    for policy in (paper, Predators()):
        with pytest.raises(ValueError, match="are predators"):
            policy.policy_for(make_batch("rover_classic_v0"))
