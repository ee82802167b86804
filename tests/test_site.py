"""The pages that come from the code, and the site that is built from all pages."""

import re
import subprocess
import sys
from importlib import import_module
from typing import get_args

import pytest

import baselines
from manual.gallery import gallery_page
from manual.markdown import literal
from manual.settings import settings_page
from rover_envs import PredatorPreyId, RoverId, make_config, make_env
from tests.snippets import DOCS, PAGES

ROOT = DOCS.parent
PACKAGES = "rover_envs", "predator_prey_env", "baselines"


def section(page, heading):
    """The text under a heading, up to the next of its level or above."""
    level = heading.index(" ")
    text = (DOCS / page).read_text("utf-8").partition(f"\n{heading}\n")[2]
    return re.split(rf"^#{{1,{level}}} ", text, flags=re.MULTILINE)[0]


@pytest.mark.parametrize(
    ("name", "write"), [("settings.md", settings_page), ("gallery.md", gallery_page)]
)
def test_a_written_page_is_up_to_date(name, write):
    assert (DOCS / name).read_text("utf-8") == write(), "run `python -m manual`"


@pytest.mark.parametrize(
    ("env_id", "heading"),
    [("rover_required_v0", "## Rovers"), ("predator_prey_v0", "## Predator/prey")],
)
def test_every_setting_is_listed_with_a_meaning_and_a_default_that_is_the_codes(env_id, heading):
    row = r"^\| `(\w+)` \| (\w+) \| `(.+?)` \| \S.+ \|$"
    rows = re.findall(row, section("settings.md", heading), re.MULTILINE)
    config = make_config(env_id, {})
    assert [(name, role) for name, role, _ in rows] == list(config.roles().items())
    assert make_config(env_id, {name: eval(default) for name, _, default in rows}) == config


@pytest.mark.parametrize("env_id", [*get_args(RoverId), *get_args(PredatorPreyId)])
def test_the_gallery_gives_each_ids_picture_spaces_and_settings(env_id):
    text, env = section("gallery.md", f"### `{env_id}`"), make_env(env_id)
    cells = dict(re.findall(r"^\| (\S+) \| (.+) \|$", text, re.MULTILINE))
    names = vars(import_module("gymnasium.spaces")) | {"inf": float("inf"), "float32": "float32"}
    for agent in env.possible_agents:
        assert eval(cells["action"].strip("`"), names) == env.action_space(agent)
        assert eval(cells["observation"].strip("`"), names) == env.observation_space(agent)
    assert sum(map(int, re.findall(r"(\d+) ×", cells["agents"]))) == len(env.possible_agents)
    assert f"(images/gallery/{env_id}.png)" in text
    if changed := re.search(r"It differs from `(\w+)` in (.+)\.", text):
        settings = eval(f"dict({changed[2].replace('`', '')})")
        assert make_config(changed[1], settings) == env.config


def test_a_value_is_written_as_it_is_typed():
    value = {"rock": {"after": ("relay",), "alpha": 2.0, "walls": False, "team_size": None}}
    typed = '{"rock": {"after": ["relay"], "alpha": 2, "walls": False, "team_size": None}}'
    assert literal(value) == typed


def public_names():
    """What each module with an `__all__` lists, and what the docs and examples import."""
    names = set()
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        if re.search(r"^\s*__all__ = ", path.read_text("utf-8"), re.MULTILINE):
            names |= {f"{module}.{name}" for name in import_module(module).__all__}
    imports = re.compile(rf"^from ((?:{'|'.join(PACKAGES)})[\w.]*) import (\([^)]+|.+)", re.M)
    for path in (*PAGES, *(ROOT / "examples").glob("*.py")):
        for module, listed in imports.findall(path.read_text("utf-8")):
            names |= {f"{module}.{name}" for name in re.findall(r"\w+", listed)}
    return {name for name in names if not re.search(r"_v\d$", name)}  # the gallery has the ids


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The text of each built page."""
    pytest.importorskip("mkdocs")
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    subprocess.run(command, cwd=ROOT, check=True)
    pages = folder.rglob("*.html")
    return {page.relative_to(folder).as_posix(): page.read_text("utf-8") for page in pages}


@pytest.mark.slow
def test_the_reference_has_every_public_name(site):
    reference = "".join(text for name, text in site.items() if name.startswith("reference/"))
    shown = set(re.findall(r'<h\d id="([\w.]+)" class="doc doc-heading"', reference))
    # Some objects have two public names, of which one is enough.
    aliases = {f"baselines.neuroevolution.{name}" for name in baselines.__all__}
    assert sorted(public_names() - shown - aliases) == []


@pytest.mark.slow
def test_the_navigation_has_every_page(site):
    linked = set(re.findall(r'<a href="([^"]+)" class="md-nav__link', site["index.html"]))
    assert set(site) - linked == {"404.html"}


@pytest.mark.slow
def test_the_site_loads_nothing_from_another_host(site):
    loaded = re.findall(
        r'<(?:script|link|img)\b[^>]*?(?:src|href)="([^"]+)"', "".join(site.values())
    )
    assert "images/rovers.gif" in loaded
    assert [address for address in loaded if "//" in address] == []
