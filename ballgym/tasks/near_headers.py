"""Headers that are a lab's own words for a stimulus column that has a default."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from itertools import product

from ballgym.data.tables.cells import header_key
from ballgym.data.tables.table import Table
from ballgym.errors import InputError

_BOX = "box|screen|window|win|display|canvas|table|arena|scene|field|court|world|room|frame"
_BOX_SIZE = rf"resolution|^dim(ension)?s$|({_BOX})_?(size|dim|res|len)"
_PATTERNS = {
    "hole_y": r"^(hole|gap|aperture|opening)(_?(y|pos|cent|top|bottom|loc|mid).*)?$",
    "hole_size": r"^(hole|gap|aperture|opening)_?(size|width|height|len|diam|[hw]$)",
    "paddle_size": r"(paddle|^bat|^pad|catcher|racket)_?($|size|len|height|width|half|[hlw]$)",
    "catch_radius": r"(catch|hit|capture)_?(rad|tol|margin|dist|range|zone|r$)|^tolerance$",
    "speed": r"speed|velo|(^|_)(vel|spd)(_|$)|(px|pixels?)_per|geschwindigkeit|vitesse"
    r"|^(ball_?|start_|init(ial)?_)?(v_?[xy0]?|d[xy]|pps)$",
    "radius": r"radius|rayon|diam|durchmesser|^(ball_?)?(r|rad|size)$|ball_?(size|width|height|d$)",
    "width": rf"width|breite|largeur|^(({_BOX})_?)?w$|^({_BOX})_?x$|^x_?max$|^max_x$|{_BOX_SIZE}",
    "height": rf"height|höhe|hauteur|^(({_BOX})_?)?h$|^({_BOX})_?y$|^y_?max$|^max_y$|{_BOX_SIZE}",
    "visible_s": r"visib|occlu|exposure|disappear|vanish|preview"
    r"|(^|_)(vis|occ|hid(e|den)|shown)(_|$)"
    r"|^(t_?)?(view|show|display|present|observ|watch|motion|stim|ball|cut.?off|freeze)[a-z]*?"
    r"(_?(time|dur|duration|frames)|ing|ation)$|^dur(ation)?$",
}
_UNITS = re.compile(r"(_(in|px|pix|pixels?|s|secs?|seconds|ms|msec|deg|cm|mm))+$")
_OTHER_THINGS = re.compile(
    r"(?<![^_])(feedback|fixation|cue|mask|iti|isi|font|text|line|border|button|cursor|mouse|image"
    r"|video|thumbnail|rating|rated|rank|mean|human|response|typing|reading|weight|seed|colou?r|id"
    r"|index|label|group|bounces?|n|is|has|wall|hole|paddle|catch)(?![^_])"
)


def refuse_near_headers(table: Table, columns: Collection[str]) -> None:
    """Refuse numbers under other words for a column that the file lacks."""
    absent = [column for column in columns if column not in table]
    for header, column in product(table.unread_headers, absent):
        if resembles(header, column) and any(
            re.match(r"\W*\d", cell) for cell in table.only(header).labels(header)
        ):
            raise InputError(
                f"{table.source}: column {header!r} looks like {column}, which would otherwise "
                f"take its default. If it is, in px and seconds, rename it or pass --column "
                f'"{column}={header}"; if not, add a column {column}.'
            )


def resembles(header: str, column: str) -> bool:
    """Whether a header is `column` in other words, with a unit, or misspelt."""
    key = _UNITS.sub("", header_key(header))
    if any(match[1] not in column.split("_") for match in _OTHER_THINGS.finditer(key)):
        return False
    name = column.removesuffix("_s")
    misspelt = len(key) >= len(name) - 1 and get_close_matches(key, [name], cutoff=0.8)
    return bool(misspelt or re.search(_PATTERNS[column], key))
