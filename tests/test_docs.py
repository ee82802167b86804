import re

import pytest

from rover_envs import make_env
from tests.sampling import sampled
from tests.snippets import DOCS, PAGES, run_page

NEED_TRAINERS = {
    "rllib",
    "cleanrl",
    "sb3",
    "torchrl",
    "benchmarl",
    "jax",
}  # run by tests/trainers
RUNNABLE = [p for p in PAGES if "```python" in p.read_text("utf-8") and p.stem not in NEED_TRAINERS]
FIRST_READ = DOCS.parent / "README.md", DOCS / "api.md", DOCS / "scenarios.md"


@pytest.mark.parametrize("page", sampled(RUNNABLE, *FIRST_READ), ids=lambda page: page.name)
def test_the_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(run_page(page)) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(DOCS.parent)))
def test_the_links_lead_somewhere(page):
    targets = re.findall(r'(?:\]\(|<img src=")(?!https?:|#)([^)#"]+)', page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_tutorials_worked_example_prints_what_the_page_shows(capsys):
    text = (DOCS / "tutorial.md").read_text("utf-8")
    code, shown = re.search(
        r"```python\n(layout = .*?)```\s+```text\n(.*?)```", text, re.S
    ).groups()
    exec(code, {"make_env": make_env})
    assert capsys.readouterr().out == shown
