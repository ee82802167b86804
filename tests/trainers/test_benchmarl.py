"""BenchMARL: the task under its real experiments, the example, and the docs page."""

import json

import numpy as np
import pytest
import torch
from benchmarl.algorithms import MappoConfig, QmixConfig
from benchmarl.experiment import Callback, Experiment
from benchmarl.models import DeepsetsConfig, GnnConfig, MlpConfig

from examples.benchmarl_train import Args, experiment_config, main
from rover_envs import list_envs, register
from rover_envs.api.benchmarl import BenchMARLTask
from tests.api.test_extras import ALL
from tests.snippets import DOCS, run_page

pytestmark = pytest.mark.benchmarl


def experiment_of(task, folder, seed=0, critic=None, callbacks=None, **changes):
    config = experiment_config(Args(log_dir=folder, iterations=1, epochs=1, eval_episodes=4))
    vars(config).update(changes)
    algorithm = MappoConfig.get_from_yaml()
    return Experiment(task, algorithm, MlpConfig.get_from_yaml(), seed, config, critic, callbacks)


@pytest.mark.parametrize(
    ("algorithm", "env_id"),
    [
        ("mappo", "rover_heterogeneous_v0"),
        ("mappo", "predator_prey_v0"),
        ("ippo", "rover_classic_v0"),
        ("maddpg", "rover_heterogeneous_v0"),
        ("qmix", "rover_heterogeneous_v0"),
        ("qmix", "predator_prey_v0"),
        ("vdn", "rover_classic_v0"),
        ("iql", "rover_classic_v0"),
    ],
)
def test_each_algorithm_trains_and_logs_the_teams_score(algorithm, env_id, tmp_path):
    settings = json.dumps({"max_cycles": 10} | ({"n_rovers": 4} if "rover" in env_id else {}))
    args = Args(algorithm, env_id, "system", settings, 2, 1, log_dir=tmp_path, eval_episodes=4)
    (steps, _), (later_steps, score) = main(args)["curve"]
    assert later_steps == 2 * steps and 0 <= score <= 1
    logged = np.loadtxt(next(tmp_path.rglob("collection_team_score_share.csv")), delimiter=",")
    losses = [np.loadtxt(path, delimiter=",") for path in tmp_path.rglob("train_*_loss*.csv")]
    assert len(logged) == 2 and losses and np.isfinite(losses).all()


@pytest.mark.parametrize("env_id", list_envs())
def test_every_id_has_a_task_that_pays_system_rewards_unless_it_sets_others(env_id):
    task = BenchMARLTask(env_id)
    env = task.get_env_fun(2, False, 0, "cpu")()
    own_mode = "local" if env_id in ("find_prey_v0", "wolfpack_v0") else "system"
    assert task.supports_discrete_actions() and env.config.reward_mode == own_mode
    assert not env.rollout(2)[next(iter(task.group_map(env))), "action"].is_floating_point()


def test_no_world_is_shared_by_training_evaluation_or_another_seed(tmp_path):
    def first_states(seed):
        experiment = experiment_of(BenchMARLTask("rover_classic_v0"), tmp_path, seed)
        states = [next(iter(experiment.collector))["state"][:, 0]]
        states.append(experiment.test_env.reset()["state"])
        experiment.test_env.set_seed(seed)  # as `evaluation_static` does
        return torch.cat([*states, experiment.test_env.reset()["state"]])

    states = torch.cat([first_states(0), first_states(1)])
    assert len(states.unique(dim=0)) == len(states) == 2 * (100 + 4 + 4)
    assert first_states(0).equal(states[:108])


def test_the_evaluation_is_filmed_on_request(tmp_path):
    task = BenchMARLTask("rover_classic_v0", render_mode="rgb_array", max_cycles=4)
    experiment, logged = experiment_of(task, tmp_path, render=True), {}
    # Writing the video needs torchvision, which does not load beside the CPU build of torch.
    experiment.logger.log_evaluation = lambda rollouts, **named: logged.update(named)
    experiment.evaluate()
    first, *_, last = logged["video_frames"]
    assert first.dtype == np.uint8 and first.shape[-1] == 3 and (first != last).any()


def test_a_checkpoint_reloads_with_a_registered_id(own_id, tmp_path):
    register(own_id, "rover_classic_v0", max_cycles=4)
    experiment_of(BenchMARLTask(own_id), tmp_path, render=True).run()
    register(own_id, "rover_classic_v0", max_cycles=5)  # the checkpoint carries its own
    reloaded = Experiment.reload_from_file(str(next(tmp_path.rglob("checkpoint_*.pt"))))
    assert reloaded.total_frames == 4000 and reloaded.max_steps == 4


def first_batch(experiment):
    return next(iter(experiment.collector)).clone()


def reloaded(folder):
    latest = max(folder.rglob("checkpoint_*.pt"), key=lambda path: path.stat().st_mtime_ns)
    return Experiment.reload_from_file(str(latest), {"max_n_iters": 9, "max_n_frames": None})


def test_a_reloaded_run_trains_on_new_maps(tmp_path):
    task = BenchMARLTask("rover_classic_v0", max_cycles=4)
    batches = [first_batch(experiment_of(task, tmp_path))]
    experiment_of(task, tmp_path).run()
    batches.append(first_batch(reloaded(tmp_path)))
    assert first_batch(reloaded(tmp_path))["state"].equal(batches[1]["state"])
    again = reloaded(tmp_path)
    again.config.max_n_iters = 2
    again.run()
    batches.append(first_batch(reloaded(tmp_path)))
    starts = torch.cat([batch["state"][:, ::4].flatten(0, 1) for batch in batches])
    assert len(starts.unique(dim=0)) == len(starts) == 3000
    for batch in batches:  # the POIs that were first observed are those that the step meets
        unchanged = batch["next", "state"][:, 0] == batch["state"][:, 0]
        assert unchanged.sum(-1).min() >= unchanged.shape[-1] // 3


