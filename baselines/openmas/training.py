"""The training phase."""

import numpy as np

from baselines.openmas.hunt import Hunt, Settings, agent_config, distant_seeds
from baselines.openmas.inputs import count_inputs, observation_for
from baselines.openmas.network import Network
from baselines.openmas.td import RULES, Learners, TDRule
from predator_prey_env import PredatorPreyBatch
from rover_envs.toolkit import one_of, whole_number

# Episodes that run side by side. The networks are updated one transition at a time all the same.
_ROUND = 20


def train(
    settings: Settings | None = None,
    seed: int = 0,
    rule: str | TDRule = "td",
    n_episodes: int = 300,
) -> Network:
    """Train a network per predator, and return that of the one with a part in most captures.

    Args:
        settings: Those of `predator_prey_v0`.
        seed: Decides the first weights and every episode.
        rule: "td", "paper", "blind", or a rule of your own.
        n_episodes: How many episodes to learn from.

    Returns:
        The network, which is a policy.
    """
    rule = rule if isinstance(rule, TDRule) else RULES[one_of("rule", rule, RULES)]
    n_episodes = whole_number("n_episodes", n_episodes, 1, 10**9)
    config = agent_config(settings, observation_for(rule.inputs))
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    learners = Learners(rule, config.n_predators, count_inputs(rule.inputs, config), rng)
    for done in range(0, n_episodes, _ROUND):
        seeds = distant_seeds(rng, min(_ROUND, n_episodes - done))
        batch = PredatorPreyBatch(config, len(seeds), reuse_buffers=True)
        learners.start(len(seeds), done)
        Hunt(batch, learners, seeds, rule.training_threshold).run()
    best = learners.captures.argmax()
    return Network(learners.hidden[best], learners.output[best], rule.inputs, rule.sharpness)
