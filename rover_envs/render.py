"""Pictures of recorded episodes."""

from typing import TYPE_CHECKING, Any, Literal

from predator_prey_env.trajectories import Episode as Hunt
from rover_envs.core.validation import flag, one_of
from rover_envs.rovers.render import draw_episode, episode_frames
from rover_envs.rovers.trajectories import Episode

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["draw_episode", "episode_frames", "plot_episode"]


def plot_episode(
    episode: Episode | Hunt,
    ax: "Axes | None" = None,
    *,
    steps: slice = slice(None),
    colour_by: Literal["agent", "type"] | None = None,
    legend: bool = True,
) -> "Axes":
    """Draw an episode of either domain with matplotlib: whole trails, their starts, and a scale.

    Args:
        episode: From `env.episode()`.
        ax: Where to draw; by default on a new pyplot figure.
        steps: The steps to show, such as `slice(-20, None)`. Step 0 is the start.
        colour_by: What a colour stands for. By default the type, if there are several rover types.
        legend: Whether to explain the symbols, below the world.

    Returns:
        The axes. Write them with `ax.figure.savefig`, as PDF, SVG or PNG.
    """
    # matplotlib is slow to load, and frames do not need it.
    from predator_prey_env.plot import plot_hunt
    from rover_envs.rovers.render.plot import plot_rovers

    if not isinstance(episode, Episode | Hunt):
        raise TypeError(f"expected the result of env.episode(), not {type(episode).__name__}")
    if not isinstance(steps, slice) or steps.step not in (None, 1):
        raise TypeError(f"steps must be a slice without gaps, such as slice(0, 20), not {steps!r}")
    if not len(episode.scenes.step[steps]):
        raise ValueError(f"{steps} holds none of the steps 0 to {episode.scenes.step[-1]}")
    colour_by = one_of("colour_by", colour_by, (None, "agent", "type"))
    legend = flag("legend", legend)
    scenes: Any = type(episode.scenes)(*(field[steps] for field in episode.scenes))
    if isinstance(episode, Hunt):
        return plot_hunt(episode, scenes, ax, colour_by != "type", legend)
    by_agent = colour_by == "agent" if colour_by else len(episode.tables.rovers) == 1
    return plot_rovers(episode, scenes, ax, by_agent, legend)
