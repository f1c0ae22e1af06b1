"""A file or a folder appears whole, or not at all."""

import pytest

from ballgym.atomic import write_atomically


def test_a_file_is_replaced_only_when_its_draft_is_finished(tmp_path):
    target = tmp_path / "record.json"
    target.write_text("old")
    with write_atomically(target) as draft:
        draft.write_text("new")
        assert target.read_text() == "old"
    assert target.read_text() == "new"
    assert list(tmp_path.iterdir()) == [target]


def test_a_folder_appears_with_all_its_files(tmp_path):
    target = tmp_path / "cache" / "data"
    with write_atomically(target) as draft:
        draft.mkdir()
        (draft / "a.csv").write_text("a")
        assert not target.exists()
    assert (target / "a.csv").read_text() == "a"


def test_a_failed_draft_leaves_nothing_behind(tmp_path):
    def fail_halfway():
        with write_atomically(tmp_path / "record.json") as draft:
            draft.write_text("half")
            raise RuntimeError

    with pytest.raises(RuntimeError):
        fail_halfway()
    assert list(tmp_path.iterdir()) == []
