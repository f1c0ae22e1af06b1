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
    "own_learner.py": r"hole +q-table +3 +0\.0[0-3]",
    "own_model.py": r"(?s)sprt with NoBounces.*sprt with noisy physics",
    "own_rule.py": r"(?s)candidate is Collapsing.*other candidate, sprt, is.*slope",
    "own_task.py": r"(?s)votes_over.*optimum on the evidence",
    "plain_sb3.py": r"mean return 0\.[67]",
    "pymunk_model.py": r"(?s)p_yes.*(yes|no) +[01]\.\d",
}


@pytest.mark.parametrize(
    "script", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name
)
def test_an_example_runs(script, tmp_path):
    printed = python(script, 100_000, cwd=tmp_path).stdout
    assert re.search(EXAMPLES[script.name], printed)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_installed_from_a_git_url_by_way_of_a_wheel_it_trains_and_compares(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "runs", "play")
    )
    identity = (
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "-c",
        "commit.gpgsign=false",
    )
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Snapshot"]):
        subprocess.run(["git", *arguments], cwd=source, check=True, capture_output=True)
    offline = "--no-deps", "--no-index", "--no-build-isolation"
    python("-m", "pip", "wheel", *offline, f"git+{source.as_uri()}", cwd=tmp_path)
    python("-m", "pip", "install", *offline, "--target", site, *tmp_path.glob("*.whl"))
    assert {path.name for path in site.glob("[a-z]*") if "." not in path.name} == {
        "ballgym",
        "ballgym_agents",
        "bin",
    }
    # A file where the cache's folder would be makes the package read-only even to root.
    for folder in [path for path in site.rglob("__pycache__") if path.is_dir()]:
        shutil.rmtree(folder)
        folder.touch()

    def installed(*arguments):
        variables = {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(tmp_path / "cache")}
        return python(*arguments, cwd=tmp_path, **variables).stdout

    where = installed(
        "-c", "import ballgym, ballgym_agents as a; print(ballgym.__file__, a.__file__)"
    )
    assert where.count(str(site)) == 2
    installed(site / "bin/ballgym", "train", "--out", "run", "--steps", 1)
    printed = installed(
        site / "bin/ballgym", "compare", "run", "--episodes", 100, "--out", "report", "--json"
    )
    assert json.loads(printed)["agents"][0]["agent"] == "run"
    assert (tmp_path / "report/report.html").exists()
