"""Several files are read as one study, and each of their trials has its person."""

import json

import pytest

import ballgym
from ballgym import InputError, load_people
from lab_data import ANN, BO, CLEAN, STIMULI, as_csv, assert_same_as_clean, load_saved


@pytest.fixture
def folder(tmp_path):
    """A file for each person, in two formats, beside the stimuli and some other files."""
    (tmp_path / "ann.csv").write_text(as_csv(ANN.assign(note="x").iloc[:, ::-1], sep=";"))
    (tmp_path / "bo.json").write_text(BO.to_json(orient="records"))
    for name in ["ann.log", "._ann.csv", "README.txt"]:
        (tmp_path / name).write_text("no trials")
    ballgym.write_stimuli(STIMULI, tmp_path / "stimuli.csv")
    return tmp_path


def test_with_no_participant_column_each_file_is_a_person(folder):
    assert_same_as_clean(load_people(folder))


def test_files_patterns_and_folders_can_be_listed_and_may_overlap(folder):
    assert_same_as_clean(load_people([folder / "bo.json", f"{folder}/a*.csv", folder], STIMULI))


def test_an_error_names_the_file_among_many(folder):
    (folder / "cy.csv").write_text(as_csv(BO.assign(response=[1] * 9 + ["x"])))
    with pytest.raises(InputError, match=r"cy\.csv, row 11, column 'response'"):
        load_people(folder)


def test_a_file_that_lacks_a_column_of_the_others_is_refused(folder):
    (folder / "cy.csv").write_text(as_csv(BO.drop(columns="rt_ms")))
    with pytest.raises(InputError, match=r"cy\.csv lacks the column rt_ms"):
        load_people(folder)


def test_one_name_in_two_formats_is_refused(folder):
    (folder / "bo.csv").write_text(as_csv(BO))
    with pytest.raises(InputError, match="saved twice"):
        load_people(folder)


def test_files_of_one_name_are_named_by_their_folders(tmp_path):
    for name, trials in {"ann": ANN, "bo": BO}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "data.csv").write_text(as_csv(trials))
    assert_same_as_clean(load_people(tmp_path, STIMULI))


@pytest.mark.parametrize("contents", ["", "participant,age\nann,30", 'Hi\n"a, b, c'])
def test_a_file_that_holds_no_trials_is_skipped_with_a_note(contents, folder):
    (folder / "other.csv").write_text(contents)
    people = load_people(folder)
    assert_same_as_clean(people)
    assert "other.csv" in people.notes[0]


def test_a_file_that_merges_the_others_adds_no_trials(tmp_path):
    (tmp_path / "day2").mkdir()
    (tmp_path / "ann.csv").write_text(as_csv(CLEAN[:10]))
    (tmp_path / "day2" / "bo.csv").write_text(as_csv(CLEAN[10:]))
    (tmp_path / "merged.csv").write_text(as_csv(CLEAN[::-1], sep=";"))
    people = load_people(tmp_path, STIMULI)
    assert_same_as_clean(people)
    assert people.left_out == {"saved twice": 20}


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (as_csv(ANN) + as_csv(BO), "several files joined"),
        (as_csv().replace("participant", "subj_idx"), "participant=subj_idx"),
        (
            json.dumps({"ann": ANN.to_dict("records"), "bo": BO.to_dict("records")}),
            "participant=json_list",
        ),
    ],
    ids=["joined", "another header", "keys of JSON"],
)
def test_several_people_are_never_taken_for_one(contents, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_saved(tmp_path, contents)


def test_a_trial_with_no_participant_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"row 22, column 'participant'.*names nobody"):
        load_saved(tmp_path, as_csv() + ",hit,1,700\n")
