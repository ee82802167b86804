"""The stages of a user's functions: moving the prey, and changing the variables."""

from collections.abc import Callable, Mapping

import numpy as np

from predator_prey_env.grid import N_MOVES
from predator_prey_env.scene import Scene
from rover_envs.core.dynamics import Draws, refuse_result, take_back_variables
from rover_envs.core.user_code import name_of
from rover_envs.core.validation import bounded_array
from rover_envs.core.variables import Variables


class BeforeStep(Scene):
    """What a `prey_policy` is given: the scene that the predators have just acted on."""

    random: Draws
    """Each world's own random numbers."""


def prey_moves(
    function: Callable[[BeforeStep], object], scene: Scene, streams: np.ndarray
) -> np.ndarray:
    """The checked result of a `prey_policy`."""
    shape = scene.prey_captured.shape
    world = BeforeStep(*scene)
    # `dynamics` drew from the same streams, under the number of the step before.
    vars(world).update(vars(scene), random=Draws(streams, scene.step + 1))
    name = f"the moves of prey_policy {name_of(function)}"
    moves = bounded_array(name, function(world), shape, 0, N_MOVES - 1)
    if (moves % 1).any():
        raise ValueError(f"{name} must be whole numbers")
    return moves


class AfterStep(Scene):
    """What a `dynamics` function is given: the scene after this step's moves and captures.

    It may write into the `variables`, or assign them. All else is read-only, and a world that has
    ended stays as it is.
    """

    variables: dict[str, np.ndarray]
    """Those of the setting `variables`, by name."""
    previous_predator_positions: np.ndarray
    """(predators, 2), before the move."""
    random: Draws
    """Each world's own random numbers."""

    def __setattr__(self, name: str, value: object) -> None:
        if name != "variables":
            raise AttributeError(f"predator/prey's dynamics can change variables, but not {name}")
        super().__setattr__(name, value)


def apply_dynamics(
    function: Callable[[AfterStep], object],
    before: Scene,
    after: Scene,
    variables: Mapping[str, np.ndarray],
    streams: np.ndarray,
) -> None:
    """`variables` are the batch's own arrays, of which the scenes hold copies."""
    for array in (*after, before.predator_positions):
        array.setflags(write=False)
    world = AfterStep(*after)
    vars(world).update(
        variables=Variables(after.variables),
        previous_predator_positions=before.predator_positions,
        random=Draws(streams, after.step),
    )
    refuse_result(function, function(world), after.variables.values())
    take_back_variables(function, world.variables, variables, after.step > before.step)
