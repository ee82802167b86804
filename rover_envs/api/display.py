"""The render modes: frames returned as arrays, or shown in a window."""

import time
import warnings
from typing import Literal, TypeAlias, get_args

import numpy as np

from rover_envs.core.batch import Batch
from rover_envs.core.validation import one_of

RenderMode: TypeAlias = Literal["human", "rgb_array"]
RENDER_MODES = get_args(RenderMode)
RENDER_FPS = 12


def metadata_of(env_id: str) -> dict[str, object]:
    """The `metadata` that PettingZoo and Gymnasium both expect of an env."""
    return {"name": env_id, "render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}


class Display:
    """Follows one world of a batch. It holds no pygame object, so it can always be pickled."""

    def __init__(self, title: str, batch: Batch, mode: str | None, world: int = 0) -> None:
        self._title = title
        self._mode = one_of("render_mode", mode, (None, *RENDER_MODES))
        self._renderer = None if mode is None else batch.renderer(world)
        self._shown_at: float | None = None
        self._dismissed = False  # by the window's close button

    def update(self) -> None:
        """Call after each reset and step."""
        if self._renderer is not None:
            self._renderer.record()
        if self._mode == "human":
            self.render()

    def start_afresh(self, batch: Batch, world: int = 0) -> None:
        """Call after a restore, since the trails so far are another world's."""
        if self._renderer is not None:
            self._renderer = batch.renderer(world)
        self.update()

    def render(self) -> np.ndarray | None:
        """Return the frame or show it, as the mode says."""
        if self._dismissed:
            return None
        if self._renderer is None:
            warnings.warn("render() draws nothing: no render_mode was set", stacklevel=3)
            return None
        frame = self._renderer.draw()
        if self._mode == "rgb_array":
            return frame
        self._show(frame)
        return None

    def close(self) -> None:
        """Close the window, if this display has drawn in it."""
        if self._shown_at is not None:
            import pygame

            pygame.display.quit()
            self._shown_at = None

    def _show(self, frame: np.ndarray) -> None:
        import pygame

        picture = pygame.surfarray.make_surface(frame.swapaxes(0, 1))
        window = pygame.display.get_surface()
        if window is None or window.get_size() != picture.get_size():
            pygame.display.init()
            window = pygame.display.set_mode(picture.get_size())
            pygame.display.set_caption(self._title)
        if self._shown_at is not None:
            time.sleep(max(0.0, 1 / RENDER_FPS - abs(time.time() - self._shown_at)))
        window.blit(picture, (0, 0))
        pygame.display.flip()
        self._shown_at = time.time()
        if pygame.event.get(pygame.QUIT):  # the run goes on, unwatched
            self._dismissed = True
            self.close()
