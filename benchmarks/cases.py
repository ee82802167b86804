"""The scenario features and the rewards that are timed, as settings on top of an id."""

from typing import Any

from rover_envs import credit, make_config

Cases = dict[str, dict[str, Any]]

CLASSIC, REQUIRED, PREDATOR_PREY = "rover_classic_v0", "rover_required_v0", "predator_prey_v0"
SCALES = {"12/10": CLASSIC, "40/50": REQUIRED}
FIRST_TASKS = REQUIRED, "rover_encouraged_v0", "rover_heterogeneous_v0", CLASSIC


def sized(env_id: str, n_rovers: int, n_pois: int) -> dict[str, Any]:
    """Settings for this size, at the id's own density of POIs and of rovers at the start."""
    default = make_config(env_id, {})
    size = default.tables().size[0] * (n_pois / default.n_pois) ** 0.5
    return {"n_rovers": n_rovers, "n_pois": n_pois, "world_size": size}


def grid(side: int, n_predators: int, n_prey: int) -> dict[str, Any]:
    return {"grid_size": side, "n_predators": n_predators, "n_prey": n_prey}


def features(env_id: str) -> dict[str, Cases]:
    """By group, as the docs list them."""
    config = make_config(env_id, {})
    n, m, steps = config.n_rovers, config.n_pois, config.max_cycles
    rovers = {"a": {"count": n // 2}, "b": {"count": n - n // 2}}
    hidden = {**rovers, "a": {"count": n // 2, "senses": ["a", "b"]}}
    lossy = {"comm_range": config.tables().size[0] / 4, "loss_probability": 0.2}

    def pois(**second: Any) -> dict[str, Any]:
        return {"pois": {"p": {"count": m // 2}, "q": {"count": m - m // 2, **second}}}

    def each(name: str, *values: object, **more: Any) -> Cases:
        return {f"{name}={value}": {name: value, **more} for value in values}

    return {
        "types of rovers and POIs": {
            "two types of each": {"rovers": rovers, **pois(team_rule="flat")},
            "teams by type": {"rovers": rovers, "team_size": {"a": 1, "b": 1}},
            "hidden POIs": {"rovers": hidden, "observed_by": ["a"]},
        },
        "timed, moving, vanishing or flagged POIs": {
            "timed POIs": pois(open_steps=(steps // 2, steps)),
            "moving POIs": {"poi_speed": config.max_speed / 4},
            **each("when_observed", "vanish", "flag"),
        },
        "another `scoring` or named rule": {
            **each("scoring", "first", "last", "sum"),
            **each("team_rule", "product"),
        },
        "other sectors, falloffs and reductions": {
            **each("sectors", "edged"),
            **each("sensor_falloff", "inverse", "exponential"),
            **each("sensor_reduce", "mean", "max", empty_reading=-1),
        },
        "discrete actions; vector rewards": {
            "discrete actions": {"actions": "discrete"},
            "vector rewards": {"vector_rewards": True, **pois()},
        },
        "`after`": {"after": pois(after=["p"])},
        "sensor and action noise": {"noise": {"sensor_noise": 0.1, "action_noise": 0.1}},
        "`dynamics` that do nothing": {"dynamics": {"dynamics": lambda worlds: None}},
        "announced headings; 4 signals": {
            "announced headings": {"announce_headings": True},
            "4 signals": {"signal_size": 4},
        },
        "4 symbols, with range and loss": {
            "4 lossy symbols": {"signal_size": 4, "actions": "discrete", **lossy}
        },
        "`memory_steps=2`": {"memory": {"memory_steps": 2}},
        "8 sectors": each("n_sectors", 8),
        "`record_trajectories`": {"recording": {"record_trajectories": True}},
    }


def own_rewards(env_id: str) -> dict[str, Any]:
    """Each does next to nothing itself."""
    radius = make_config(env_id, {}).influence_radius
    return {
        "`credit.Batched` that returns D": credit.Batched(lambda _, paid: paid.difference),
        "`credit.Difference`, standing still": credit.Difference(
            lambda scene: {"positions": scene.rover_starts}
        ),
        "`credit.Difference`, removing the rovers nearby": credit.Difference(
            lambda scene: {"absent": credit.nearby(scene.rover_positions, radius)}
        ),
        "a function of the episode, paid at its end": lambda episode: episode.objectives.difference,
    }


def reward_settings(mode: Any) -> dict[str, Any]:
    return {"reward_mode": mode, "reward_timing": "episode" if callable(mode) else "step"}


HUNTS: Cases = {
    "8 symbols": {"message_size": 8},
    "symbols alone": {"message_size": 8, "share_sightings": False},
    "delay and loss": {"message_delay": 3, "loss_probability": 0.2},
    "intention filter": {"intention_filter": True},
    "binary observations": {"observation": "binary"},
    "greedy prey, shaping": {"prey_strategy": "greedy", "shaping_reward": 0.02},
    "recording": {"record_trajectories": True, "max_cycles": 60},
    "credit.Batched": {"reward_mode": credit.Batched(lambda _, paid: paid.difference)},
}
