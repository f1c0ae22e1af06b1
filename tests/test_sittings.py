"""What comes back from an online study loads as it is, and each person counts once."""

import json
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ballgym import InputError, load_people
from support import STRAIGHT_SHOT

SHOTS = [{"stimulus": f"s{n}", **STRAIGHT_SHOT, "hole_y": 300, "hole_size": 90} for n in range(4)]
SURVEY = {"age": 30, "stimulus": "How old are you?", "response": "30"}


def sitting(name, who="ann", rt_ms=800, trials=4, version=2, **fields):
    """Made-up rows as the page saves them. It is finished if it has all four trials."""
    rows = []
    for number, shot in enumerate(SHOTS[:trials], start=1):
        row = {"participant": who, "trial": number, "phase": "test", "stimulus": shot["stimulus"]}
        row |= {"response": "in", "rt_ms": rt_ms, "sitting": name, "prolific_study": None}
        row |= {"task": "hole", "format_version": version, "stimulus_columns": json.dumps(shot)}
        if version > 1:
            row |= {"study": "one", "started_at": "2026-03-02T10:00:00Z", "consent_at": None}
            row |= {"finished": number == len(SHOTS), "shown_again": False}
        rows.append(row | fields)
    return rows


def renamed(rows, prefix="other-"):
    """The rows on other stimuli, after a practice trial such as all studies share."""
    practice = {"trial": 0, "phase": "practice", "stimulus": "practice-1", "stimulus_columns": None}
    shots = [shot | {"stimulus": prefix + shot["stimulus"]} for shot in SHOTS]
    own = [{"stimulus": x["stimulus"], "stimulus_columns": json.dumps(x)} for x in shots]
    return [rows[0] | practice, *map(dict.__or__, rows, own)]


def lines(values):
    return "".join(f"{json.dumps(value)}\n" for value in values)


@pytest.fixture
def load(tmp_path):
    def load(*values, **options):
        (tmp_path / "results.txt").write_text(lines(values))
        return load_people(tmp_path / "results.txt", **options)

    return load


def times(people):
    """Each person's total time, which tells both how many trials count and whose they are."""
    return people.responses.groupby("participant")["rt_ms"].sum().to_dict()


@pytest.mark.parametrize("name", ["results.zip", "results.jrzip", "unzipped"])
def test_a_results_archive_is_read_without_its_survey(name, tmp_path):
    with zipfile.ZipFile(tmp_path / "packed", "w") as archive:
        archive.writestr("metadata.json", json.dumps({"data": [{"studyId": 1}]}))
        archive.writestr("study_result_1/comp-result_1/data.txt", lines([SURVEY]))
        archive.writestr("study_result_1/comp-result_2/data.txt", lines(sitting("a", "bo")))
        for number, rt_ms in [(10, 500), (9, 700)]:
            rows = sitting(str(number), rt_ms=rt_ms, version=1)
            archive.writestr(f"study_result_{number}/comp-result_3/data.txt", lines([rows]))
    with zipfile.ZipFile(tmp_path / "packed") as archive:
        archive.extractall(tmp_path / "unzipped")
    if name != "unzipped":
        (tmp_path / "packed").rename(tmp_path / name)
    people = load_people(tmp_path / name)
    assert times(people) == {"ann": 2800, "bo": 3200}
    assert "comp-result_1" in people.notes[0]


def test_a_damaged_archive_is_named(tmp_path):
    (tmp_path / "results.zip").write_bytes(b"PK\3\4 cut short")
    with pytest.raises(InputError, match=r"results\.zip cannot be unpacked"):
        load_people(tmp_path / "results.zip")


def test_a_survey_in_the_same_file_is_left_out(load):
    people = load(SURVEY, sitting("a"), SURVEY, *sitting("b", "bo"))
    assert times(people) == {"ann": 3200, "bo": 3200}
    assert (people.left_out, people.notes) == ({"not from the experiment": 2}, ())


