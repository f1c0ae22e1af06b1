"""The examples, and the package as users install it."""

import json
import re
import shutil
import subprocess

import pytest

from support import ROOT, python

EXAMPLES = {
    "one_episode.py": r"the answer earned [01]\.0",
    "own_agent.py": r"choice r 0\.8\d",
    "own_data.py": r"sprt:3: RT r 0\.9",
    "own_learner.py": r"q-table +0\.\d+ \[.*\] +0\.0[0-3]",
    "own_model.py": r"(?s)sprt with NoBounces.*sprt with noisy physics",
    "own_rule.py": r"(?s)candidate is Collapsing.*other candidate, .sprt..*slope",
    "own_task.py": r"(?s)votes_over.*optimum on the evidence",
    "plain_sb3.py": r"mean return 0\.[67]",
    "pymunk_model.py": r"(?s)p_yes.*(yes|no) +[01]\.\d",
    "recurrent_ppo.py": r"RecurrentPPO minus wald: -0\.0[0-6]",
}


@pytest.mark.parametrize(
    "script", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name
)
def test_an_example_runs(script, tmp_path):
    printed = python(script, 100_000, cwd=tmp_path).stdout
    assert re.search(EXAMPLES[script.name], printed)


def commit_a_copy(source):
    """Make a git repository with the project as it is now."""
    ignored = shutil.ignore_patterns(".*", "__pycache__", "runs", "play")
    shutil.copytree(ROOT, source, ignore=ignored)
    settings = "-c user.name=test -c user.email=test@example.org -c commit.gpgsign=false"
    for command in ("init", "add .", f"{settings} commit -m Snapshot"):
        subprocess.run(["git", *command.split()], cwd=source, check=True, capture_output=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A read-only folder into which ballgym is installed from a git URL, by way of a wheel."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    folder = tmp_path_factory.mktemp("install")
    source = folder / "source"
    site = folder / "site"
    commit_a_copy(source)
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    python("-m", "pip", "wheel", *offline, f"git+{source.as_uri()}", cwd=folder)
    python("-m", "pip", "install", *offline, "--target", site, *folder.glob("*.whl"))
    # A file where the cache's folder would be makes the package read-only even to root.
    for cache in list(site.rglob("__pycache__")):
        shutil.rmtree(cache)
        cache.touch()
    return site


def run_installed(site, *arguments):
    variables = {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(site.parent / "cache")}
    return python(*arguments, cwd=site.parent, **variables).stdout


def test_the_wheel_holds_the_two_packages_and_the_program(site):
    folders = {path.name for path in site.glob("[a-z]*") if "." not in path.name}
    assert folders == {"ballgym", "ballgym_agents", "bin"}


@pytest.mark.parametrize("package", ["ballgym", "ballgym_agents"])
def test_the_installed_package_is_the_one_that_is_imported(package, site):
    where = run_installed(site, "-c", f"import {package}; print({package}.__file__)")
    assert where.startswith(str(site))


def test_the_installed_program_trains_and_compares(site):
    program = site / "bin/ballgym"
    run_installed(site, program, "train", "--out", "run", "--steps", 1)
    compare = ["compare", "run", "--episodes", 100, "--out", "report", "--json"]
    printed = run_installed(site, program, *compare)
    assert json.loads(printed)["agents"][0]["agent"] == "run"
    assert (site.parent / "report/report.html").exists()
