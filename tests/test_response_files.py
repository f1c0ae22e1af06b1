"""A file as people really save it gives the same result as a clean one, or names the cause."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym import InputError, load_people
from ballgym.tables import reading
from ballgym.tables.numbers import readings
from support import drawn

STIMULI = drawn(12).assign(stimulus=np.array([f"Bäll {n}" for n in range(11)] + ["007"]))
GENERATOR = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "participant": np.repeat(["José", "Zoë", "Søren Muñoz"], 12),
        "stimulus": np.tile(STIMULI.stimulus, 3),
        "response": GENERATOR.integers(2, size=36),
        "rt_ms": GENERATOR.integers(600, 1800, 36),
    }
)
EXPECTED = load_people(CLEAN, STIMULI)


def text(frame=CLEAN, **options):
    return frame.to_csv(index=False, **options)


def answers(miss, hit):
    return CLEAN.assign(response=np.where(CLEAN["response"], hit, miss))


IN_SECONDS = CLEAN.assign(rt_ms=CLEAN["rt_ms"] / 1000).rename(columns={"rt_ms": "RT (s)"})
SAVED = {
    "semicolons and decimal commas": text(IN_SECONDS, sep=";", decimal=",").encode(),
    "quoted decimal commas": text(IN_SECONDS, decimal=",").encode(),
    "thousands commas": text(CLEAN.assign(rt_ms=CLEAN["rt_ms"].map("{:,}".format))).encode(),
    "thousands points": text(
        CLEAN.assign(rt_ms=[f"{n:,}".replace(",", ".") for n in CLEAN["rt_ms"]]), sep=";"
    ).encode(),
    "Excel's UTF-8": text(lineterminator="\r\n").encode("utf-8-sig"),
    "Excel's Unicode text": text(sep="\t").encode("utf-16"),
    "Windows-1252": text().encode("cp1252"),
    "a title and blank rows": (
        "sep=,\nStudy 2, final\n\n" + text().replace("\n", "\n,,,\n", 4)
    ).encode(),
    "case and spaces": text()
    .upper()
    .replace(",", " , ")
    .replace("JOSÉ", "José")
    .replace("ZOË", "Zoë")
    .replace("SØREN MUÑOZ", "Søren Muñoz")
    .encode(),
    "extra columns, any order": text(
        CLEAN.assign(note="a, b").sample(frac=1, random_state=0).iloc[:, ::-1]
    ).encode(),
    "files joined end to end": (text(CLEAN[:20]) + text(CLEAN[20:])).encode(),
    "joined, with marks and another column": text(CLEAN[:20]).encode("utf-8-sig")
    + text(CLEAN[20:].assign(note="x").iloc[:, ::-1]).encode("utf-8-sig"),
    "a very wide unused cell": text(CLEAN.assign(track="7 " * 70_000)).encode(),
    "leading zeros lost": text().replace("007", "7").encode(),
    **{
        f"{miss}/{hit}": text(answers(miss, hit)).encode()
        for miss, hit in [
            ("No", "YES"),
            ("FALSE", "TRUE"),
            ("miss", "in"),
            (-1, 1),
            (0.0, 1.0),
            ("n", "y"),
        ]
    },
}


def assert_same(people):
    pd.testing.assert_frame_equal(people.responses.iloc[:, :5], EXPECTED.responses)
    pd.testing.assert_frame_equal(people.means, EXPECTED.means)


@pytest.mark.parametrize("way", SAVED)
def test_a_saved_file_reads_like_the_clean_one(way, tmp_path):
    (tmp_path / "responses.csv").write_bytes(SAVED[way])
    assert_same(load_people(tmp_path / "responses.csv", STIMULI))


def test_workbooks_with_a_title_and_a_sheet_of_notes(tmp_path):
    with pd.ExcelWriter(tmp_path / "responses.xlsx") as book:
        pd.DataFrame({"notes": ["pilot"]}).to_excel(book, sheet_name="About")
        answers(False, True).to_excel(book, sheet_name="Trials", startrow=3, startcol=1)
    pd.DataFrame(STIMULI.columns())[::-1].to_excel(tmp_path / "stimuli.xlsx", index=False)
    assert_same(load_people(tmp_path / "responses.xlsx", tmp_path / "stimuli.xlsx"))


def test_a_labs_own_headers_and_codes_on_the_command_line(tmp_path, cli):
    theirs = answers("p", "q").set_axis(["Subj", "item", "key", "RT"], axis="columns")
    theirs.loc[len(theirs)] = ["Zoë", "007", "q", 9999]
    theirs.to_csv(tmp_path / "lab.tsv", sep="\t")
    ballgym.write_stimuli(STIMULI, tmp_path / "stimuli.csv")
    mappings = ["participant=subj", "stimulus=item", "response=key", "rt_ms=RT"]
    score = cli.json(
        *("score", "sprt:2", "--data", tmp_path / "lab.tsv", "--stimuli", tmp_path / "stimuli.csv"),
        *(f"--column={each}" for each in mappings),
        *("--answers", "q,p", "--missing", "9999"),
    )
    assert score["left_out"] == {"declared missing": 1}
    assert score["choice_r"] == ballgym.score("sprt:2", EXPECTED)["choice_r"]


def test_unusable_trials_are_left_out_and_counted():
    cells = [
        ("timeout", 5000),
        ("", 700),
        (1, ""),
        (1, "NA"),
        (1, 0),
        (0, -999),
        (1, 3),
        (1, 90_000),
    ]
    extra = pd.DataFrame([("Zoë", "007", *pair) for pair in cells], columns=CLEAN.columns)
    people = load_people(pd.concat([CLEAN, extra]), STIMULI)
    assert people.left_out == {
        "time-out": 1,
        "blank": 3,
        "zero or negative time": 2,
        "far-out time": 2,
    }
    assert_same(people)


@pytest.mark.parametrize(("miss", "code"), [(0, 0), (-1, -1), (-1, 0), (0, -1)])
def test_a_missing_code_never_takes_an_answer_with_it(miss, code):
    extra = pd.DataFrame([("Zoë", "007", code, code)], columns=CLEAN.columns)
    people = load_people(pd.concat([answers(miss, 1), extra]), STIMULI, missing=[code])
    assert people.left_out == {"declared missing": 1}
    assert_same(people)


def test_a_declared_time_is_found_however_it_is_spelt(tmp_path):
    (tmp_path / "r.csv").write_text(
        text(IN_SECONDS, sep=";", decimal=",") + "Zoë;007;1;2,500", "utf-8"
    )
    assert_same(load_people(tmp_path / "r.csv", STIMULI, missing=[2.5]))


@pytest.mark.parametrize("name", ["顿金忿狡", "Иванов", "ball ✅"])
def test_utf8_is_never_taken_for_a_code_page(name, tmp_path):
    ballgym.write_stimuli(drawn(1).assign(stimulus=np.array([name])), tmp_path / "s.csv")
    assert list(ballgym.read_stimuli(tmp_path / "s.csv").stimulus) == [name]


@pytest.mark.parametrize(("sep", "frame"), [(";", CLEAN), (",", IN_SECONDS)])
def test_other_columns_are_numbers_by_the_files_own_decimal_mark(sep, frame, tmp_path):
    doses = frame.assign(dose=[0.5, 2.5, 10.5] * 12)
    (tmp_path / "r.csv").write_text(text(doses, sep=sep, decimal=","), "utf-8")
    people = load_people(tmp_path / "r.csv", STIMULI)
    assert people.responses["dose"].mean() == 4.5
    assert people.labels("dose") == ["0.5", "2.5", "10.5"]
    assert load_people(CLEAN.assign(pair="1,2"), STIMULI).labels("pair") == ["1,2"]


def test_every_row_of_a_long_file_keeps_its_own_cells(tmp_path):
    long = pd.concat([CLEAN] * 40).assign(
        row=range(36 * 40), word=lambda x: "w" + x["row"].astype(str)
    )
    (tmp_path / "r.csv").write_text(text(long[:700]) + text(long[700:].iloc[:, ::-1]), "utf-8")
    read = load_people(tmp_path / "r.csv", STIMULI).responses.sort_values("row")
    assert read[list(long)].to_numpy().tolist() == long.to_numpy().tolist()


def test_a_declared_answer_is_never_a_blank():
    assert_same(load_people(answers("-", "+"), STIMULI, answers=("+", "-")))


def test_two_sheets_of_trials_or_a_near_miss_of_a_header_are_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        CLEAN.assign(phase="test").to_excel(book, sheet_name="pilot")
        CLEAN.to_excel(book, sheet_name="main")
    with pytest.raises(InputError, match="each of the sheets pilot, main"):
        load_people(tmp_path / "two.xlsx", STIMULI)
    with pytest.raises(InputError, match="looks like speed"):
        ballgym.read_stimuli(
            pd.DataFrame(STIMULI.columns()).rename(columns={"speed": "Speed (px/s)"})
        )


def test_a_few_wild_times_barely_move_a_score():
    simulated = ballgym.export("sprt:2", participants=10, rt_noise=0.5)
    wild = simulated.responses.copy()
    wild.loc[::200, "rt_ms"], wild.loc[100::200, "rt_ms"] = 15, 60_000
    clean, spoilt = (
        ballgym.score("sprt:2", each, "hamrick2015", repeats=200)
        for each in (simulated.responses, wild)
    )
    assert spoilt["rt_r"] == pytest.approx(clean["rt_r"], abs=0.01)


def test_unequal_counts_and_no_times_still_score():
    score = ballgym.score("sprt:2", CLEAN.drop(columns="rt_ms")[5:], STIMULI, repeats=100)
    assert score["choice_r"] is not None
    assert score.why_null()["rt_r"] == "the data have no rt_ms or rt_s"


def changed(column, value):
    frame = CLEAN.astype(object)
    frame.loc[3, column] = value
    return text(frame)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (text().replace("rt_ms", "RT"), "'RT' looks like response times, with no unit.*rt_ms=RT"),
        (text().replace("rt_ms", "rt_s"), "row 2, column 'rt_s'.*implausible in seconds"),
        (text(IN_SECONDS).replace("RT (s)", "rt_ms"), "row 2, .*implausible in milliseconds"),
        (text(CLEAN.assign(rt_ms=[0.8] * 12 + [800] * 24)), "implausible in milliseconds"),
        (text(CLEAN.assign(rt_ms=[800, 800, 0.8] * 12)), "row 4, .*implausible in milliseconds"),
        (text() + text(CLEAN.assign(phase="test")), "row 38 is a second header"),
        (changed("response", "maybe"), "row 5, column 'response': 'maybe' is an unknown response"),
        (changed("response", -1), "row 5, column 'response': '-1' is an unknown response"),
        (text(answers(1, 2)), "'2' is an unknown response"),
        (changed("stimulus", "ghost"), "row 5, column 'stimulus': 'ghost' is not in the stimulus"),
        (changed("rt_ms", "slow"), "row 5, column 'rt_ms': 'slow' is not a time"),
        (changed("participant", ""), "row 5, column 'participant'"),
        (text() + "Zoë,007,1,0,734\n", "row 38 has 5 cells under 4 headers"),
        (text() + 'Zoë,"007,1,734\n', "stray quotation mark"),
        (text().replace("response", "key"), "no column response.*--column NAME=THEIRS"),
        (text(CLEAN.assign(format_version=2)), "upgrade ballgym"),
        (text(CLEAN.assign(response="")), "no trial to score"),
        ("", "no rows"),
    ],
    ids=lambda value: value[-40:],
)
def test_what_is_ambiguous_is_named_with_its_row_and_column(contents, message, tmp_path):
    (tmp_path / "responses.csv").write_text(contents, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load_people(tmp_path / "responses.csv", STIMULI)


def test_a_number_with_two_readings_is_not_guessed(tmp_path):
    (tmp_path / "s.csv").write_text(
        "stimulus;start_x;start_y;heading_deg;wall_x;width\na;1,132;300;180;50;1200"
    )
    with pytest.raises(InputError, match=r"row 2, column 'start_x': '1,132' could have a decimal"):
        ballgym.read_stimuli(tmp_path / "s.csv")


def test_a_file_past_the_limit_is_refused_before_it_is_parsed(tmp_path):
    (tmp_path / "big.csv").write_bytes(b"\xff\n" * (reading.MAX_ROWS + 2))
    with pytest.raises(InputError, match="2,000,001 rows, and the limit is 2,000,000"):
        load_people(tmp_path / "big.csv", STIMULI)


@given(st.floats(-1e7, 1e7), st.sampled_from(["", ","]))
def test_a_number_reads_the_same_with_either_decimal_mark(number, grouping):
    spelt = f"{number:{grouping}.2f}"
    swapped = spelt.translate(str.maketrans(".,", ",."))
    assert readings(spelt)[0] == readings(swapped)[1] == round(number, 2)
