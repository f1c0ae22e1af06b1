"""Files in the shapes that experiment software writes give the right trials, or name the cause."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ballgym
from ballgym import InputError, load_people
from ballgym.data.far_out import far_out_times
from support import STRAIGHT_SHOT

DESIGN = pd.DataFrame(
    {"stimulus": ["hit", "wide"], **STRAIGHT_SHOT, "hole_y": [300, 520], "hole_size": 100}
)
STIMULI = ballgym.read_stimuli(DESIGN)
CLEAN = pd.DataFrame(
    {
        "participant": np.repeat(["ann", "bo"], 10),
        "stimulus": ["hit", "wide"] * 10,
        "response": [1, 0] * 9 + [0, 1],
        "rt_ms": np.arange(20) * 37 + 600,
    }
)
EXPECTED = load_people(CLEAN, STIMULI)
RECORDS = CLEAN.to_dict("records")
OWN = {name: rows.drop(columns="participant") for name, rows in CLEAN.groupby("participant")}
OWN_RECORDS = {name: rows.to_dict("records") for name, rows in OWN.items()}


def text(frame=CLEAN, **options):
    return frame.to_csv(index=False, **options)


def lines(values):
    return "\n".join(map(json.dumps, values))


def as_r_writes(separator):
    named = CLEAN.set_axis([str(n + 1) for n in range(20)])
    return named.to_csv(sep=separator, index_label=False, quoting=2)


@pytest.fixture
def load(tmp_path):
    def load(contents, **options):
        (tmp_path / "lab.txt").write_text(contents, "utf-8")
        return load_people(tmp_path / "lab.txt", STIMULI, **options)

    return load


def assert_same(people):
    pd.testing.assert_frame_equal(people.responses.iloc[:, :5], EXPECTED.responses)
    assert people.fingerprint == EXPECTED.fingerprint


SHAPES = {
    "records": json.dumps(RECORDS, indent=1),
    "JSON lines": lines(RECORDS),
    "an array a line": lines([RECORDS[:10], RECORDS[10:]]),
    "wrapped": json.dumps({"version": 2, "data": {"trials": RECORDS}}),
    "a person's trials inside": lines(
        {"participant": name, "trials": rows} for name, rows in OWN_RECORDS.items()
    ),
    "with a mouse track": json.dumps([each | {"mouse": [{"x": 1}]} for each in RECORDS]),
    "JSON lists of one": lines(each | {"rt_ms": [each["rt_ms"]]} for each in RECORDS),
    "JSON rows": json.dumps([list(CLEAN), *CLEAN.to_numpy().tolist()]),
    "JSON columns for each person": lines(
        rows.to_dict("list") | {"participant": name} for name, rows in OWN.items()
    ),
    "a header as a comment": "# " + text(sep=" "),
    "JSON columns": json.dumps(CLEAN.to_dict("list")),
    **{
        f"pandas {way}": CLEAN.to_json(orient=way) for way in ["columns", "index", "split", "table"]
    },
    **{f"R with {mark!r}": as_r_writes(mark) for mark in " \t,;"},
    "R, joined": as_r_writes(" ") + as_r_writes(" ").splitlines()[0],
    "aligned with spaces": CLEAN.to_string(index=False),
    "exponents": text(CLEAN.astype({"response": float, "rt_ms": float}), float_format="%.7e"),
    "lists of one": text(CLEAN.assign(response=[f"['{n}']" for n in CLEAN["response"]])),
    "nested lists": text(CLEAN.assign(rt_ms=[f"[[{n}]]" for n in CLEAN["rt_ms"]])),
    "signed times": text(CLEAN.assign(rt_ms=CLEAN["rt_ms"] * (2 * CLEAN["response"] - 1))),
    "a trial that is no number": text(CLEAN.assign(trial="main")),
    "blocks": text(CLEAN.assign(block=["one", "two"] * 10)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_reads_like_the_clean_file(shape, load):
    assert_same(load(SHAPES[shape]))


def test_a_file_is_a_person_in_a_folder_a_pattern_or_a_list(tmp_path):
    (tmp_path / "ann.csv").write_text(text(OWN["ann"].assign(note="x").iloc[:, ::-1], sep=";"))
    (tmp_path / "bo.json").write_text(json.dumps(OWN_RECORDS["bo"]))
    for other in ["ann.log", "._ann.csv", "README.txt"]:
        (tmp_path / other).write_text("no trials")
    ballgym.write_stimuli(STIMULI, tmp_path / "stimuli.csv")
    assert_same(load_people(tmp_path))
    assert_same(load_people([tmp_path / "bo.json", f"{tmp_path}/a*.csv", tmp_path], STIMULI))

    (tmp_path / "cy.csv").write_text(text(OWN["bo"].assign(response=[1] * 9 + ["x"])))
    with pytest.raises(InputError, match=r"cy\.csv, row 11, column 'response'"):
        load_people(tmp_path)
    (tmp_path / "cy.csv").write_text(text(OWN["bo"].drop(columns="rt_ms")))
    with pytest.raises(InputError, match=r"cy\.csv lacks the column rt_ms"):
        load_people(tmp_path)
    (tmp_path / "cy.json").write_text("[]")
    with pytest.raises(InputError, match="saved twice"):
        load_people(tmp_path)


def test_files_of_one_name_are_named_by_their_folders(tmp_path):
    for name, rows in OWN.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "data.csv").write_text(text(rows))
    assert_same(load_people(tmp_path, STIMULI))


def test_subfolders_are_read_and_other_files_are_skipped_with_a_note(tmp_path):
    (tmp_path / "day2").mkdir()
    (tmp_path / "ann.csv").write_text(text(CLEAN[:10]))
    (tmp_path / "day2" / "bo.csv").write_text(text(CLEAN[10:]))
    others = {"a.csv": "", "ages.csv": "participant,age\nann,30", "about.txt": 'Hi\n"a, b, c'}
    for name, contents in others.items():
        (tmp_path / name).write_text(contents)
    people = load_people(tmp_path, STIMULI)
    assert_same(people)
    assert all(name in people.notes[0] for name in others)

    (tmp_path / "merged.csv").write_text(text(CLEAN[::-1], sep=";"))
    people = load_people(tmp_path, STIMULI)
    assert_same(people)
    assert people.left_out == {"saved twice": 20}


def test_where_chooses_rows_before_any_cell_is_judged(tmp_path, cli):
    others = CLEAN.assign(stimulus="+", rt_ms="1,5", Screen=["fixation", "ball"] * 10, attempt=2)
    whole = pd.concat([CLEAN.assign(Screen=["ball", "Ball 2"] * 10, attempt=1.0), others])
    people = load_people(whole, STIMULI, where={"screen": ["ball", "ball 2"], "attempt": 1})
    assert_same(people)
    assert people.left_out == {"not chosen by --where": 20}

    for name, rows in whole.groupby("participant"):
        rows.to_csv(tmp_path / f"{name}.csv")
    ballgym.write_stimuli(STIMULI, tmp_path / "s.csv")
    score = cli.json(
        *("score", "fixed:1", "--data", tmp_path / "ann.csv", "--data", tmp_path / "bo.csv"),
        *("--stimuli", tmp_path / "s.csv"),
        *("--where", "Screen=ball,Ball 2", "--where", "attempt=1", "--keep-far-out"),
    )
    assert score["n_responses"] == 20


def with_practice(column, practice, main):
    return text(pd.concat([CLEAN[:4].assign(**{column: practice}), CLEAN.assign(**{column: main})]))


@pytest.mark.parametrize(
    ("column", "practice", "main"),
    [("phase", 1, 2), ("Running", "PracList", "TestList"), ("practice", "yes", "no")],
)
def test_a_labs_own_practice_is_never_scored_unasked(column, practice, main, load):
    contents = with_practice(column, practice, main)
    with pytest.raises(InputError, match=f"'{practice}', '{main}'.*--where \"{column}={main}\""):
        load(contents)
    assert_same(load(contents, where={column: main}))


def test_where_can_ask_for_the_practice(load):
    contents = with_practice("phase", "practice", "test")
    assert_same(load(contents))
    assert len(load(contents, where={"phase": "practice"}).responses) == 4


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        (text().strip() + text(), {}, "row 21 runs on into a header"),
        (text(CLEAN.assign(note="")).strip() + text(), {}, "row 21 runs on into a header"),
        (text(OWN["ann"]) + text(OWN["bo"]), {}, "several files joined"),
        (text().replace("participant", "subj_idx"), {}, "participant=subj_idx"),
        (json.dumps(OWN_RECORDS), {}, "participant=json_list"),
        (json.dumps(RECORDS)[:-9], {}, "not valid JSON"),
        (text(sep=" ").replace(" 1 600", " 600"), {}, "row 2 has 3 cells under 4"),
        (text(CLEAN.assign(rt_ms=CLEAN["rt_ms"] * ([1, 1, -1, -1] * 5))), {}, "signed RT"),
        (text(CLEAN.assign(response="[1, 0]")), {}, "unknown response"),
        (text(), {"where": {"participant": "ann,bob"}}, "no row has 'bob'.*'ann', 'bo'"),
        (text(), {"where": {"colour": "red"}}, "no column 'colour'"),
        (text(CLEAN.assign(n="x")), {"columns": {"trial": "n"}}, "not a trial's number"),
        ('p1,0,"{""stimulus"": ""hit"", ""response"": 1}"\n' * 2, {}, "has no header"),
        (text(CLEAN.assign(deadline_ms=1.5)), {}, "implausible in milli.*deadline_s=deadline_ms"),
        (text(CLEAN.assign(deadline_s=1500)), {}, "implausible in seconds"),
        (text(CLEAN.assign(deadline_ms=700)), {}, "row 7, .*the answer came long after"),
        (text(CLEAN.assign(deadline_ms="short")), {}, "is not a deadline"),
        (text(CLEAN.assign(deadline=2)) + "bo,hit,timeout,,2", {}, "deadline_s=deadline"),
    ],
    ids=range(18),
)
def test_what_could_be_misread_is_refused(contents, options, message, load):
    with pytest.raises(InputError, match=message):
        load(contents, **options)


def test_a_mapped_column_wins_and_the_others_stay_with_their_trials(load):
    theirs = CLEAN.rename(columns={"rt_ms": "key.rt", "response": "Response"}).assign(
        key_rt=1, response="x", Trial=range(20), tag=[f"1_{n}" for n in CLEAN["rt_ms"]]
    )
    people = load(text(theirs[::-1]), columns={"rt_ms": "key.rt", "response": "Response"})
    assert_same(people)
    rows = people.responses
    assert list(rows.columns[5:]) == ["trial", "key_rt", "file_response", "tag"]
    assert list(rows["trial"] * 37 + 600) == list(rows["rt_ms"])
    assert list(rows["tag"]) == [f"1_{n:.0f}" for n in rows["rt_ms"]]
    assert list(people.stimuli.stimulus[rows["stimulus_index"]]) == list(rows["stimulus"])
    assert list(people.means["stimulus"]) == list(people.stimuli.stimulus)


@pytest.mark.parametrize("name", ["№1", "é", "ß2", "张"])
def test_utf8_with_one_odd_letter_is_utf8(name, load):
    assert name in set(load(text().replace("bo", name)).responses["participant"])


def test_people_far_below_chance_are_refused_until_their_labels_are_named():
    flipped = CLEAN.assign(response=1 - CLEAN["response"])
    with pytest.raises(InputError, match=r"far below chance.*--answers 0,1 or --answers 1,0"):
        load_people(flipped, STIMULI)
    assert_same(load_people(flipped, STIMULI, answers=(0, 1)))
    assert len(load_people(flipped, STIMULI, answers=(1, 0)).responses) == 20


def test_guessing_and_a_liking_for_one_answer_are_not_below_chance():
    generator = np.random.default_rng(0)
    mostly_hits = pd.concat([CLEAN] * 20).assign(stimulus=["hit"] * 360 + ["wide"] * 40)
    for chance_of_in in [0.05, 0.5] * 3:
        guesses = mostly_hits.assign(response=generator.random(400) < chance_of_in)
        assert len(load_people(guesses, STIMULI).responses) == 400


def test_trials_has_the_time_outs_and_far_out_times_that_responses_lacks():
    cells = [("timeout", 3000), ("", ""), ("", 0), ("None", 99_000), (1, 4), (1, 60_000), (1, "")]
    extra = pd.DataFrame([("bo", "hit", *pair) for pair in cells], columns=CLEAN.columns)
    whole = pd.concat([CLEAN, extra, extra[1:2].assign(stimulus="+")]).assign(cue="x")
    people = load_people(whole, STIMULI)
    assert_same(people)
    assert people.left_out == {"time-out": 4, "blank": 2, "far-out time": 2}
    trials = people.trials
    assert (len(trials), set(trials["cue"])) == (26, {"x"})
    assert list(trials[["response", "rt_ms"]].isna().sum()) == [4, 4]
    assert len(load_people(whole, STIMULI, far_out=False).responses) == 22


@pytest.mark.parametrize(
    ("header", "cell", "columns"),
    [
        ("deadline_ms", "1500,0", {}),
        ("Deadline (s)", "1,5", {}),
        ("max", "1,500", {"deadline_s": "max"}),
    ],
)
def test_a_deadline_is_read_like_the_other_times(header, cell, columns, load):
    people = load(text(CLEAN.assign(**{header: [cell] * 10 + [""] * 10}), sep=";"), columns=columns)
    assert_same(people)
    assert list(people.trials["deadline_ms"]) == [1500] * 10 + [np.inf] * 10


def test_only_some_of_the_joined_files_need_a_deadline(load):
    people = load(text(CLEAN[:10].assign(deadline_s=2)) + text(CLEAN[10:]))
    assert list(people.trials["deadline_ms"]) == [2000] * 10 + [np.inf] * 10


def with_times(rt_ms):
    return pd.concat([CLEAN] * (len(rt_ms) // 20)).assign(rt_ms=rt_ms)


@pytest.mark.parametrize("step", [0.1, 1000 / 60, 100])
def test_a_pile_at_the_longest_time_is_time_outs(step):
    times = (np.random.default_rng(0).lognormal(6.8, 0.5, 400) / step).round() * step
    people = load_people(with_times(times.clip(max=1500)), STIMULI, far_out=False)
    late = (times >= 1500).sum()
    assert (people.left_out, people.trials["response"].isna().sum()) == ({"time-out": late}, late)
    assert set(people.trials["deadline_ms"]) == {1500}
    assert f"{late} answers took exactly the longest time, 1500 ms" in people.notes[0]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.integers(0, 1000), st.sampled_from([1, 16, 100, 250, 1000]), st.sampled_from([1500, 9000])
)
def test_coarse_rounding_is_no_pile(seed, step, deadline):
    times = np.random.default_rng(seed).lognormal(6.8, 0.5, 400)
    times = np.ceil(times[times < deadline][:200] / step) * step
    assert "time-out" not in load_people(with_times(times), STIMULI).left_out


def test_someone_who_always_gives_one_answer_is_named_with_a_way_out(tmp_path, cli):
    for name, rows in (OWN | {"cy d": pd.concat([OWN["bo"]] * 2).assign(response=1)}).items():
        (tmp_path / f"{name}.csv").write_text(text(rows))
    ballgym.write_stimuli(STIMULI, tmp_path / "stimuli.csv")
    (note,) = load_people(tmp_path).notes
    assert note.startswith("'cy d' gave the same answer")
    options = shlex.split(note.partition(" pass ")[2].removesuffix("."))
    assert cli.json("score", "fixed:1", "--data", tmp_path, *options)["n_responses"] == 20

    always_in = pd.concat([CLEAN] * 4).assign(response=1)
    for rows in (
        CLEAN[:4].assign(response=1),
        *(each for _, each in always_in.groupby("stimulus")),
    ):
        assert load_people(rows, STIMULI).notes == ()


def test_a_pickled_scene_is_to_be_saved_as_json(tmp_path):
    (tmp_path / "scene.ptr").write_bytes(b"\x80\x02")
    for path in (tmp_path, tmp_path / "scene.ptr"):
        with pytest.raises(InputError, match=r"scene\.ptr is a pickle.*as JSON"):
            ballgym.read_stimuli(path)


def test_a_slow_person_and_early_answers_are_kept():
    slow = CLEAN[:10].assign(participant="cy", rt_ms=CLEAN["rt_ms"][:10] * 9)
    assert load_people(pd.concat([CLEAN, CLEAN, slow]), STIMULI).left_out == {}
    early = CLEAN.assign(participant="di", rt_ms=[1, 4, 9, 12, 15, *range(30, 330, 20)])
    assert load_people(pd.concat([CLEAN, early]), STIMULI).left_out == {}


@given(st.integers(0, 1000), st.floats(1, 4))
def test_a_long_tail_is_kept_and_a_lapse_is_not(seed, slowness):
    generator = np.random.default_rng(seed)
    simulations = np.where(generator.random(400) < 0.7, 1, generator.geometric(0.15, 400))
    times = slowness * (300 + 250 * simulations) * generator.lognormal(0, 0.1, 400)
    far = far_out_times(np.append(times, 4 * times.max()), np.zeros(401, int))
    assert list(np.flatnonzero(far)) == [400]


NEAR = {
    "speed": "velocity ballVel vx px_per_s sped Speed(px/s)",
    "height": "screen_height screenHeight box_h hieght",
    "width": "canvas_width W resolution",
    "visible_s": "occlusion_s occluder_onset visible_ms viewing_time time_visible duration",
    "radius": "ball_size diameter r",
    "paddle_size": "paddle_length paddle",
}


@pytest.mark.parametrize("column", NEAR)
def test_a_default_never_stands_in_for_a_labs_own_word(column):
    for header in NEAR[column].split():
        with pytest.raises(InputError, match=f"looks like {column},"):
            ballgym.read_stimuli(DESIGN.assign(**{header: 300}))


def test_unrelated_stimulus_columns_are_fine():
    headers = "group seed weight n_bounces feedback_duration line_width catch_trial condition "
    headers += "difficulty true_y margin block presentation_order paddle_y speed_rating scene"
    extra = dict.fromkeys(headers.split(), 3) | {"occluder": "grey", "velocity": 9, "speed": 300}
    assert list(ballgym.read_stimuli(DESIGN.assign(**extra)).speed) == [300, 300]
