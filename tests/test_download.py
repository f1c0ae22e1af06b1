"""Downloads, from a server on the loopback, and what works without them."""

import json
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gymnasium
import pandas as pd
import pytest

import ballgym
from ballgym import InputError
from ballgym.papers import datasets, smith2017, smith_vul2013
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


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.removeprefix(f"/{self.server.source.place}/")
        self.server.asked.append(name)
        if not (path := self.server.folder / name).is_file():
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", path.stat().st_size)
        self.end_headers()
        return self.wfile.write(path.read_bytes()[: self.server.hangs_up_after])

    def log_message(self, *_):
        pass


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BALLGYM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(cache, monkeypatch):
    """Serves its `folder` at the place of its `source`."""
    monkeypatch.setattr(ThreadingHTTPServer, "request_queue_size", 64)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.hangs_up_after = [], None
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("BALLGYM_MIRROR", f"http://127.0.0.1:{running.server_port}")
        yield running
        running.shutdown()


@pytest.fixture
def made_up(server, tmp_path, monkeypatch):
    """A few made-up rows in the layout of Smith et al., which the server has in their place."""
    files = {smith2017.TRIALS: MADE_UP_ROWS, smith2017.SCENE.format("regular_0"): json.dumps(SCENE)}
    server.folder = folder = tmp_path / "published"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text)
    source = replace(smith2017.SOURCE, files=tuple(files))
    server.source = replace(source, digest=digest_of(as_csv(source.read(folder))))
    monkeypatch.setattr(datasets, "SOURCES", [*datasets.SOURCES[:3], server.source])
    return folder


def test_a_download_becomes_tables_with_no_ids_and_is_made_once(made_up, server, cache):
    people = ballgym.load_people("smith2017")
    assert sorted(path.relative_to(cache).as_posix() for path in cache.rglob("*")) == [
        "smith2017",
        "smith2017/responses.csv",
        "smith2017/stimuli.csv",
    ]
    assert (cache / "smith2017/responses.csv").read_text().splitlines()[1:] == [
        "e1p001,2,regular_0_reverse,red,407",
        "e1p002,1,regular_0_still,timeout,",
        "e1p001,3,regular_0_still,green,1001",
        "e1p002,2,regular_0_forward,green,512",
    ]
    assert people.stimuli.heading_deg.tolist() == [0, 180, 0]
    assert people.stimuli.moves.tolist() == [True, True, False]
    for again in map(ballgym.load_people, ("smith2017", made_up)):
        assert (again.fingerprint, again.deadline_s) == (people.fingerprint, 2.5)
    assert sorted(server.asked) == sorted(server.source.files)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "answered 404 for ContainmentData"),
        ("", "cut short"),
        (MADE_UP_ROWS[:-30], "cut short"),
        ("".join(MADE_UP_ROWS.splitlines(keepends=True)[:-1]), "cut short"),
        (MADE_UP_ROWS.replace("0.407", "0.408"), "not what was published"),
    ],
    ids=["missing", "empty", "cut in a row", "cut after a row", "changed"],
)
def test_a_bad_download_is_refused_and_the_next_is_tried_anew(made_up, cache, text, message):
    (file := made_up / smith2017.TRIALS).unlink()
    if text is not None:
        file.write_text(text)
    with pytest.raises(InputError, match=message):
        ballgym.load_people("smith2017")
    assert not list(cache.rglob("*"))
    file.write_text(MADE_UP_ROWS.replace("WORKER", "OTHER"))
    assert len(ballgym.load_people("smith2017").responses) == 3


def test_a_connection_that_breaks_leaves_nothing(made_up, server, cache, cli):
    server.hangs_up_after = 50
    assert "the connection failed" in cli.error("simulate", "smith2017")
    assert not list(cache.rglob("*"))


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
    (scene := made_up / smith2017.SCENE.format("regular_0")).write_text("{}")
    with pytest.raises(InputError, match="cannot be read as those of smith2017"):
        ballgym.load_people(made_up)
    scene.unlink()
    with pytest.raises(InputError, match=r"lacks .*regular_0\.json"):
        ballgym.load_people(made_up)


def test_the_published_files_of_2017_give_the_known_tables(smith2017_folder, server, cache):
    if not (published := smith2017_folder / "published").is_dir():
        pytest.skip("needs the authors' own files, in smith2017/published")
    server.source, server.folder = smith2017.SOURCE, published
    people = ballgym.load_people("smith2017")
    assert len(set(server.asked)) == 169
    for name in ("stimuli.csv", "responses.csv"):
        assert (cache / "smith2017" / name).read_bytes() == (smith2017_folder / name).read_bytes()
    pd.testing.assert_frame_equal(ballgym.load_people(published).trials, people.trials)


def test_the_files_of_2013_pass_with_any_ids_and_keep_none(smith_vul_folder, server, cache):
    server.source, server.folder = smith_vul2013.SOURCE, cache.with_name("published")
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
    assert "pass --data FOLDER" in cli.error("replicate", "smith-vul2013")


def test_only_peoples_data_need_the_download(monkeypatch, cli, tmp_path):
    monkeypatch.setattr(Source, "folder", lambda source: pytest.fail(f"asked for {source.name}"))
    task, stimuli = ("--task", "red-green"), tmp_path / "stimuli.csv"
    GOALS_ON_THE_SIDES.to_csv(stimuli, index=False)
    gymnasium.make("ballgym/RedGreen-v0").reset(seed=0)
    cli("train", *task, "--steps", 1, "--out", tmp_path / "run")
    cli("watch", "sprt:1", *task, "--episodes", 1, "--scale", 0.3, "--out", tmp_path / "a.gif")
    cli("design", *task, "--n", 4, "--out", tmp_path / "design")
    cli("experiment", "--stimuli", stimuli, "--out", tmp_path / "site")
    assert ballgym.compare(episodes=100, max_simulations=3).rows[0].human  # As in `make demo`.
