"""Pictures of recorded episodes."""

from rover_envs.rovers.render import draw_episode, episode_frames

__all__ = ["draw_episode", "episode_frames"]
