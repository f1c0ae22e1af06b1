"""A table gives the same trials however it was saved, or a message that names the cause."""

import json

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym import InputError, load_people
from ballgym.tables.limits import MAX_ROWS
from lab_data import (
    ANN,
    BO,
    CLEAN,
    DESIGN,
    IN_SECONDS,
    STIMULI,
    as_csv,
    as_json_lines,
    assert_same_as_clean,
    load_saved,
    with_answers,
)

RECORDS = CLEAN.to_dict("records")
BY_PERSON = {"ann": ANN, "bo": BO}
WITH_THOUSANDS = CLEAN["rt_ms"].map("{:,}".format)


def as_r_writes(delimiter):
    named = CLEAN.set_axis([str(row + 1) for row in range(len(CLEAN))])
    return named.to_csv(sep=delimiter, index_label=False, quoting=2)


TEXT = {
    "semicolons and decimal commas": as_csv(IN_SECONDS, sep=";", decimal=","),
    "quoted decimal commas": as_csv(IN_SECONDS, decimal=","),
    "thousands commas": as_csv(CLEAN.assign(rt_ms=WITH_THOUSANDS)),
    "thousands points": as_csv(CLEAN.assign(rt_ms=WITH_THOUSANDS.str.replace(",", ".")), sep=";"),
    "exponents": as_csv(CLEAN.astype({"response": float, "rt_ms": float}), float_format="%.7e"),
    "Excel's UTF-8": as_csv(lineterminator="\r\n").encode("utf-8-sig"),
    "Excel's Unicode text": as_csv(sep="\t").encode("utf-16"),
    "a title and blank rows": "sep=,\nStudy 2, final\n\n" + as_csv().replace("\n", "\n,,,\n", 4),
    "case and spaces": as_csv(CLEAN.rename(columns=str.upper).replace("hit", "HIT")).replace(
        ",", " , "
    ),
    "other columns, in any order": as_csv(CLEAN.assign(note="a, b").iloc[::-1, ::-1]),
    "a very wide cell": as_csv(CLEAN.assign(track="7 " * 70_000)),
    "joined end to end": as_csv(CLEAN[:12]) + as_csv(CLEAN[12:]),
    "joined, with marks and another column": as_csv(CLEAN[:12]).encode("utf-8-sig")
    + as_csv(CLEAN[12:].assign(note="x").iloc[:, ::-1]).encode("utf-8-sig"),
    "a header as a comment": "# " + as_csv(sep=" "),
    "aligned with spaces": CLEAN.to_string(index=False),
    **{f"R with {delimiter!r}": as_r_writes(delimiter) for delimiter in " \t,;"},
    "R, joined": as_r_writes(" ") + as_r_writes(" ").splitlines()[0],
    "lists of one": as_csv(CLEAN.assign(response=CLEAN["response"].map("['{}']".format))),
    "nested lists": as_csv(CLEAN.assign(rt_ms=CLEAN["rt_ms"].map("[[{}]]".format))),
    "a trial that is no number": as_csv(CLEAN.assign(trial="main")),
}
JSON = {
    "records": json.dumps(RECORDS, indent=1),
    "a record a line": as_json_lines(RECORDS),
    "an array a line": as_json_lines([RECORDS[:10], RECORDS[10:]]),
    "wrapped": json.dumps({"version": 2, "data": {"trials": RECORDS}}),
    "a person's trials inside": as_json_lines(
        {"participant": name, "trials": rows.to_dict("records")} for name, rows in BY_PERSON.items()
    ),
    "with a mouse track": json.dumps([record | {"mouse": [{"x": 1}]} for record in RECORDS]),
    "lists of one": as_json_lines(record | {"rt_ms": [record["rt_ms"]]} for record in RECORDS),
    "rows": json.dumps([list(CLEAN), *CLEAN.to_numpy().tolist()]),
    "columns": json.dumps(CLEAN.to_dict("list")),
    "columns for each person": as_json_lines(
        rows.to_dict("list") | {"participant": name} for name, rows in BY_PERSON.items()
    ),
    **{f"pandas {x}": CLEAN.to_json(orient=x) for x in ["columns", "index", "split", "table"]},
}
BROKEN = {
    "no final newline": (as_csv().strip() + as_csv(), "row 21 runs on into a header"),
    "no final newline, blank cell": (
        as_csv(CLEAN.assign(note="")).strip() + as_csv(),
        "row 21 runs on into a header",
    ),
    "unlike parts": (as_csv() + as_csv(CLEAN.assign(phase="test")), "row 22 is a second header"),
    "a cell too many": (as_csv() + "bo,hit,1,0,734\n", "row 22 has 5 cells under 4 headers"),
    "a cell too few": (as_csv(sep=" ").replace(" 1 600", " 600"), "row 2 has 3 cells under 4"),
    "an open quote": (as_csv() + 'bo,"hit,1,734\n', "stray quotation mark"),
    "no header": ('p1,0,"{""stimulus"": ""hit"", ""response"": 1}"\n' * 2, "has no header"),
    "no response": (as_csv().replace("response", "key"), "no column response.*NAME=THEIRS"),
    "cut JSON": (json.dumps(RECORDS)[:-9], "not valid JSON"),
    "empty": ("", "no rows"),
    "a later format": (as_csv(CLEAN.assign(format_version=2)), "upgrade ballgym"),
}