class Starts(Callback):
    """Keeps the first state of each episode of four steps."""

    def on_setup(self):
        self.states = []

    def on_batch_collected(self, batch):
        self.states.append(batch["state"][:, ::4].flatten(0, 1))


@pytest.mark.parametrize("collect_with_grad", [False, True])
def test_a_run_that_is_restored_into_a_new_task_trains_on_new_maps(collect_with_grad, tmp_path):
    states, checkpoint = [], None
    for n_iterations in (1, 2, 3):
        task, starts = BenchMARLTask("rover_classic_v0", max_cycles=4), Starts()
        changes = {"max_n_iters": n_iterations, "max_n_frames": None, "restore_file": checkpoint}
        changes |= {"collect_with_grad": collect_with_grad, "exclude_buffer_from_checkpoint": True}
        experiment_of(task, tmp_path, callbacks=[starts], **changes).run()
        checkpoint = str(next(tmp_path.rglob(f"checkpoint_{4000 * n_iterations}.pt")))
        states += starts.states
    assert len(torch.cat(states).unique(dim=0)) == 3000


def test_the_caller_and_the_id_prevail_over_the_tasks_preferences(own_id, tmp_path):
    register(own_id, "rover_classic_v0", reward_mode="dpp", actions="discrete")
    config = experiment_of(BenchMARLTask(own_id), tmp_path).test_env.config
    assert (config.reward_mode, config.actions) == ("dpp", "discrete")
    task = BenchMARLTask("rover_classic_v0", reward_mode="local")
    task.config["actions"] = "discrete"
    experiment = experiment_of(task, tmp_path)
    assert not experiment.continuous_actions
    config = experiment.test_env.config
    assert (config.reward_mode, config.actions) == ("local", "discrete")
    task.config["vector_rewards"] = True
    with pytest.raises(ValueError, match="vector_rewards=False"):
        experiment_of(task, tmp_path)


def test_lambdas_as_dynamics_and_features_train_and_reload(tmp_path):
    task = BenchMARLTask(
        "rover_classic_v0",
        variables={"x": ("agent", 3)},
        dynamics=lambda world: world.poi_values.fill(7),
        features={"x": lambda scene: scene.variables["x"]},
    )
    experiment_of(task, tmp_path).run()
    env = reloaded(tmp_path).test_env
    assert (env.rollout(1)["next", "rover", "observation"][..., -1] == 3).all()
    assert (env.scene().poi_values == 7).all()


@pytest.mark.parametrize("critic", [DeepsetsConfig, GnnConfig])
def test_without_the_state_a_critic_reads_the_agents_as_a_set_or_a_graph(critic, tmp_path):
    task = BenchMARLTask("rover_classic_v0", state=False, max_cycles=4)
    experiment = experiment_of(task, tmp_path, critic=critic.get_from_yaml())
    experiment.run()
    assert experiment.total_frames == 4000 and experiment.state_spec is None


def test_what_benchmarl_cannot_train_is_refused_at_once():
    with pytest.raises(ValueError, match="did you mean 'n_rovers'"):
        BenchMARLTask("rover_classic_v0", n_rover=3)
    with pytest.raises(ValueError, match="vector_rewards=False"):
        BenchMARLTask("rover_classic_v0", vector_rewards=True)
    with pytest.raises(ValueError, match="message_size or signal_size"):
        BenchMARLTask("predator_prey_v0", message_size=3)
    assert not BenchMARLTask("rover_classic_v0", signal_size=2).supports_discrete_actions()


@pytest.mark.parametrize("algorithm", ["mappo", "qmix"])
def test_it_learns(algorithm, tmp_path):
    results = main(Args(algorithm, iterations=20, num_evals=1, log_dir=tmp_path))
    assert results["trained"] > 2 * results["random"]


def test_the_docs_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_page(DOCS / "benchmarl.md")["experiment"].total_frames == 8000


class LastBatch(Callback):
    def on_batch_collected(self, batch):
        self.batch = batch.clone()


def trained_with(task, algorithm, model, folder):
    config = experiment_config(Args(log_dir=folder, iterations=1, epochs=1, eval_episodes=4))
    last, critic = LastBatch(), MlpConfig.get_from_yaml()
    Experiment(task, algorithm.get_from_yaml(), model, 0, config, critic, [last]).run()
    losses = [np.loadtxt(path, delimiter=",") for path in folder.rglob("train_*_loss*.csv")]
    assert losses and np.isfinite(losses).all()
    return last.batch


@pytest.mark.parametrize("algorithm", [MappoConfig, QmixConfig])
def test_training_obeys_the_masks(algorithm, tmp_path):
    settings = {"n_rovers": 4, "max_cycles": 10, "failure_fraction": 0.5}
    task = BenchMARLTask("rover_heterogeneous_v0", extras=ALL[:3], **settings)
    assert not task.supports_continuous_actions()
    batch = trained_with(task, algorithm, MlpConfig.get_from_yaml(), tmp_path)
    for group in ("blue", "green"):
        there, actions = batch[group, "mask"], batch[group, "action"]
        assert actions[~there].unique().tolist() == [0] and len(actions[there].unique()) == 9


def test_deepsets_takes_the_entities_as_its_set(tmp_path):
    task = BenchMARLTask("predator_prey_v0", extras=ALL, max_cycles=10)
    batch = trained_with(task, MappoConfig, DeepsetsConfig.get_from_yaml(), tmp_path)
    assert batch["predator", "entities"].shape[-3:] == (8, 10, 4)
