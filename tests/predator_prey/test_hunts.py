"""The standard hunts: their rules on positions made by hand, and against the plain reference."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from baselines import MixedTeam, Wolves, train
from baselines.openmas import Predators
from predator_prey_env import CATCH, EAST, NORTH, STAY, WEST
from rover_envs import credit, evaluate, learning_settings, make_batch, make_config, rollout
from tests.playing import random_actions
from tests.predator_prey.hunts import compare, random_settings
from tests.sampling import sampled

STAG, FIND, WOLF = IDS = "stag_hunt_v0", "find_prey_v0", "wolfpack_v0"


def placed(env_id, predators, prey, **settings):
    layout = {"predator_positions": predators, "prey_positions": prey}
    batch = make_batch(env_id, n_predators=len(predators), n_prey=len(prey), **settings)
    batch.reset(seed=0, options={"layout": layout})
    return batch


def still(scene):
    return np.zeros(scene.prey_captured.shape)


@pytest.mark.parametrize("env_id", IDS)
def test_an_id_agrees_with_the_reference(env_id):
    assert compare(env_id, {"max_cycles": 60, "reward_mode": "difference"}, n_steps=90) > 0


@pytest.mark.parametrize("seed", sampled(range(6)))
def test_compiled_rules_agree_with_the_reference(seed):
    compare("predator_prey_v0", random_settings(seed), n_steps=30, seed=seed)


@pytest.mark.parametrize(
    ("actions", "system", "difference", "remaining"),
    [
        ([STAY, STAY, STAY], 0, [0, 0, 0], 3),
        ([CATCH, STAY, STAY], -2, [-2, 0, 0], 3),
        ([CATCH, CATCH, STAY], 10, [12, 12, 0], 1),
        ([CATCH, CATCH, CATCH], 10, [0, 0, 0], 0),
    ],
)
def test_a_stag_takes_two_who_catch_and_they_leave(actions, system, difference, remaining):
    batch = placed(STAG, [(4, 5), (6, 5), (5, 4)], [(5, 5), (0, 0)])
    step = batch.step([actions])
    assert step.rewards.tolist() == [[system] * 3]
    assert batch.objectives().difference.tolist() == [difference]
    there = batch.scene().predator_active
    assert there.sum() == remaining
    assert not step.observations[~there].any()
    assert step.terminated.all() == (remaining == 0)


def test_a_catcher_between_two_stags_takes_only_one():
    batch = placed(STAG, [(3, 5), (5, 5), (7, 5)], [(4, 5), (6, 5)])
    assert batch.step([[CATCH] * 3]).rewards[0, 0] == 10 - 2


def test_masks_bar_walls_and_a_catch_with_no_prey_beside():
    batch = placed(STAG, [(0, 0), (9, 9)], [(1, 0), (0, 9)])
    assert batch.extras()["action_mask"].tolist() == [[[1, 1, 0, 1, 0, 1], [1, 0, 1, 0, 1, 0]]]


def test_cells_are_named_by_their_offsets_and_end_at_the_walls():
    batch = placed(STAG, [(0, 0), (9, 0)], [(2, 1)])
    seen = batch.restore(batch.snapshot())[0][0, 0]
    names = {name for name, value in zip(batch.observation_names, seen, strict=True) if value}
    assert names == {"predators_at_x+0_y+0", "prey_at_x+2_y+1"}


def test_a_predator_that_finds_the_prey_stays_there_for_free():
    batch = placed(FIND, [(4, 5), (7, 5)], [(5, 5)])
    assert batch.step([[EAST, WEST]]).rewards.tolist() == [[0, -0.05]]
    step = batch.step([[NORTH, WEST]])
    assert batch.positions().tolist() == [[[5, 5]] * 3]
    assert step.terminated.all() and step.info["team_score"] == 2


@pytest.mark.parametrize(("n_beside", "pay"), [(1, -0.5), (2, 4), (3, 6)])
def test_each_wolf_of_a_pack_gets_twice_its_size(n_beside, pay):
    wolves = [(4, 5), (6, 5), (5, 4)][:n_beside] + [(0, 0), (0, 1)][: 3 - n_beside]
    batch = placed(WOLF, wolves, [(5, 5)], prey_policy=still)
    assert batch.step([[STAY] * 3]).rewards[0, :n_beside].tolist() == [pay] * n_beside
    batch.step([[STAY] * 3])
    assert (batch.scene().prey_positions.tolist() == [[[5, 5]]]) == (n_beside == 1)


@pytest.mark.parametrize("moves", [[[5]], [[0.5]], [0], [[np.nan]], None])
def test_a_bad_move_of_the_prey_is_refused_and_changes_nothing(moves):
    batch = placed(WOLF, [(0, 0), (0, 1), (0, 2)], [(5, 5)], prey_policy=lambda scene: moves)
    before = batch.snapshot()
    with pytest.raises((TypeError, ValueError), match="prey_policy"):
        batch.step([[EAST] * 3])
    assert_array_equal(batch.snapshot(), before)


@pytest.mark.parametrize("env_id", IDS)
def test_a_snapshot_repeats_a_hunt_with_prey_that_draw_their_moves(env_id):
    def wander(scene):
        return (scene.random.uniform(scene.prey_captured.shape[1]) * 5).astype(int)

    batch, other = (make_batch(env_id, 16, prey_policy=wander) for _ in range(2))
    batch.reset(seed=0)
    actions = random_actions(batch, 39)
    for each in actions[:20]:
        batch.step(each)
    other.restore(batch.snapshot())
    for each in actions[20:]:
        for own, theirs in zip(batch.step(each)[:4], other.step(each)[:4], strict=True):
            assert_array_equal(own, theirs)


@pytest.mark.parametrize(
    ("env_id", "settings", "words"),
    [
        (STAG, {"observed_prey": 1}, "has no slots"),
        (STAG, {"catchers_needed": 1, "lone_penalty": 1}, "single predator"),
        (STAG, {"grid_size": 501}, "at most 500"),
        (STAG, {"min_stay": 3}, "waves"),
        (STAG, {"turnover": "waves"}, "team_range"),
        (FIND, {"moves": "sequential"}, "unhindered"),
        (FIND, {"prey_respawn": True}, "the prey stays"),
        (WOLF, {"grid_size": 3, "n_prey": 4}, "needs an empty cell"),
        (WOLF, {"prey_policy": still, "prey_strategy": "linear"}, "prey_policy moves"),
    ],
)
def test_rules_that_do_not_combine_are_refused(env_id, settings, words):
    with pytest.raises(ValueError, match=words):
        make_config(env_id, settings)


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("learner", ["ppo", "es"])
def test_no_preference_changes_a_standard_hunt(env_id, learner):
    config = make_config(env_id, {"max_cycles": 5})
    assert config.changed(learning_settings(env_id)) == config
    team = train(env_id, [0], 2, learner=learner, max_cycles=5).teams[0]
    assert make_config(env_id, team.env_arguments()[1]) == config


@pytest.mark.parametrize("env_id", IDS)
def test_the_papers_predators_refuse_other_rules(env_id):
    with pytest.raises(ValueError, match="walls"):
        Predators("memory").policy_for(make_batch(env_id))


@pytest.mark.parametrize("env_id", IDS)
def test_a_recorded_hunt_has_its_score_its_pictures_and_a_reward_of_your_own(env_id):
    own = credit.Batched(lambda scene, objectives: objectives.difference)
    batch = make_batch(env_id, record_trajectories=True, reward_mode=own, shaping_reward=0)
    observations, _ = batch.reset(seed=1)
    steps = [step for _, step in rollout(batch, Wolves(["pack"]).policy_for(batch), observations)]
    assert sum(step.rewards for step in steps) == pytest.approx(batch.objectives().difference)
    assert batch.renderer().draw().ndim == 3
    pytest.importorskip("pandas")
    assert batch.episode().to_frame()["team_score"].iloc[-1] == steps[-1].info["team_score"] > 0


def test_ablation_is_a_share_of_the_most_that_can_arrive():
    values = credit.ablation(FIND, Wolves(["greedy"]), n_worlds=4).values
    assert values == pytest.approx([1 / 5] * 5)


def test_the_kinds_of_wolf_differ_as_they_say():
    kinds = "random", "greedy", "pack", "waiting"
    captures = {kind: evaluate(WOLF, Wolves([kind]), 32)["captured"].mean() for kind in kinds}
    assert captures["pack"] > captures["greedy"] > 3 * captures["random"]
    batch = placed(WOLF, [(3, 5), (0, 0), (0, 1)], [(5, 5)])
    assert Wolves(["waiting"]).policy_for(batch)(None)[0, 0] == STAY
    assert Wolves(["greedy"]).policy_for(batch)(None)[0, 0] == EAST


def test_one_wolf_learns_beside_scripted_teammates():
    mates = tuple(f"predator_{number}" for number in range(1, 5))
    run = train(WOLF, [0], 2, learner="ppo", partners={mates: Wolves()}, max_cycles=5)
    team = MixedTeam({"predator_0": run.teams[0]}, others=Wolves())
    assert evaluate(WOLF, team, 8)["captured"].any()
