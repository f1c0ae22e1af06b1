"""What comes back from an online study loads as it is, and each person counts once."""

import json
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ballgym import InputError, load_people
from lab_data import as_json_lines
from support import STRAIGHT_SHOT

SHOTS = pd.DataFrame({"stimulus": ["s0", "s1", "s2", "s3"]}).assign(
    **STRAIGHT_SHOT, hole_y=300, hole_size=90
)
SHOTS["start_x"] -= [0, 1, 2, 3]
# A second design has the same names for other stimuli.
SECOND_DESIGN = SHOTS.assign(start_y=320)
OTHER_SHOTS = SECOND_DESIGN.assign(stimulus=["t0", "t1", "t2", "t3"])
SURVEY = {"age": 30, "stimulus": "How old are you?", "response": "30"}
EARLIER = "2026-03-01T09:00:00Z"
LATER = "2026-03-03T09:00:00Z"


def sitting(name, who="ann", rt_ms=800, trials=4, version=2, shots=SHOTS, **fields):
    """Return made-up rows as the page saves them. They are finished if there are four."""
    rows = []
    for number, shot in enumerate(shots[:trials].to_dict("records"), start=1):
        row = {"participant": who, "trial": number, "phase": "test", "stimulus": shot["stimulus"]}
        row |= {"response": "in", "rt_ms": rt_ms, "sitting": name, "prolific_study": None}
        row |= {"task": "hole", "format_version": version, "stimulus_columns": json.dumps(shot)}
        if version > 1:
            row |= {"study": "one", "started_at": "2026-03-02T10:00:00Z", "consent_at": None}
            row |= {"finished": number == len(shots), "shown_again": False}
        rows.append(row | fields)
    return rows


def after_practice(rows):
    """Put a practice trial, such as all studies share, before the rows."""
    practice = {"trial": 0, "phase": "practice", "stimulus": "practice-1", "stimulus_columns": None}
    return [rows[0] | practice, *rows]


@pytest.fixture
def load(tmp_path):
    def load(*values, **options):
        (tmp_path / "results.txt").write_text(as_json_lines(values))
        return load_people(tmp_path / "results.txt", **options)

    return load


def total_times(people):
    """Return each person's total time, which tells which of their trials count."""
    return people.responses.groupby("participant")["rt_ms"].sum().to_dict()


# What JATOS exports


@pytest.mark.parametrize("name", ["results.zip", "results.jrzip", "unzipped"])
def test_a_results_archive_is_read_without_its_survey(name, tmp_path):
    components = {
        "study_result_1/comp-result_1": [SURVEY],
        "study_result_1/comp-result_2": sitting("a", "bo"),
        "study_result_10/comp-result_3": [sitting("10", rt_ms=500, version=1)],
        "study_result_9/comp-result_3": [sitting("9", rt_ms=700, version=1)],
    }
    with zipfile.ZipFile(tmp_path / "packed", "w") as archive:
        archive.writestr("metadata.json", json.dumps({"data": [{"studyId": 1}]}))
        for folder, values in components.items():
            archive.writestr(f"{folder}/data.txt", as_json_lines(values))
        archive.extractall(tmp_path / "unzipped")
    if name != "unzipped":
        (tmp_path / "packed").rename(tmp_path / name)

    people = load_people(tmp_path / name)
    assert total_times(people) == {"ann": 2800, "bo": 3200}
    assert "comp-result_1" in people.notes[0]


def test_a_damaged_archive_is_named(tmp_path):
    (tmp_path / "results.zip").write_bytes(b"PK\3\4 cut short")
    with pytest.raises(InputError, match=r"results\.zip cannot be unpacked"):
        load_people(tmp_path / "results.zip")


def test_a_survey_in_the_same_file_is_left_out(load):
    people = load(SURVEY, sitting("a"), SURVEY, *sitting("b", "bo"))
    assert total_times(people) == {"ann": 3200, "bo": 3200}
    assert people.left_out == {"not from the experiment": 2}
    assert people.notes == ()


