"""Output is claimed first, appears whole or not at all, and replaces nothing unasked."""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ballgym.errors import InputError
from ballgym.output import claim, claim_file
from support import contents, fill

NAMES = ["main", "b", "c"]


def write(folder, names, text, overwrite=False):
    with claim(folder, NAMES, overwrite=overwrite) as output:
        fill(output.draft, names, text)


@settings(max_examples=60)
@given(
    old=st.sets(st.sampled_from(NAMES)),
    new=st.sets(st.sampled_from(NAMES), min_size=1),
    overwrite=st.booleans(),
    failing_move=st.integers(0, 8),
)
def test_a_folder_holds_the_old_output_or_the_new_whichever_move_fails(
    old, new, overwrite, failing_move
):
    moves = itertools.count()
    replace = Path.replace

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


def test_a_folder_is_never_replaced_by_a_file(tmp_path):
    (tmp_path / "b").mkdir()
    with pytest.raises(InputError, match="b already exists"):
        write(tmp_path, ["b"], "new", overwrite=True)


def test_a_folder_that_cannot_be_made_is_refused(tmp_path):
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


def test_each_checkpoint_appears_at_once(tmp_path):
    with claim(tmp_path, NAMES) as output:
        for text in ("first", "second"):
            fill(output.draft, ["main", "b"], text)
            output.checkpoint()
            assert (tmp_path / "main").read_text() == text


def test_an_earlier_output_stays_until_the_work_that_replaces_it_ends(tmp_path):
    write(tmp_path, ["main", "b"], "old")
    with claim(tmp_path, NAMES, overwrite=True) as output:
        fill(output.draft, ["main", "b"], "new")
        output.checkpoint()
        assert (tmp_path / "main").read_text() == "old"
    assert contents(tmp_path) == {"main": "new", "b": "new"}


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


@pytest.fixture
def publisher(tmp_path):
    """Another process, stopped halfway through replacing an old output in `tmp_path`."""
    write(tmp_path, NAMES, "old")
    command = [sys.executable, "-c", HANGS_WHILE_PUBLISHING, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


def test_another_process_blocks_the_files_that_it_claimed_and_no_others(publisher, tmp_path):
    with pytest.raises(InputError, match="Another command"), claim_file(tmp_path / "c"):
        pass
    with claim_file(tmp_path / "unrelated") as draft:
        draft.write_text("new")
    assert (tmp_path / "unrelated").read_text() == "new"


def test_a_process_that_is_killed_while_publishing_loses_nothing(publisher, tmp_path):
    publisher.kill()
    publisher.wait()
    with pytest.raises(InputError, match="already exists"):
        write(tmp_path, NAMES, "newer")
    assert contents(tmp_path) == dict.fromkeys(NAMES, "old")
