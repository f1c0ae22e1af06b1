"""Work that lasts shows its progress on standard error."""

import sys

import ballgym
from ballgym import InputError, progress
from support import wait_for


def test_short_work_shows_no_progress(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_S", 60)
    with progress.progress_bar("Short", 1, show=True):
        pass
    assert capsys.readouterr() == ("", "")


def test_work_that_lasts_shows_its_innermost_progress(capsys, monkeypatch):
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
