from typing import get_args

import numpy as np
import pygame
import pytest
from PIL import Image

from baselines import play, pretrain
from baselines.neuroevolution import Team, evaluate, run_random
from rover_envs import RoverId, make_config
from tests.sampling import sampled

CLASSIC = "rover_classic_v0"


@pytest.mark.parametrize("env_id", sampled(get_args(RoverId), CLASSIC, "rover_hidden_v0"))
def test_a_pretrained_team_earns_twice_what_random_rovers_do_in_its_ids_own_task(env_id):
    team, seeds = Team.pretrained(env_id), range(100)
    own = make_config(env_id, team.interface | {"poi_change_fraction": 1})
    assert team.make_env().config == own
    assert evaluate(team, seeds).mean() >= 2 * run_random(env_id, seeds, 1).shares.mean() > 0


def test_a_misspelt_id_is_named():
    with pytest.raises(ValueError, match="rover_classic_v0"):
        Team.pretrained("rover_clasic_v0")


def test_the_recipe_makes_a_team_of_the_shipped_kind_that_can_be_filmed(tmp_path, capsys):
    pretrain.main(pretrain.Args((CLASSIC,), episodes=3, out=tmp_path))
    path, shipped = tmp_path / f"{CLASSIC}.npz", Team.pretrained(CLASSIC)
    made = Team.load(path)
    assert made.network == shipped.network
    assert made.make_env().config == shipped.make_env(scale_rewards=True).config
    play.main(play.Args(str(path), tmp_path / "team.gif", seed=3))
    assert f"{evaluate(made, [3])[0]:.1%} of" in capsys.readouterr().out
    with Image.open(tmp_path / "team.gif") as video:
        assert video.n_frames == 41
        env = made.make_env("rgb_array")
        env.reset(seed=3)
        corner = video.convert("RGB").getpixel((0, 0))  # Pillow matches colours in steps of 4
        assert corner == pytest.approx(env.render()[0, 0].tolist(), abs=3)


def test_a_window_shows_each_step_once(monkeypatch):
    shown = []
    monkeypatch.setattr("rover_envs.api.display.RENDER_FPS", 1000)
    monkeypatch.setattr(
        pygame.display,
        "flip",
        lambda: shown.append(pygame.surfarray.array3d(pygame.display.get_surface())),
    )
    play.main(play.Args(CLASSIC))
    assert len(shown) == 41 and not np.array_equal(shown[0], shown[1])
