"""The pages show the stored figures, and say truly whether they meet their goals."""

import pytest

from benchmarks import figures, pages
from benchmarks.cells import all_cells
from benchmarks.figures import Figure, write_figures
from benchmarks.goals import Goal


@pytest.mark.parametrize("page", pages.PAGES, ids=lambda page: page.name)
def test_a_page_shows_the_stored_figures(page):
    assert page.read_text("utf-8") == pages.refreshed(page)


def test_a_goal_is_judged_by_each_of_its_figures(tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "DATA", tmp_path)
    measured = {Goal.DPP: (1.1, 2.004), Goal.MPE: (600, 1234)}
    write_figures(
        "rovers", [Figure("", "", "", "", v, "×", g) for g, vs in measured.items() for v in vs]
    )
    rows = pages.goals_table().splitlines()
    assert "| D++ | 1.1 to 2× | ≤ 2 | **missed** in 1 of 2 |" in rows
    assert "| `ParallelEnv.step`, 40 rovers | 600 to 1,230× | ≥ 600 | met |" in rows
    assert "| two threads |  | ≥ 1.8 | not measured |" in rows


def test_each_cell_of_the_matrix_has_a_name_of_its_own():
    names = [cell[:3] for cell in all_cells()]
    assert len(set(names)) == len(names) > 1000
