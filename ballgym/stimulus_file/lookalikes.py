"""Noticing a lab's own word for a stimulus column, whose default would otherwise be used."""

import re
from difflib import get_close_matches

from ballgym.errors import InputError
from ballgym.tables.cells import header_key
from ballgym.tables.table import Table

_BOX = "box|screen|window|win|display|canvas|table|arena|scene|field|court|world|room|frame"
_BOX_SIZE = rf"resolution|^dim(ension)?s$|({_BOX})_?(size|dim|res|len)"

# For each column that has a default, a pattern of other headers for it, in our spelling.
_SYNONYMS = {
    "hole_y": r"^(hole|gap|aperture|opening)(_?(y|pos|cent|top|bottom|loc|mid).*)?$",
    "hole_size": r"^(hole|gap|aperture|opening)_?(size|width|height|len|diam|[hw]$)",
    "paddle_size": r"(paddle|^bat|^pad|catcher|racket)_?($|size|len|height|width|half|[hlw]$)",
    "catch_radius": r"(catch|hit|capture)_?(rad|tol|margin|dist|range|zone|r$)|^tolerance$",
    "speed": (
        r"speed|velo|(^|_)(vel|spd)(_|$)|(px|pixels?)_per|geschwindigkeit|vitesse"
        r"|^(ball_?|start_|init(ial)?_)?(v_?[xy0]?|d[xy]|pps)$"
    ),
    "radius": r"radius|rayon|diam|durchmesser|^(ball_?)?(r|rad|size)$|ball_?(size|width|height|d$)",
    "width": rf"width|breite|largeur|^(({_BOX})_?)?w$|^({_BOX})_?x$|^x_?max$|^max_x$|{_BOX_SIZE}",
    "height": rf"height|höhe|hauteur|^(({_BOX})_?)?h$|^({_BOX})_?y$|^y_?max$|^max_y$|{_BOX_SIZE}",
    "elasticity": r"restitut|elastic|bounciness|^cor$",
    "visible_s": (
        r"visib|occlu|exposure|disappear|vanish|preview|(^|_)(vis|occ|hid(e|den)|shown)(_|$)"
        r"|^(t_?)?(view|show|display|present|observ|watch|motion|stim|ball|cut.?off|freeze)[a-z]*?"
        r"(_?(time|dur|duration|frames)|ing|ation)$|^dur(ation)?$"
    ),
}
_UNIT_AT_THE_END = re.compile(r"(_(in|px|pix|pixels?|s|secs?|seconds|ms|msec|deg|cm|mm))+$")
# A header with one of these words is about something else, as line_width and speed_rating are.
_OTHER_SUBJECTS = re.compile(
    r"feedback|fixation|cue|mask|iti|isi|font|text|line|border|button|cursor|mouse|image|video"
    r"|thumbnail|rating|rated|rank|mean|human|response|typing|reading|weight|seed|colou?r|id"
    r"|index|label|group|bounces?|n|is|has|wall|hole|paddle|catch"
)
_MISSPELLING_SIMILARITY = 0.8


def refuse_lookalikes(table: Table, columns: list[str]) -> None:
    """Refuse numbers under another word for any of these columns that the table lacks."""
    absent = [column for column in columns if column not in table]
    for header in table.unread():
        for column in absent:
            if _resembles(header, column) and _has_numbers(table, header):
                raise InputError(
                    f"{table.source}: column {header!r} looks like {column}, which would otherwise "
                    f"take its default. If it is, in px and seconds, rename it or pass --column "
                    f'"{column}={header}"; if not, add a column {column}.'
                )


def _has_numbers(table: Table, column: str) -> bool:
    return any(re.match(r"\W*\d", text) for text in table.labels(column))


def _resembles(header: str, column: str) -> bool:
    """Return whether a header is `column` in other words, with a unit, or misspelt."""
    key = _UNIT_AT_THE_END.sub("", header_key(header))
    foreign_words = set(key.split("_")) - set(column.split("_"))
    if any(_OTHER_SUBJECTS.fullmatch(word) for word in foreign_words):
        return False
    if column in _SYNONYMS and re.search(_SYNONYMS[column], key):
        return True
    name = column.removesuffix("_s")
    is_long_enough = len(key) >= len(name) - 1
    return is_long_enough and bool(get_close_matches(key, [name], cutoff=_MISSPELLING_SIMILARITY))
