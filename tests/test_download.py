"""Downloads, from a server on the loopback, and what works without them."""

import json
import shutil
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import gymnasium
import pandas as pd
import pytest

import ballgym
from ballgym import InputError
from ballgym.papers import datasets, smith2017, smith_vul2013, sosa2025
from ballgym.papers.download import Source, as_csv, digest_of
from support import GOALS_ON_THE_SIDES

SCENE = {
    "Dims": [1000, 620],
    "Ball": [[500, 300], [300, 0], 20],
    "Walls": [[[800, 200], [820, 400]]],
    "Goals": [[[400, 20], [600, 60], 202], [[100, 250], [200, 350], 201]],
}
MADE_UP_ROWS = """\
WID,Trial,TrialBase,Class,ContainmentType,MotionDirection,Response,RT,Goal,WasBad
WORKERZ,regular_0,regular_0,regular,NA,Fwd,R,0.9,R,True
WORKERZ,regular_0,regular_0,regular,NA,Rev,R,0.407,R,False
WORKERA,regular_0,regular_0,regular,NA,None,NA,-1.0,R,False
WORKERZ,regular_0,regular_0,regular,NA,None,G,1.001,R,False
WORKERA,regular_0,regular_0,regular,NA,Fwd,G,0.512,R,False
"""
SCENE_FILES = tuple(smith2017.SCENE.format(f"regular_{number}") for number in range(12))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        name = self.path.removeprefix(urlsplit(server.source.url).path)
        with server.lock:
            server.asked.append(name)
            refusal = server.refusal(name)
        if refusal:
            status, retry_after = refusal
            self.send_response(status)
            if retry_after is not None:
                self.send_header("Retry-After", retry_after)
            self.end_headers()
        elif (server.folder / name).is_file():
            content = (server.folder / name).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content[: server.hangs_up_after])
        else:
            self.send_error(404)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Serves its `folder` at the address of its `source`, and lists what it is `asked` for."""

    request_queue_size = 64
    hangs_up_after = None

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.asked = []
        self.lock = threading.Lock()

    def refusal(self, name):
        """Return the status and the Retry-After with which to refuse a request, or None."""

    def refuse_once(self, file, status, retry_after=None):
        def refusal(name):
            is_first = name == file and self.asked.count(file) == 1
            return (status, retry_after) if is_first else None

        self.refusal = refusal

    def start_quota(self, requests):
        """Answer so many more requests, and then ask for an hour's wait."""
        self.asked.clear()
        self.refusal = lambda name: (429, 3600) if len(self.asked) > requests else None


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BALLGYM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(cache, monkeypatch):
    with Server() as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("BALLGYM_MIRROR", f"http://127.0.0.1:{running.server_port}")
        yield running
        running.shutdown()


@pytest.fixture
def waits(monkeypatch):
    """The pauses between tries, in seconds, which are recorded and not taken."""
    recorded = []
    clock = SimpleNamespace(sleep=recorded.append, time=time.time)
    monkeypatch.setattr("urllib3.util.retry.time", clock)
    return recorded


@pytest.fixture
def made_up(server, tmp_path, monkeypatch):
    """A few made-up rows in the layout of Smith et al., which the server has in their place."""
    folder = tmp_path / "published"
    files = {smith2017.TRIALS: MADE_UP_ROWS} | dict.fromkeys(SCENE_FILES, json.dumps(SCENE))
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    source = replace(smith2017.SOURCE, scene_files=SCENE_FILES)
    server.source = replace(source, digest=digest_of(as_csv(source.read(folder))))
    server.folder = folder
    monkeypatch.setattr(datasets, "SOURCES", [server.source])
    return folder


def cached_files(cache):
    return sorted(path.relative_to(cache).as_posix() for path in cache.rglob("*") if path.is_file())


def test_a_download_leaves_only_tables_that_have_no_ids(made_up, cache):
    ballgym.load_people("smith2017")
    assert cached_files(cache) == ["smith2017/responses.csv", "smith2017/stimuli.csv"]
    assert (cache / "smith2017/responses.csv").read_text().splitlines()[1:] == [
        "e1p001,2,regular_0_reverse,red,407",
        "e1p002,1,regular_0_still,timeout,",
        "e1p001,3,regular_0_still,green,1001",
        "e1p002,2,regular_0_forward,green,512",
    ]


