"""Output is claimed first, appears whole or not at all, and replaces nothing unasked."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ballgym
from ballgym import progress
from ballgym.cli import commands
from ballgym.cli.own_code import import_file, resolve
from ballgym.errors import InputError
from ballgym.output import claim, claim_file
from ballgym.reports.html import write_page
from ballgym.results import TableBlock
from support import RELEASED, python, wait_for

NAMES = ["main", "b", "c"]


def contents(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.iterdir()}


def fill(folder, names, text):
    for name in names:
        (folder / name).write_text(text)


def write(folder, names, text, overwrite=False):
    with claim(folder, NAMES, overwrite=overwrite) as output:
        fill(output.draft, names, text)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    old=st.sets(st.sampled_from(NAMES)),
    new=st.sets(st.sampled_from(NAMES), min_size=1),
    overwrite=st.booleans(),
    failing_move=st.integers(0, 8),
)
def test_a_folder_holds_the_old_output_or_the_new(old, new, overwrite, failing_move):
    moves, replace = iter(range(99)), Path.replace

    def move(source, target):
        if next(moves) == failing_move:
            raise OSError("No space left on device")
        return replace(source, target)

    with tempfile.TemporaryDirectory() as name, mock.patch.object(Path, "replace", move):
        folder = Path(name)
        fill(folder, [*old, "notes"], "old")
        expected = contents(folder)
        try:
            write(folder, new, "new", overwrite)
            expected = dict.fromkeys(new, "new") | {"notes": "old"}
            refused = False
        except (InputError, OSError) as error:
            refused = isinstance(error, InputError)
        assert refused == bool(old and not overwrite)
        assert contents(folder) == expected


def test_failed_work_leaves_no_folder(tmp_path):
    with pytest.raises(ZeroDivisionError), claim_file(tmp_path / "a" / "b" / "c") as draft:
        draft.write_text(str(1 / 0))
    assert contents(tmp_path) == {}


def test_what_is_no_file_is_never_replaced(tmp_path):
    (tmp_path / "b").mkdir()
    with pytest.raises(InputError, match="b already exists"):
        write(tmp_path, ["b"], "new", overwrite=True)
    fill(tmp_path, ["file"], "old")
    with pytest.raises(InputError, match="not a folder that can be written to"):
        write(tmp_path / "file" / "below", ["b"], "new")


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    def work():
        with claim_file(tmp_path / "a") as draft:
            draft.write_text("ours")
            fill(tmp_path, ["a"], "theirs")

    with pytest.raises(InputError, match="already exists"):
        work()
    assert contents(tmp_path) == {"a": "theirs"}


def test_checkpoints_appear_at_once_but_spare_an_earlier_output(tmp_path):
    for text, seen in (("first", "first"), ("second", "first")):
        with claim(tmp_path, NAMES, overwrite=True) as output:
            for _ in range(2):
                fill(output.draft, ["main", "b"], text)
                output.checkpoint()
                assert (tmp_path / "main").read_text() == seen
    assert contents(tmp_path) == {"main": "second", "b": "second"}


def test_a_claim_within_its_own_claim_joins_it(tmp_path):
    with claim(tmp_path, NAMES):
        write(tmp_path, ["main"], "new")
    assert contents(tmp_path) == {"main": "new"}


HANGS_WHILE_PUBLISHING = """
import pathlib, sys
from ballgym.output import claim
replace = pathlib.Path.replace
def move(source, target):
    if source.parent.name == "new":
        print(flush=True)
        sys.stdin.read()
    replace(source, target)
pathlib.Path.replace = move
with claim(sys.argv[1], ["main", "b", "c"], overwrite=True) as output:
    (output.draft / "main").write_text("new")
