"""Answers: the ways that labs code "in" and "miss", and the paddle's place."""

from ballgym.arrays import Floats
from ballgym.data.screening import Screening
from ballgym.data.tables.cells import folded
from ballgym.tasks.box.checks import MAX_BOX_PX

_SAYS_IN = {"1", "1.000", "yes", "y", "true", "t", "in", "ja", "wahr", "oui", "vrai"}
_SAYS_MISS = {"0", "0.000", "no", "n", "false", "f", "miss", "out", "nein", "falsch", "non", "faux"}


def read_choices(rows: Screening, labels: tuple[str, str] | None) -> Floats:
    """1 for "in" and 0 for "miss". Rows with no answer are left out."""
    says_in, says_miss = ({folded(each)} for each in labels) if labels else _usual_labels(rows)
    rows.leave_out_absent("response", spared=says_in | says_miss)
    rows.refuse(
        ~rows.table.is_among("response", says_in | says_miss),
        "response",
        "is an unknown response; use 1/0, yes/no, true/false or in/miss, name your labels with "
        "--answers IN,MISS, or declare a code with --missing",
    )
    return rows.table.is_among("response", says_in).astype(float)


def _usual_labels(rows: Screening) -> tuple[set[str], set[str]]:
    def first_in_use(*options: set[str]) -> set[str]:
        in_use = (each for each in options if rows.table.is_among("response", each).any())
        return next(in_use, set())

    # Beside a 0 or a "no", -1 is more likely a code for no answer. And a missing code that is an
    # answer's only spelling, such as 0, was meant for the times.
    return (
        first_in_use(_SAYS_IN - rows.codes, _SAYS_IN),
        first_in_use(_SAYS_MISS - rows.codes, {"-1"} - rows.codes, _SAYS_MISS, {"-1"}),
    )


def read_paddle_places(rows: Screening, heights: Floats) -> Floats:
    """Pixels from the top of each row's box. Rows with no place are left out."""
    places = rows.table.numbers("paddle_y", (0, MAX_BOX_PX))
    rows.leave_out_absent("paddle_y", places)
    if not (places[rows.kept] > 1).any():
        rows.refuse(places > 0, "paddle_y", "looks like a share of the box; give px")
    rows.refuse(
        ~((places >= 0) & (places <= heights)),
        "paddle_y",
        "is not a place in the box; give px from its top, or declare a code with --missing",
    )
    return places