def test_a_scene_becomes_a_stimulus_for_each_motion(made_up):
    stimuli = ballgym.load_people("smith2017").stimuli
    assert stimuli.heading_deg.tolist() == [0, 180, 0]
    assert stimuli.moves.tolist() == [True, True, False]


def test_each_file_is_fetched_once(made_up, server):
    ballgym.load_people("smith2017")
    ballgym.load_people("smith2017")
    assert sorted(server.asked) == sorted(server.source.files)


def test_a_copy_of_the_authors_files_gives_the_same_people(made_up):
    copied = ballgym.load_people(made_up)
    assert copied.fingerprint == ballgym.load_people("smith2017").fingerprint
    assert copied.deadline_s == 2.5


def test_a_request_is_repeated_after_the_wait_that_the_server_asks_for(made_up, server, waits):
    server.refuse_once(SCENE_FILES[3], 429, retry_after=7)
    assert len(ballgym.load_people("smith2017").responses) == 3
    assert waits == [7]


@pytest.mark.parametrize("status", [429, 502, 503])
def test_a_request_is_repeated_if_the_server_names_no_wait(status, made_up, server):
    server.refuse_once(smith2017.TRIALS, status)
    assert len(ballgym.load_people("smith2017").responses) == 3


def test_a_server_that_always_refuses_is_given_up_on(made_up, server, waits):
    server.refusal = lambda name: (429, None) if name == smith2017.TRIALS else None
    with pytest.raises(InputError, match=r"answered 429.*too many requests"):
        ballgym.load_people("smith2017")
    assert waits == [1, 2, 4]


def test_under_a_quota_each_try_gets_further_and_none_waits_for_an_hour(made_up, server, waits):
    for kept in (5, 10):
        server.start_quota(5)
        with pytest.raises(InputError, match=f"60 minutes. The next try starts with {kept} of"):
            ballgym.load_people("smith2017")
    server.start_quota(5)
    assert len(ballgym.load_people("smith2017").responses) == 3
    assert len(server.asked) == 3
    assert waits == []


def test_a_failed_download_keeps_no_response_file(made_up, server, cache, monkeypatch):
    source = replace(server.source, response_files=(smith2017.TRIALS, "absent.csv"))
    monkeypatch.setattr(datasets, "SOURCES", [source])
    with pytest.raises(InputError, match="answered 404 for absent"):
        ballgym.load_people("smith2017")
    assert smith2017.TRIALS in server.asked
    assert cached_files(cache) == sorted(f".smith2017-scenes/{name}" for name in SCENE_FILES)


def test_a_failure_gives_the_commands_that_replace_the_download(cache):
    with pytest.raises(InputError) as failure:
        ballgym.load_people("smith-vul2013")
    assert str(failure.value).endswith(
        "`git clone https://github.com/evullab/PongPhysics` and `git -C PongPhysics checkout "
        f"{smith_vul2013.SOURCE.commit}`, and pass --data PongPhysics/data."
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (smith2017.TRIALS, ""),
        (smith2017.TRIALS, MADE_UP_ROWS[:-30]),
        (smith2017.TRIALS, "".join(MADE_UP_ROWS.splitlines(keepends=True)[:-1])),
        (smith2017.TRIALS, MADE_UP_ROWS.replace("0.407", "0.408")),
        (SCENE_FILES[0], "<html>Please sign in to the network.</html>"),
    ],
    ids=["empty", "cut in a row", "cut after a row", "changed", "a login page"],
)
def test_a_bad_download_is_refused_and_the_next_starts_anew(name, text, made_up, cache):
    published = (made_up / name).read_text()
    (made_up / name).write_text(text)
    with pytest.raises(InputError, match="cut short, or is not what was published"):
        ballgym.load_people("smith2017")
    assert cached_files(cache) == []
    (made_up / name).write_text(published)
    assert len(ballgym.load_people("smith2017").responses) == 3


def test_a_connection_that_breaks_leaves_no_part_of_a_file(made_up, server, cache, cli):
    server.hangs_up_after = 50
    assert "the connection failed" in cli.error("simulate", "smith2017")
    assert cached_files(cache) == []


def test_a_cache_that_cannot_be_written_is_named(made_up, cache, cli):
    cache.touch()
    assert "BALLGYM_CACHE" in cli.error("simulate", "smith2017")


