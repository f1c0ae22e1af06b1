"""Stimulus files are read without guessing, and are written back without loss."""

import gymnasium
import pandas as pd
import pytest

from ballgym import InputError, read_stimuli, write_stimuli
from lab_data import DESIGN

OWN_COLUMNS = {
    "code": ["007", "010"],
    "offset": ["-1.50", ""],
    "My Note": ["a, b", "two  spaces"],
    "Goal": ["left", "right"],  # The drop task has a column of this name.
}
LOOKALIKES = {
    "speed": "velocity ballVel vx px_per_s sped Speed(px/s)",
    "height": "screen_height screenHeight box_h hieght",
    "width": "canvas_width W resolution",
    "visible_s": "occlusion_s occluder_onset visible_ms viewing_time time_visible duration",
    "radius": "ball_size diameter r",
    "paddle_size": "paddle_length paddle",
}


@pytest.fixture
def path(tmp_path):
    """A stimulus file with columns of the lab's own."""
    DESIGN.assign(**OWN_COLUMNS).to_csv(tmp_path / "stimuli.csv", index=False)
    return tmp_path / "stimuli.csv"


def saved_cells(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False).to_dict("list")


def test_writing_stimuli_back_keeps_the_files_own_columns_cell_for_cell(path):
    write_stimuli(read_stimuli(path), path)
    assert OWN_COLUMNS.items() <= saved_cells(path).items()


def test_the_files_own_cells_follow_their_stimuli_through_changes(path):
    write_stimuli(read_stimuli(path).take([1]).assign(speed=500), path)
    assert saved_cells(path)["code"] == ["010"]
    assert read_stimuli(path).speed.tolist() == [500]


@pytest.mark.parametrize("headers", [["", ""], ["note", "note", "note"], ["a", "a", "a.1"]])
def test_columns_with_blank_or_repeated_headers_are_written_back_as_pandas_reads_them(
    path, headers
):
    own = pd.DataFrame({place: [f"x{place}", "007"] for place in range(len(headers))})
    pd.concat([own.set_axis(headers, axis=1), DESIGN], axis=1).to_csv(path, index=False)
    before = list(saved_cells(path).items())[: len(headers)]
    write_stimuli(read_stimuli(path), path)
    assert dict(before).items() <= saved_cells(path).items()


def test_trailing_commas_make_no_columns(path):
    path.write_text(DESIGN.to_csv(index=False, lineterminator=",,\n"))
    assert read_stimuli(path).extras == {}


def test_a_tsv_file_is_written_with_tabs(path):
    tsv = path.with_suffix(".tsv")
    write_stimuli(read_stimuli(path), tsv)
    assert "start_x" in pd.read_csv(tsv, sep="\t")


def test_a_second_rewriting_changes_nothing(path):
    write_stimuli(read_stimuli(path), path)
    once = path.read_bytes()
    write_stimuli(read_stimuli(path), path)
    assert path.read_bytes() == once


def test_decimal_commas_in_the_files_own_columns_become_points(path):
    DESIGN.assign(dose=[0.5, 2.0]).to_csv(path, sep=";", decimal=",", index=False)
    write_stimuli(read_stimuli(path), path)
    assert saved_cells(path)["dose"] == ["0.5", "2"]


def test_a_workbook_is_never_replaced_by_csv(tmp_path):
    DESIGN.to_excel(tmp_path / "stimuli.xlsx", index=False)
    with pytest.raises(InputError, match=r"ends in \.csv"):
        write_stimuli(read_stimuli(tmp_path / "stimuli.xlsx"), tmp_path / "stimuli.xlsx")
    assert len(read_stimuli(tmp_path / "stimuli.xlsx")) == 2


@pytest.mark.parametrize(
    "columns",
    [DESIGN.to_dict("list"), DESIGN.to_dict(), DESIGN.to_dict("list") | {"hole_size": 100}],
    ids=["lists", "dicts", "one value for all"],
)
def test_a_dict_of_columns_serves_as_an_envs_trials(columns):
    env = gymnasium.make("ballgym/Hole-v0", trials=columns)
    assert env.unwrapped.settings.trials.hole_y.tolist() == [300, 520]


@pytest.mark.parametrize(
    ("trials", "cause"),
    [
        ({"hole_size": 100}, "no 'stimulus' among its keys .'hole_size'"),
        ({"easy": DESIGN, "hard": DESIGN}, "no 'stimulus' among its keys"),
        ({}, "no 'stimulus' among its keys"),
        (DESIGN.iloc[0].to_dict(), "not lists of one length"),
        (DESIGN.iloc[0], "not lists of one length"),
        (DESIGN.to_dict("list") | {"hole_y": [300]}, "not lists of one length"),
    ],
    ids=["options", "tables", "empty", "one stimulus", "a Series", "ragged"],
)
def test_any_other_dict_is_told_what_a_dict_must_hold(trials, cause):
    with pytest.raises(InputError, match=f"A dict of stimuli holds the columns.*{cause}"):
        gymnasium.make("ballgym/Hole-v0", trials=trials)


@pytest.mark.parametrize("column", LOOKALIKES)
def test_a_default_never_stands_in_for_a_labs_own_word(column):
    for header in LOOKALIKES[column].split():
        with pytest.raises(InputError, match=f"looks like {column},"):
            read_stimuli(DESIGN.assign(**{header: 300}))


def test_unrelated_columns_are_no_lookalikes():
    headers = "group seed weight n_bounces feedback_duration line_width catch_trial condition "
    headers += "difficulty true_y margin block presentation_order paddle_y speed_rating scene"
    others = dict.fromkeys(headers.split(), 3) | {"occluder": "grey", "velocity": 9}
    assert read_stimuli(DESIGN.assign(**others, speed=300)).speed.tolist() == [300, 300]


@pytest.mark.parametrize("name", ["", "scene.ptr"], ids=["folder", "file"])
def test_a_pickled_scene_is_to_be_saved_as_json(name, tmp_path):
    (tmp_path / "scene.ptr").write_bytes(b"\x80\x02")
    with pytest.raises(InputError, match=r"scene\.ptr is a pickle.*as JSON"):
        read_stimuli(tmp_path / name)