"""


def test_a_live_process_blocks_the_next_and_a_killed_one_loses_nothing(tmp_path):
    write(tmp_path, NAMES, "old")
    command = [sys.executable, "-c", HANGS_WHILE_PUBLISHING, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(InputError, match="Another command"), claim_file(tmp_path / "c"):
            pass
        with claim_file(tmp_path / "unrelated") as draft:
            draft.write_text("old")
        other.kill()
    with pytest.raises(InputError, match="already exists"):
        write(tmp_path, NAMES, "newer")
    assert contents(tmp_path) == dict.fromkeys([*NAMES, "unrelated"], "old")


def report(folder, *names):
    blocks = [TableBlock(name, name, pd.DataFrame({"a": [len(names)]})) for name in names]
    write_page(folder, "A report", blocks, "", {})


def test_a_report_replaces_an_earlier_report_and_none_of_the_users_files(tmp_path):
    report(tmp_path, "kept", "stale", "edited")
    fill(tmp_path, ["people.csv", "edited.csv"], "mine")
    before = contents(tmp_path)
    for name in ("people", "edited"):
        with pytest.raises(InputError, match=f"{name}.csv already exists"):
            report(tmp_path, "kept", name)
        assert contents(tmp_path) == before
    report(tmp_path, "kept")
    after = contents(tmp_path)
    assert "A report" in after.pop("report.html")
    assert after == {"kept.csv": "a\n1\n", "people.csv": "mine", "edited.csv": "mine"}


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


NOISE = {"position_sd": 31, "heading_kappa": 256, "bounce_kappa": 50, "edge_tolerance": 0}


def test_a_fit_claims_all_of_its_report_and_keeps_its_file_if_that_fails(
    cli, tmp_path, monkeypatch
):
    data = RELEASED.with_name("0.2.0") / "conditions"
    result = ballgym.fit(data, rules="sprt:2", condition="condition", fixed=NOISE)
    monkeypatch.setattr(ballgym, "fit", lambda **_: result)
    cli("fit", "--report", tmp_path / "a")
    assert set(contents(tmp_path / "a")) <= {"report.html", *commands._FIT_FILES}
    assert "another kind of report, 'A fit to" in cli.error("compare", "--out", tmp_path / "a")

    monkeypatch.setattr(type(result), "write_report", mock.Mock(side_effect=OSError("Disk full")))
    assert "Disk full" in cli.error("fit", "--report", tmp_path / "b", "--out", tmp_path / "f.toml")
    assert ballgym.ModelFile.read(tmp_path / "f.toml").policy


def test_a_table_aligns_words_left_and_figures_right_and_folds_to_its_width():
    table = TableBlock("", "", pd.DataFrame({"who": ["\u7403", "<b>"], "n": [5, 10], "x": 0.5}))
    assert table.as_text() == "who   n      x\n\u7403    5  0.500\n<b>  10  0.500"
    assert table.as_text(10).split("\n\n")[1] == "who      x\n\u7403   0.500\n<b>  0.500"
    assert '<tr><td class="text">&lt;b&gt;</td><td>10</td>' in table.as_html()


RULE_BESIDE = """
from ballgym_agents import VoteRule
{top}
class {name}(VoteRule):
    def stop(self, yes, no, n):
        {inside}
        return n >= shared_count.COUNT
"""


def rules_with_neighbours(folder, **places):
    for name, count in (("A", 2), ("B", 5)):
        (folder / name).mkdir()
        (folder / name / "rule.py").write_text(RULE_BESIDE.format(name=name, **places))
        (folder / name / "shared_count.py").write_text("from deeper.count import COUNT")
        (folder / name / "deeper").mkdir()
        (folder / name / "deeper/count.py").write_text(f"COUNT = {count}")
    return [f"{folder / name / 'rule.py'}:{name}" for name in "AB"]


def test_each_of_a_users_files_imports_its_own_neighbours(tmp_path):
    names = rules_with_neighbours(tmp_path, top="import shared_count", inside="")
    assert [ballgym.evaluate(each, episodes=9).simulations for each in resolve(names)] == [2, 5]
    (tmp_path / "alone.py").write_text("import shared_count")
    with pytest.raises(ModuleNotFoundError):
        import_file(tmp_path / "alone.py")


def test_a_late_import_that_could_be_either_neighbour_is_refused(tmp_path):
    rules = resolve(rules_with_neighbours(tmp_path, top="", inside="import shared_count"))
    with pytest.raises(InputError, match="each have a module shared_count"):
        ballgym.evaluate(rules[1], episodes=9)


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


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
@pytest.mark.parametrize("script", ["cat > /dev/null; exit 1", "echo No space left >&2"])
def test_a_film_is_replaced_only_on_request_and_by_a_whole_one(script, cli, tmp_path, monkeypatch):
    fill(tmp_path, ["ffmpeg", "film.gif"], f"#!/bin/sh\n{script}\n")
    (tmp_path / "ffmpeg").chmod(0o755)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(tmp_path / "ffmpeg"))
    before = contents(tmp_path)
    watch = "watch", "fixed:0", "--episodes", 1, "--scale", 0.25, "--out", tmp_path / "film.gif"
    assert "pass --overwrite" in cli.error(*watch)
    assert "ffmpeg could not write film.gif" in cli.error(*watch, "--overwrite")
    assert contents(tmp_path) == before


def test_output_redirected_in_windows_1252_escapes_what_that_lacks(tmp_path):
    stimuli = (RELEASED / "stimuli.csv").read_text().splitlines()
    row = "\u7403" + stimuli[1][stimuli[1].index(",") :]
    (tmp_path / "s.csv").write_text(f"{stimuli[0]}\n{row}\n", encoding="utf-8")
    arguments = "-m", "ballgym", "simulate", tmp_path / "s.csv", "-n", 10
    assert "\\u7403" in python(*arguments, PYTHONIOENCODING="cp1252").stdout


def test_work_that_lasts_shows_its_innermost_progress_and_short_work_none(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_S", 60)
    with progress.progress_bar("Short", 1, show=True):
        pass
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(progress, "_QUIET_S", 0.01)
    with progress.progress_bar("Outer", None, show=True):
        assert wait_for(lambda: capsys.readouterr().err).startswith("Outer: ")
        with progress.progress_bar("Inner", 4, show=True) as advance:
            advance(1)
            assert wait_for(lambda: capsys.readouterr().err).startswith("Inner: ")


def test_a_command_with_no_bar_of_its_own_shows_that_it_is_working(cli, monkeypatch):
    def slow(*arguments, **keywords):
        wait_for(lambda: sys.stderr.buffer.getvalue(), 10)
        raise InputError("enough")

    monkeypatch.setattr(progress, "_QUIET_S", 0.01)
    monkeypatch.setattr(ballgym, "score", slow)
    assert cli.error("score", "sprt:2").startswith("ballgym score: ")
