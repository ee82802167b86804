"""The training phase."""

import numpy as np

from baselines.openmas.episodes import Episodes, Settings, agent_config
from baselines.openmas.inputs import count_inputs, observation_for
from baselines.openmas.network import Network
from baselines.openmas.td import RULES, Learners, TDRule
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
        The network, for `evaluate`.
    """
    rule = rule if isinstance(rule, TDRule) else RULES[one_of("rule", rule, RULES)]
    n_episodes = whole_number("n_episodes", n_episodes, 1, 10**9)
    config = agent_config(settings, observation_for(rule.inputs))
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    learners = Learners(rule, config.n_predators, count_inputs(rule.inputs, config), rng)
    for done in range(0, n_episodes, _ROUND):
        # Seeds this large are none that a user would evaluate on.
        seeds = rng.integers(2**62, 2**63, min(_ROUND, n_episodes - done)).tolist()
        episodes = Episodes(config, seeds, rule.training_threshold)
        learners.start(len(seeds), done)
        episodes.run(learners)
    best = learners.captures.argmax()
    return Network(learners.hidden[best], learners.output[best], rule.inputs, rule.sharpness)
