"""The shell commands that the docs show, each cut short by a few more flags."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.snippets import DOCS, PAGES, commands_in

ROOT = DOCS.parent
COMMANDS = [words for page in PAGES for words in commands_in(page)]
SHORTER = {
    "examples/evolve_difference.py": "--runs 2 --episodes 20",
    "examples/own_reward.py": "--runs 2 --episodes 20",
    "examples/ad_hoc_teams.py": "--runs 2 --episodes 6",
    "examples/own_task.py": "--episodes 20",
    "examples/openmas_td.py": "--episodes 2 --training-episodes 2 --predators 30",
    "examples/comm_range_sweep.py": "--episodes 2",
    "examples/quality_diversity.py": "--generations 2",
    "examples/pareto_front.py": "--generations 2",
    "baselines.reproduce": "--runs 1",
    "baselines.pretrain": "--episodes 2",
    "baselines.play": "",
    "examples/cleanrl_ppo.py": "--total-timesteps 1 --num-envs 40 --eval-episodes 2",
    "examples/entity_attention.py": "--runs 2 --rounds 1",
    "examples/rllib_ppo.py": "--iterations 1 --batch-size 2400 --eval-episodes 2",
    "examples/benchmarl_train.py": "--iterations 1 --epochs 1 --eval-episodes 2",
}
NEEDS = {"cleanrl": "trainers", "rllib": "trainers", "benchmarl": "benchmarl"}
NEEDS |= {"quality": "trainers", "pareto": "trainers", "entity": "trainers"}
# .ci/run makes the venv and calls pytest. The benchmarks only time, tensorboard only serves, and
# src/main.py is EPyMARL's.
NOT_RUN_HERE = {"venv", "pytest", "benchmarks", "tensorboard", "pip", "src/main.py"}
NOT_RUN_HERE |= {"manual", "mkdocs"}  # tests/test_site.py runs what these do


def program_of(words):
    name = words[0].rpartition("/")[2]
    program = words[2 if words[1] == "-m" else 1] if name.startswith("python") else name
    return "benchmarks" if program.startswith("benchmarks.") else program


def case(words):
    mark = getattr(pytest.mark, NEEDS.get(Path(program_of(words)).name.partition("_")[0], "slow"))
    return pytest.param(words, marks=mark, id=" ".join(words[1:]))


def test_every_command_is_known_and_every_extra_exists():
    assert set(map(program_of, COMMANDS)) == set(SHORTER) | NOT_RUN_HERE
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    installs = " ".join(words[-1] for words in COMMANDS if program_of(words) == "pip")
    assert set(re.findall(r"\w+", installs)) <= set(project["optional-dependencies"])


@pytest.mark.parametrize("words", [case(each) for each in COMMANDS if program_of(each) in SHORTER])
def test_a_command_runs_and_writes_its_results(words, tmp_path, request):
    program = program_of(words)
    arguments = [str(ROOT / word) if word.endswith(".py") else word for word in words[1:]]
    arguments += SHORTER[program].split()
    if "benchmark" in words:
        arguments += ["--episodes", "2", "--panel", "4"]
    if "rllib" in program:
        request.getfixturevalue("loopback_only")
    if "--address" in words:  # tests/trainers has the run on a cluster
        arguments += ["--address", "local", "--num-env-runners", "1"]
    subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)
    if program != "baselines.play":  # tests/baselines/test_pretrained.py sees what it shows
        assert any(path.is_file() for path in (tmp_path / "results").rglob("*"))


@pytest.mark.parametrize(
    "words", [case(["python", each, "--help"]) for each in SHORTER if any(map(each.count, NEEDS))]
)
def test_a_trainers_help_prints_under_cp1252(words):
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run([sys.executable, *words[1:]], cwd=ROOT, env=variables, capture_output=True)
    assert not run.returncode and b"usage:" in run.stdout
