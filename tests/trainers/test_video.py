"""Videos of a vector env, written by MoviePy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rover_envs import make_vec
from rover_envs.api.video import RecordVideo

pytestmark = pytest.mark.trainers


@pytest.mark.parametrize("first_only", [False, True])
def test_each_world_is_shown_once(tmp_path, first_only):
    vec = make_vec("rover_classic_v0", 2, render_mode="rgb_array")
    recorder = RecordVideo(vec, tmp_path / "videos", record_first_only=first_only)
    recorder.reset(seed=0)
    recorder.step(vec.action_space.sample())
    worlds = vec.render()[:: vec.n_agents]
    expected = worlds[0] if first_only else np.hstack(worlds)
    assert_array_equal(recorder.recorded_frames[-1], expected)
    recorder.close()
    assert next(tmp_path.glob("videos/*.mp4")).stat().st_size
