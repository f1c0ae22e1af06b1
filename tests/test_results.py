"""Results print as tables, in a terminal and in a notebook."""

from dataclasses import replace

import pandas as pd
import pytest

import ballgym
from ballgym.results import TableBlock
from support import RELEASED, python

# The first name is a Chinese character, which is two columns wide.
TABLE = TableBlock("", "", pd.DataFrame({"who": ["\u7403", "<b>"], "n": [5, 10], "x": 0.5}))


def test_a_table_aligns_words_left_and_numbers_right():
    assert TABLE.as_text().splitlines() == [
        "who   n      x",
        "\u7403    5  0.500",
        "<b>  10  0.500",
    ]


def test_columns_that_do_not_fit_go_below_with_the_first_column_again():
    _, below = TABLE.as_text(width=10).split("\n\n")
    assert below.splitlines() == ["who      x", "\u7403   0.500", "<b>  0.500"]


def test_a_cell_stays_text_in_html():
    assert '<tr><td class="text">&lt;b&gt;</td><td>10</td>' in TABLE.as_html()


@pytest.fixture(scope="module")
def score():
    return ballgym.score(RELEASED / "hole.toml", repeats=20)


def test_a_result_prints_as_its_table_on_one_screen(score):
    assert "choice r" in repr(score)
    assert len(repr(score)) < 2000


def test_a_title_stays_text_in_a_notebook(score):
    page = replace(score, title="<b>mine")._repr_html_()
    assert "<table" in page
    assert "<b>" not in page


def test_output_redirected_in_windows_1252_escapes_what_that_lacks(tmp_path):
    stimuli = pd.read_csv(RELEASED / "stimuli.csv").head(1).assign(stimulus="\u7403")
    stimuli.to_csv(tmp_path / "stimuli.csv", index=False)
    command = ["-m", "ballgym", "simulate", tmp_path / "stimuli.csv", "-n", 10]
    assert "\\u7403" in python(*command, PYTHONIOENCODING="cp1252").stdout