@pytest.mark.parametrize("survey", ["age,hand\n30,left\n", '"stimulus","response"\n"Age?","30"\n'])
@pytest.mark.parametrize("layout", ["{survey}{trials}", "{trials}{survey}"])
def test_a_text_export_with_a_survey_that_is_not_json_asks_for_the_archive(
    survey, layout, tmp_path
):
    text = layout.format(survey=survey, trials=as_json_lines(sitting("a")))
    (tmp_path / "jatos_results.txt").write_text(text)
    with pytest.raises(InputError, match="JATOS Results Archive"):
        load_people(tmp_path / "jatos_results.txt")


# Which sittings count


def test_a_persons_second_sitting_is_left_out_and_named(load):
    people = load(sitting("later", rt_ms=500, started_at=LATER), sitting("first", "Ann"))
    assert list(total_times(people).values()) == [3200]
    assert people.describe_left_out() == "4 trials of repeated sittings"
    assert "(later)" in people.notes[0]


def test_a_sitting_after_an_unfinished_one_counts_with_a_note(load):
    people = load(sitting("left", rt_ms=600, trials=2, started_at=EARLIER), sitting("whole"))
    assert total_times(people) == {"ann": 3200}
    assert people.describe_left_out() == "2 trials of unfinished sittings"
    assert "may not have been new: 'ann (whole)'" in people.notes[1]


def test_an_unfinished_sitting_counts_only_when_asked_for(load, tmp_path, cli):
    assert total_times(load(sitting("a"), sitting("b", "bo", trials=3))) == {"ann": 3200}
    score = cli.json("score", "fixed:1", "--data", tmp_path, "--keep-unfinished")
    assert score["n_responses"] == 7


def test_data_with_only_unfinished_sittings_name_the_option(load):
    with pytest.raises(InputError, match=r"3 trials of unfinished sittings.*--keep-unfinished"):
        load(sitting("b", trials=3))


def test_where_does_not_make_a_sitting_unfinished(load):
    assert total_times(load(sitting("a"), where={"trial": "1,2"})) == {"ann": 1600}


def test_a_short_sitting_with_no_mark_counts_unless_the_person_came_back(load):
    people = load(
        sitting("a", "ann", version=1, trials=2),
        sitting("b", "bo", version=1, trials=2),
        sitting("c", "ann", rt_ms=500, version=1),
    )
    assert total_times(people) == {"ann": 2000, "bo": 1600}
    assert "are short, and their trials count all the same: 'bo (b)'" in people.notes[1]


@pytest.mark.parametrize(
    "name",
    [
        *("anonymous-1f", "{{%PROLIFIC_PID%}}", "${e://Field/ID}", "%caseNumber%"),
        *("\N{REPLACEMENT CHARACTER}seNumber%", "[ID]", "<id>", "undefined", "NULL"),
    ],
)
def test_sittings_under_nobodys_name_are_different_people(name, load):
    people = load(sitting("a", name), sitting("b", name, 500), sitting("c", "anonymous-2"))
    assert total_times(people) == {f"{name}-a": 3200, f"{name}-b": 2000, "anonymous-2": 3200}


ROWS = [*sitting("a"), *sitting("b", rt_ms=500, started_at=LATER), *sitting("c", "bo", trials=3)]


@settings(max_examples=15)
@given(st.permutations(ROWS), st.lists(st.sampled_from(ROWS), max_size=8))
def test_neither_the_order_of_rows_nor_their_repeats_matter(rows, repeats):
    assert total_times(load_people(pd.DataFrame(rows + repeats))) == {"ann": 3200}


# Telling studies apart


def test_a_person_counts_once_in_each_study(load):
    people = load(
        after_practice(sitting("a")),
        after_practice(sitting("b", rt_ms=1000, study="two", shots=OTHER_SHOTS)),
    )
    assert total_times(people) == {"ann": 4 * 800 + 4 * 1000}
    assert "1 of the people count more than once: 'ann (a)', 'ann (b)'" in people.notes[0]