def test_a_folder_in_the_cache_is_read_as_it_is(made_up, cache):
    ballgym.load_people("smith2017")
    file = cache / "smith2017/responses.csv"
    file.write_text(file.read_text().replace("407", "333"))
    assert 333 in ballgym.load_people("smith2017").responses["rt_ms"].tolist()


def test_flagged_trials_stay_out_of_a_copy_that_a_spreadsheet_has_saved(made_up):
    (made_up / smith2017.TRIALS).write_text(MADE_UP_ROWS.replace("True", "TRUE"))
    assert len(ballgym.load_people(made_up).responses) == 3


def test_a_faulty_copy_of_the_authors_files_is_refused(made_up):
    (made_up / SCENE_FILES[0]).write_text("{}")
    with pytest.raises(InputError, match="cannot be read as those of smith2017"):
        ballgym.load_people(made_up)


def test_a_copy_that_lacks_a_file_is_refused(made_up):
    (made_up / SCENE_FILES[0]).unlink()
    with pytest.raises(InputError, match=r"lacks .*regular_0\.json"):
        ballgym.load_people(made_up)


def test_the_published_files_of_2017_give_the_known_tables(smith2017_folder, server, cache):
    published = smith2017_folder / "published"
    if not published.is_dir():
        pytest.skip("needs the authors' own files, in smith2017/published")
    server.source = smith2017.SOURCE
    server.folder = published
    people = ballgym.load_people("smith2017")
    assert len(set(server.asked)) == 169
    for name in ("stimuli.csv", "responses.csv"):
        assert (cache / "smith2017" / name).read_bytes() == (smith2017_folder / name).read_bytes()
    pd.testing.assert_frame_equal(ballgym.load_people(published).trials, people.trials)


def test_the_published_files_of_2025_give_the_known_tables(cache_of_the_tests):
    published = cache_of_the_tests / "sosa2025/published"
    if not published.is_dir():
        pytest.skip("needs the authors' own files, in sosa2025/published")
    assert digest_of(as_csv(sosa2025.SOURCE.read(published))) == sosa2025.SOURCE.digest


def test_the_files_of_2013_pass_with_any_ids_and_keep_none(smith_vul_folder, server, cache):
    server.source = smith_vul2013.SOURCE
    server.folder = cache.with_name("published")
    shutil.copytree(smith_vul_folder, server.folder, copy_function=shutil.copyfile)
    rows = pd.read_csv(server.folder / smith_vul2013.RESPONSES, dtype=str)
    rows["SubjID"] = "WORKER" + rows["SubjID"].str[::-1]
    rows.to_csv(server.folder / smith_vul2013.RESPONSES, index=False)
    assert len(ballgym.load_people("smith-vul2013").responses) == 33_696
    assert not any(b"WORKER" in path.read_bytes() for path in cache.rglob("*.csv"))


def test_with_no_network_compare_gives_returns_and_says_why_no_more(cache, cli):
    options = "--data", "smith-vul2013", "--episodes", 100, "--max-simulations", 3
    result = cli.json("compare", *options)
    assert (result["env"]["task"], result["env"]["trials"]) == ("catch", "smith-vul2013")
    assert all(row["return"] > 0 and row["human"] is None for row in result["agents"])
    assert "Could not download smith-vul2013" in result["notes"][0]
    shown = cli("compare", "--task", "red-green", "--episodes", 100, "--max-simulations", 3)
    assert "no likeness to people. Could not download smith2017" in " ".join(shown.split())
    assert "git clone" in " ".join(cli.error("replicate", "smith-vul2013").split())


def test_only_peoples_data_need_the_download(monkeypatch, cli, tmp_path):
    monkeypatch.setattr(Source, "folder", lambda source: pytest.fail(f"asked for {source.name}"))
    task = ("--task", "red-green")
    stimuli = tmp_path / "stimuli.csv"
    GOALS_ON_THE_SIDES.to_csv(stimuli, index=False)
    gymnasium.make("ballgym/RedGreen-v0").reset(seed=0)
    cli("train", *task, "--steps", 1, "--out", tmp_path / "run")
    cli("watch", "sprt:1", *task, "--episodes", 1, "--scale", 0.3, "--out", tmp_path / "a.gif")
    cli("design", *task, "--n", 4, "--out", tmp_path / "design")
    cli("experiment", "--stimuli", stimuli, "--out", tmp_path / "site")
    assert ballgym.compare(episodes=100, max_simulations=3).rows[0].human  # As in `make demo`.