@pytest.mark.parametrize("way", TEXT)
def test_delimited_text_reads_like_the_clean_table(way, tmp_path):
    assert_same_as_clean(load_saved(tmp_path, TEXT[way]))


@pytest.mark.parametrize("way", JSON)
def test_json_reads_like_the_clean_table(way, tmp_path):
    assert_same_as_clean(load_saved(tmp_path, JSON[way]))


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_file_is_refused_with_its_cause(fault, tmp_path):
    contents, message = BROKEN[fault]
    with pytest.raises(InputError, match=message):
        load_saved(tmp_path, contents)


@pytest.mark.parametrize("name", ["№1", "é", "ß2", "张", "顿金忿狡", "Иванов", "ball ✅"])
def test_utf8_is_never_taken_for_a_code_page(name, tmp_path):
    assert name in load_saved(tmp_path, as_csv().replace("bo", name)).participants


def test_names_in_windows_1252_keep_their_accents(tmp_path):
    text = as_csv().replace("ann", "José").replace("bo", "Søren Muñoz")
    people = load_saved(tmp_path, text.encode("cp1252"))
    assert people.participants.tolist() == ["José", "Søren Muñoz"]


def test_workbooks_may_have_a_title_and_a_sheet_of_notes(tmp_path):
    with pd.ExcelWriter(tmp_path / "responses.xlsx") as book:
        pd.DataFrame({"notes": ["pilot"]}).to_excel(book, sheet_name="About")
        with_answers(True, False).to_excel(book, sheet_name="Trials", startrow=3, startcol=1)
    DESIGN[::-1].to_excel(tmp_path / "stimuli.xlsx", index=False)
    assert_same_as_clean(load_people(tmp_path / "responses.xlsx", tmp_path / "stimuli.xlsx"))


def test_two_sheets_of_trials_are_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        CLEAN.assign(phase="test").to_excel(book, sheet_name="pilot")
        CLEAN.to_excel(book, sheet_name="main")
    with pytest.raises(InputError, match="each of the sheets pilot, main"):
        load_people(tmp_path / "two.xlsx", STIMULI)


def test_every_row_of_a_long_file_keeps_its_own_cells(tmp_path):
    long = pd.concat([CLEAN] * 70).assign(row=np.arange(1400))
    long["word"] = "w" + long["row"].astype(str)
    people = load_saved(tmp_path, as_csv(long[:700]) + as_csv(long[700:].iloc[:, ::-1]))
    read = people.responses.sort_values("row")
    assert read[list(long)].to_numpy().tolist() == long.to_numpy().tolist()


def test_a_file_past_the_limit_is_refused_before_it_is_parsed(tmp_path):
    with pytest.raises(InputError, match="2,000,001 rows, and the limit is 2,000,000"):
        load_saved(tmp_path, b"\xff\n" * (MAX_ROWS + 2))


def test_a_stimulus_is_found_after_a_spreadsheet_has_dropped_its_leading_zeros():
    stimuli = ballgym.read_stimuli(DESIGN.assign(stimulus=["007", "008"]))
    people = load_people(CLEAN.assign(stimulus=[7, 8] * 10), stimuli)
    assert people.means.set_index("stimulus")["p_in"].to_dict() == {"007": 0.9, "008": 0.1}