@pytest.mark.parametrize("site", [{"study": "two"}, {"version": 1}], ids=["0.3.0", "0.2.0"])
def test_two_studies_that_share_only_the_names_of_their_stimuli_both_count(site, load):
    first = sitting("a", version=site.get("version", 2))
    people = load(first, sitting("b", rt_ms=1000, shots=SECOND_DESIGN, **site))
    start_y = people.stimuli.start_y[people.responses["stimulus_index"]]
    assert people.responses.groupby(start_y)["rt_ms"].sum().to_dict() == {300: 3200, 320: 4000}
    assert any("the same names to different stimuli" in note for note in people.notes)


def test_one_of_two_such_studies_keeps_its_names_when_it_is_chosen(load):
    second = sitting("b", study="two", shots=SECOND_DESIGN)
    people = load(sitting("a"), second, where={"study": "two"})
    assert sorted(people.stimuli.stimulus) == SHOTS["stimulus"].tolist()


def test_one_stimulus_file_cannot_stand_for_two_such_studies(load):
    with pytest.raises(InputError, match="different stimuli under the name 's0'"):
        load(sitting("a"), sitting("b", study="two", shots=SECOND_DESIGN), stimuli=SHOTS)


def test_a_later_study_comes_later_in_a_persons_sequence(load):
    second = sitting("b", rt_ms=1000, study="two", shots=OTHER_SHOTS, started_at=LATER)
    trials = load(second, sitting("a")).responses.sort_values("trial")
    assert trials["sitting"].tolist() == ["a"] * 4 + ["b"] * 4
    assert trials["trial"].tolist() == list(range(1, 9))


@pytest.mark.parametrize(
    "rebuilt",
    [
        {"shots": SHOTS},
        {"shots": SHOTS.assign(stimulus=list("abcd"), group="x", start_y=300.0001, radius=10)},
        {"shots": OTHER_SHOTS, "prolific_study": "X"},
    ],
    ids=["same stimuli", "renamed stimuli", "same Prolific study"],
)
def test_a_rebuilt_site_is_the_same_study(rebuilt, load):
    again = sitting("b", rt_ms=500, study="rebuilt", **rebuilt)
    assert total_times(load(sitting("a", prolific_study="X"), again)) == {"ann": 3200}


def test_someone_elses_sitting_can_show_that_two_sites_are_one_study(load):
    people = load(
        sitting("a"),
        sitting("b", rt_ms=500, study="rebuilt", shots=OTHER_SHOTS),
        sitting("c", "bo", rt_ms=500, study="rebuilt"),
    )
    assert total_times(people) == {"ann": 3200, "bo": 2000}


def test_two_lists_of_0_2_0_that_share_only_their_launches_are_one_study(load):
    other_holes = SHOTS.assign(stimulus=list("abcd"), hole_y=500)
    people = load(sitting("a", version=1), sitting("b", rt_ms=500, version=1, shots=other_holes))
    assert total_times(people) == {"ann": 3200}


def test_a_note_says_when_every_sitting_has_the_same_list(load):
    (note,) = load(sitting("a", list=0), sitting("b", "bo", list=0)).notes
    assert note.startswith("All 2 sittings of a study have list 0")
    assert load(sitting("a", list=0), sitting("b", "bo", list=1)).notes == ()


# Single trials


def spoilt_catch_trials():
    rows = sitting("a", task="catch", paddle_y=250, mouse_moved=True, response=None, rt_ms=None)
    rows[0]["shown_again"] = True
    rows[1]["mouse_moved"] = False
    return rows


def test_a_second_look_and_a_paddle_that_never_moved_are_left_out(load):
    left_out = load(spoilt_catch_trials()).left_out
    assert left_out == {"shown again after a reload": 1, "mouse never moved": 1}


def test_where_can_keep_those_trials(load):
    both = {"shown_again": "true,false", "mouse_moved": [True, False]}
    assert len(load(spoilt_catch_trials(), where=both).responses) == 4


def test_other_stimuli_than_those_shown_are_refused(load):
    with pytest.raises(InputError, match="'s0' has one hole_size in stimuli and another in the"):
        load(sitting("a"), stimuli=SHOTS.assign(hole_size=40))


def test_a_later_format_is_refused(load):
    with pytest.raises(InputError, match="upgrade ballgym"):
        load(sitting("a", version=3))
