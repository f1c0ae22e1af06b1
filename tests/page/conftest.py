"""Fixtures for the tests of the web page, which run it in Chromium against loopback servers."""

import re
import shutil
import subprocess

import filelock
import pytest

import ballgym
from ballgym.experiments import web
from ballgym.experiments.page_files import JSPSYCH_SCRIPT, JSPSYCH_VERSION
from browser import Participant, Server
from stand_ins import DataPipe, Jatos


@pytest.fixture(scope="session")
def jspsych(pytestconfig):
    """The pinned release, installed once into pytest's cache."""
    npm = shutil.which("npm")
    if not npm:
        pytest.skip("needs npm")
    folder = pytestconfig.cache.mkdir(f"jspsych-{JSPSYCH_VERSION}")
    package = folder / "node_modules/jspsych"
    with filelock.FileLock(folder / "lock"):
        if not (package / JSPSYCH_SCRIPT).exists():
            options = ["--no-save", "--no-audit", "--ignore-scripts", "--prefix", folder]
            subprocess.run([npm, "install", *options, f"jspsych@{JSPSYCH_VERSION}"], check=True)
    return package


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "site") as running:
        yield running


@pytest.fixture
def jatos(tmp_path):
    with Jatos(tmp_path / "site") as running:
        yield running


@pytest.fixture
def datapipe(tmp_path, monkeypatch):
    with DataPipe(tmp_path) as running:
        monkeypatch.setattr(web, "DATAPIPE_API", f"{running.address}/api/")
        yield running


@pytest.fixture
def consent(tmp_path):
    (tmp_path / "consent.txt").write_text("May we?")
    return tmp_path / "consent.txt"


@pytest.fixture
def build(jspsych, tmp_path):
    """Writes an experiment, by default with no practice, where the servers find it."""

    def write(stimuli, folder="", **options):
        options = {"practice": 0, "jspsych": jspsych, "overwrite": True} | options
        return ballgym.experiment(tmp_path / "site" / folder, stimuli, **options)

    return write


@pytest.fixture
def ada(tab):
    """The participant. Her page may raise no error, and ask nothing of another machine."""
    yield Participant(tab)
    assert tab.errors == []
    assert all(re.match(r"(blob:)?http://127\.0\.0\.1:", address) for address in tab.requests)


@pytest.fixture
def visit(ada, server, build):
    """Writes an experiment, opens it, and returns the participant."""

    def begin(stimuli, query="", **options):
        build(stimuli, **options)
        ada.page.goto(f"{server.address}/index.html{query}")
        return ada

    return begin
