"""Settings and fixtures that all the tests share."""

import os
import shutil
import socket
from pathlib import Path

import hypothesis
import pytest

import ballgym
from program import Program

# The tests run in one process a core, so further threads would only wait for each other.
os.environ.update(OMP_NUM_THREADS="1", NUMBA_NUM_THREADS="1")

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def cli():
    return Program()


@pytest.fixture(scope="session")
def short_run(tmp_path_factory):
    """A barely trained run with settings of its own."""
    folder = tmp_path_factory.mktemp("runs") / "short"
    return ballgym.train(folder, steps=30_000, cost=0.02, max_simulations=20)


@pytest.fixture(scope="session", autouse=True)
def cache_of_the_tests(tmp_path_factory):
    """No test, nor any process that one starts, can download or use the user's own cache.

    Downloads go to a port of ours that takes no connection.
    """
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("BALLGYM_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("no_proxy", "127.0.0.1", prepend=",")
        cache = os.environ.get("BALLGYM_CACHE") or tmp_path_factory.mktemp("cache")
        cache = Path(cache).resolve()
        patch.setenv("BALLGYM_CACHE", str(cache))
        yield cache


def _cached(folder):
    if not folder.is_dir():
        pytest.skip(f"set BALLGYM_CACHE to a folder that holds {folder.name}")
    return folder


@pytest.fixture(scope="session")
def smith_vul_folder(cache_of_the_tests):
    return _cached(cache_of_the_tests / "smith-vul2013")


@pytest.fixture(scope="session")
def smith2017_folder(cache_of_the_tests):
    return _cached(cache_of_the_tests / "smith2017")


@pytest.fixture(scope="session")
def smith2017_stimuli(smith2017_folder):
    return ballgym.read_stimuli(smith2017_folder / "stimuli.csv")


@pytest.fixture(scope="module")
def chromium():
    """The Chromium on PATH, which can look up no name, and so reaches only 127.0.0.1."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    if program is None:
        pytest.skip("needs Chromium")
    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    flags = ["--disable-gpu", "--disable-quic", rules]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def tab(chromium):
    """A page with storage of its own. It notes its `requests`, and its `errors`."""
    with chromium.new_context(viewport={"width": 800, "height": 600}) as context:
        page = context.new_page()
        page.requests = []
        page.errors = []
        page.on("request", lambda request: page.requests.append(request.url))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        yield page
