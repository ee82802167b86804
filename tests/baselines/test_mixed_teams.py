import numpy as np
import pytest
from numpy.testing import assert_array_equal

from baselines import MixedTeam, Team, openmas, score, train
from baselines.planner import Planner
from examples import ad_hoc_teams
from rover_envs import RandomPlay, evaluate, make_batch
from tests.baselines.test_checkpoints import assert_same, stop_at_round
from tests.baselines.test_learner_contract import Watcher

CLASSIC = "rover_classic_v0"
TYPED = "rover_heterogeneous_v0"
HUNT = "predator_prey_v0"


def constant(forward):
    return lambda observations: np.full((*observations.shape[:2], 2), [forward, 0])


def test_each_agent_takes_the_action_of_its_own_policy():
    batch = make_batch(TYPED, 2, n_rovers=6)
    mixed = MixedTeam({"green": constant(1), ("blue_0", "blue_2"): constant(-1)}, constant(0.5))
    actions = mixed.policy_for(batch)(batch.reset(seed=0)[0])
    assert actions[1, :, 0].tolist() == [-1, 0.5, -1, 1, 1, 1]


def test_a_team_mixed_with_itself_plays_as_it_does_alone():
    team = Team.pretrained(CLASSIC)
    mixed = MixedTeam({"rover_3": team}, others=team)
    assert score(CLASSIC, mixed) == score(CLASSIC, team)
    assert score(CLASSIC, mixed, sensor_noise=0.5) == score(CLASSIC, team, sensor_noise=0.5)
    with pytest.raises(ValueError, match="trained with frame="):
        mixed.policy_for(make_batch(CLASSIC, **mixed.interface | {"frame": "world"}))


@pytest.mark.parametrize(
    ("env_id", "agent", "good"),
    [(CLASSIC, "rover", Planner()), (HUNT, "predator", openmas.Predators("memory"))],
)
def test_scripted_and_trained_agents_play_together(env_id, agent, good):
    def share(policy):
        mixed = MixedTeam(
            {tuple(f"{agent}_{n}" for n in range(6)): policy}, Team.pretrained(env_id)
        )
        return evaluate(env_id, mixed, 16, max_cycles=60)["team_score_share"].mean()

    assert share(good) > share(RandomPlay())


@pytest.mark.parametrize(
    ("policies", "message"),
    [
        ({"blu": constant(0)}, "did you mean 'blue'"),
        ({"blue": constant(0)}, "no policy drives green_0"),
        ({"blue": constant(0), "blue_1": constant(0)}, "blue_1 is given more than one"),
        ({"blue": "planner"}, "expected a policy"),
        ({"blue": Team.pretrained(TYPED), "green": Team.pretrained(CLASSIC)}, "one needs"),
    ],
)
def test_bad_mixtures_are_named(policies, message):
    with pytest.raises((TypeError, ValueError), match=message):
        evaluate(TYPED, MixedTeam(policies), 1)


def test_partners_are_drawn_anew_for_each_episode_and_hidden_from_the_learner():
    moves, log = [], []

    def note(world):
        distance = np.linalg.norm(world.rover_positions - world.previous_rover_positions, axis=-1)
        moves.append(distance[0, [0, 2]].round(3))

    partners = {"rover_0": [constant(0.25), constant(0.5)], "rover_2": constant(1)}
    settings = {"n_rovers": 4, "max_cycles": 2, "dynamics": note, "options": {"log": log}}
    team = train(CLASSIC, [0], 100, learner=Watcher, partners=partners, **settings).teams[0]
    assert team.agents == ("rover_1", "rover_3") and log[0][1].shape == (1, 2)
    first, second = np.reshape(moves, (100, 2, 2)).swapaxes(0, 1)
    assert_array_equal(first, second)
    assert set(first[:, 0]) == {0.25, 0.5} and set(first[:, 1]) == {1}
    assert 35 < (first[:, 0] == 0.5).sum() < 65
    assert evaluate(CLASSIC, MixedTeam({("rover_0", "rover_2"): Planner()}, team), 2, n_rovers=4)


@pytest.mark.parametrize("learner", ["ccea", "es", "ppo"])
@pytest.mark.parametrize(("env_id", "group"), [(TYPED, "blue"), (HUNT, "predator_1")])
def test_a_run_with_partners_depends_on_its_seed_alone_and_resumes(
    learner, env_id, group, tmp_path
):
    pool = [Team.pretrained(env_id), RandomPlay(1)]
    call = {"episodes": 25, "learner": learner, "partners": {group: pool}, "max_cycles": 5}
    call["options"] = {"steps_per_update": 300} if learner == "ppo" else {}
    alone = train(env_id, [4], **call)
    assert alone.teams[0].interface == pool[0].interface
    assert_array_equal(train(env_id, [3, 4], **call).teams[1].weights, alone.teams[0].weights)
    with pytest.raises(KeyboardInterrupt):
        train(env_id, [4], **call, checkpoint=tmp_path, progress=stop_at_round(2))
    assert_same(train(env_id, [4], **call, checkpoint=tmp_path), alone)


def test_someone_must_be_left_to_learn():
    with pytest.raises(ValueError, match="none is left"):
        train(CLASSIC, [0], 1, partners={"rover": RandomPlay()})


def test_the_example_prints_and_draws_a_cross_play_table(tmp_path, capsys):
    ad_hoc_teams.main(ad_hoc_teams.Args(runs=1, episodes=3, out=tmp_path))
    lines = (tmp_path / "cross_play.csv").read_text().splitlines()
    assert lines[0] == "pair,run,A,B,C,D,E,F,X,Y,Z" and len(lines) == 13
    assert "with A to F" in capsys.readouterr().out
    assert (tmp_path / "cross_play.png").stat().st_size > 10_000
