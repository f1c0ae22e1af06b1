"""A command replaces its own earlier output, and never a user's file or another report."""

import shutil
from unittest import mock

import pandas as pd
import pytest

import ballgym
from ballgym.cli.people import FIT_FILES
from ballgym.errors import InputError
from ballgym.reports.html import write_page
from ballgym.results import TableBlock
from support import DEFAULT_NOISE, RELEASED, contents, fill


def report(folder, *names):
    blocks = [TableBlock(name, name, pd.DataFrame({"a": [len(names)]})) for name in names]
    write_page(folder, "A report", blocks, "", {})


def test_a_report_takes_the_place_of_all_of_an_earlier_one(tmp_path):
    report(tmp_path, "kept", "stale")
    report(tmp_path, "kept")
    assert set(contents(tmp_path)) == {"report.html", "kept.csv"}
    assert contents(tmp_path)["kept.csv"] == "a\n1\n"


def test_a_report_removes_no_file_that_the_user_added_or_edited(tmp_path):
    report(tmp_path, "kept", "edited")
    fill(tmp_path, ["added.csv", "edited.csv"], "mine")
    report(tmp_path, "kept")
    assert contents(tmp_path)["added.csv"] == contents(tmp_path)["edited.csv"] == "mine"


@pytest.mark.parametrize("name", ["added", "edited"])
def test_a_report_is_refused_if_it_would_replace_a_users_file(name, tmp_path):
    report(tmp_path, "kept", "edited")
    fill(tmp_path, ["added.csv", "edited.csv"], "mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name}.csv already exists"):
        report(tmp_path, "kept", name)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
@pytest.mark.parametrize(
    "command", ["compare --out", "fit --report", "replicate hamrick2015 --out"]
)
def test_no_report_replaces_a_sweeps(release, command, cli, tmp_path, monkeypatch):
    shutil.copytree(RELEASED.with_name(release) / "sweep", tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(ballgym, command.split()[0], None)
    before = contents(tmp_path)
    assert "another kind of report, 'A sweep of" in cli.error(*command.split(), tmp_path)
    with pytest.raises(InputError, match="another kind of report"):
        report(tmp_path, "summary")
    assert contents(tmp_path) == before


@pytest.fixture(scope="module")
def fit_result():
    data = RELEASED.with_name("0.2.0") / "conditions"
    fixed = DEFAULT_NOISE | {"edge_tolerance": 0}
    return ballgym.fit(data, rules="sprt:2", condition="condition", fixed=fixed)


def test_a_fit_claims_every_file_of_its_report(fit_result, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(ballgym, "fit", lambda **_: fit_result)
    cli("fit", "--report", tmp_path)
    assert set(contents(tmp_path)) <= {"report.html", *FIT_FILES}
    assert "another kind of report, 'A fit to" in cli.error("compare", "--out", tmp_path)


def test_a_fit_keeps_its_model_file_if_its_report_fails(fit_result, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(ballgym, "fit", lambda **_: fit_result)
    disk_full = mock.Mock(side_effect=OSError("Disk full"))
    monkeypatch.setattr(type(fit_result), "write_report", disk_full)
    file = tmp_path / "fitted.toml"
    assert "Disk full" in cli.error("fit", "--report", tmp_path / "report", "--out", file)
    assert ballgym.ModelFile.read(file).policy


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("compare --out .", "report.html"),
        ("compare --out .", "leaderboard.csv"),
        ("replicate hamrick2015 --out .", "people.csv"),
        ("export sprt:2 --out .", "pyddm.csv"),
        ("fit --out model.toml", "model.toml"),
        ("fit --report . --out model.toml", "participants.csv"),
    ],
)
def test_commands_refuse_a_users_file_before_any_work(arguments, name, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ballgym, arguments.split()[0], None)
    fill(tmp_path, [name], "mine")
    assert f"{name} already exists" in cli.error(*arguments.split())
    assert contents(tmp_path) == {name: "mine"}


def test_an_export_takes_the_place_of_all_of_an_earlier_one(cli, tmp_path):
    shutil.copytree(RELEASED / "hole-responses", tmp_path, dirs_exist_ok=True)
    fill(tmp_path, ["notes.csv"], "mine")
    cli("export", "fixed:1", "--task", "catch", "--out", tmp_path, "--overwrite")
    assert set(contents(tmp_path)) == {"responses.csv", "stimuli.csv", "notes.csv"}
    assert "paddle_y" in contents(tmp_path)["responses.csv"]