def test_the_first_finished_sitting_of_each_study_counts(load):
    people = load(
        sitting("later", rt_ms=500, started_at="2026-03-03T09:00:00Z"),
        sitting("left", rt_ms=600, trials=2, started_at="2026-03-01T09:00:00Z"),
        renamed(sitting("first", "Ann"), ""),
        renamed(sitting("elsewhere", rt_ms=1000, study="two")),
    )
    assert times(people) == {"ann": 4 * 800 + 4 * 1000}
    assert people.left_out == {
        "unfinished sitting": 2,
        "repeated sitting": 4,
        "practice or control": 2,
    }
    left, later, primed, several = people.notes
    assert ("ann (left)" in left, "ann (later)" in later) == (True, True)
    assert ("follow an unfinished" in primed, "ann (first)" in primed) == (True, True)
    assert "1 of the people count more than once: 'ann (first)', 'ann (elsewhere)'" in several


def test_a_rebuilt_site_is_the_same_study_by_its_stimuli_or_its_prolific_study(load):
    first, again = sitting("a", prolific_study="X"), {"rt_ms": 500, "study": "rebuilt"}
    assert times(load(first, sitting("b", **again))) == {"ann": 3200}
    assert times(load(first, renamed(sitting("b", prolific_study="X", **again)))) == {"ann": 3200}
    # Her second list has other stimuli than her first, but someone else's shows the link.
    people = load(first, renamed(sitting("b", **again)), sitting("c", "bo", **again))
    assert times(people) == {"ann": 3200, "bo": 2000}
    assert len(people.notes) == 1


@pytest.mark.parametrize("name", ["anonymous-1f", "{{%PROLIFIC_PID%}}", "${e://Field/ID}"])
def test_sittings_under_nobodys_name_are_different_people(name, load):
    people = load(sitting("a", name), sitting("b", name, 500), sitting("c", "anonymous-2"))
    assert times(people) == {f"{name}-a": 3200, f"{name}-b": 2000, "anonymous-2": 3200}


def test_an_unfinished_sitting_counts_only_when_asked_for(load, tmp_path, cli):
    assert times(load(sitting("a"), sitting("b", "bo", trials=3))) == {"ann": 3200}
    score = cli.json("score", "fixed:1", "--data", tmp_path, "--keep-unfinished")
    assert score["n_responses"] == 7
    with pytest.raises(InputError, match=r"3 unfinished sitting.*--keep-unfinished"):
        load(sitting("b", trials=3))


def test_where_does_not_make_a_sitting_unfinished(load):
    people = load(sitting("a", dropped_frames=0), where={"trial": "1,2", "dropped_frames": "0,1"})
    assert times(people) == {"ann": 1600}
    assert times(load(sitting("a", lost_focus=0), where={"lost_focus!=": 1})) == {"ann": 3200}
    with pytest.raises(InputError, match="no row has '1'"):
        load(sitting("a", dropped_frames=0), where={"dropped_frames": "1,2"})


def test_a_short_sitting_with_no_mark_counts_unless_the_person_came_back(load):
    old = [sitting(name, who, version=1, trials=2) for name, who in [("a", "ann"), ("b", "bo")]]
    people = load(*old, sitting("c", rt_ms=500, version=1))
    assert times(people) == {"ann": 2000, "bo": 1600}
    assert "are short" in people.notes[1]
    assert "bo (b)" in people.notes[1]


def test_a_second_look_and_a_paddle_that_never_moved_are_left_out(load):
    rows = sitting("a", task="catch", paddle_y=250, mouse_moved=True, response=None, rt_ms=None)
    rows[0]["shown_again"], rows[1]["mouse_moved"] = True, False
    assert load(rows).left_out == {"shown again after a reload": 1, "mouse never moved": 1}
    both = {"shown_again": "true,false", "mouse_moved": [True, False]}
    assert len(load(rows, where=both).responses) == 4


def test_other_stimuli_than_those_shown_and_a_later_format_are_refused(load):
    with pytest.raises(
        InputError, match="'s0' has one hole_size in stimuli and another in the sit"
    ):
        load(sitting("a"), stimuli=pd.DataFrame(SHOTS).assign(hole_size=40))
    with pytest.raises(InputError, match="upgrade ballgym"):
        load(sitting("a", version=3))


ROWS = [
    *sitting("a"),
    *sitting("b", rt_ms=500, started_at="2026-03-04T10:00:00Z"),
    *sitting("c", "bo", trials=3),
]


@settings(max_examples=15, deadline=None)
@given(st.permutations(ROWS), st.lists(st.sampled_from(ROWS), max_size=8))
def test_neither_the_order_of_rows_nor_their_repeats_matter(rows, repeats):
    assert times(load_people(pd.DataFrame(rows + repeats))) == {"ann": 3200}
