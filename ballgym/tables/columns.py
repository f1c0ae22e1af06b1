"""Finding the columns that ballgym knows among a user's headers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from ballgym.errors import InputError, check_choice
from ballgym.tables.cells import find_column, letters_of

LIKELY_HEADER = 2
"""A row that names this many known columns is probably a header."""
SURE_HEADER = 3
"""A row that names this many is taken for the header, with no search for a better one."""

_LONGEST_HEADER = 200


class KnownColumns:
    """The columns that a kind of file may have.

    Attributes:
        names: Our names for them.
        mapped: The user's own headers for some of them, by our names.
    """

    def __init__(self, names: Collection[str], mapped: Mapping[str, str]) -> None:
        for name in mapped:
            check_choice("a mapped column's name", name, names)
        self.names = names
        self.mapped = mapped
        self._spellings = {letters_of(header) for header in [*names, *mapped.values()]} - {""}

    def count(self, row: Iterable[Any]) -> int:
        """Return how many of the known columns a row names."""
        texts = (str(cell)[:_LONGEST_HEADER] for cell in row)
        # A piece of JSON, such as "response": 1, is no header.
        spellings = {letters_of(text) for text in texts if '":' not in text}
        return len(spellings & self._spellings)

    def places(self, headers: Sequence[str], source: str) -> dict[str, int]:
        """Return the place of each column in a header row, from left to right.

        A known column goes by our name for it, and any other by its header.
        """
        places = self._known_places(headers, source)
        known_places = set(places.values())
        for place, header in enumerate(headers):
            if header and place not in known_places:
                # The user has mapped this name of ours to another column.
                name = f"{header} (unread)" if header in self.names else header
                places.setdefault(name, place)
        return {name: places[name] for name in sorted(places, key=places.__getitem__)}

    def _known_places(self, headers: Sequence[str], source: str) -> dict[str, int]:
        matches = {name: find_column(headers, header) for name, header in self.mapped.items()}
        taken = {place for places in matches.values() for place in places}
        free = {place: header for place, header in enumerate(headers) if place not in taken}

        for name in self.names:
            # Both kinds of file have `stimulus`, and the user's header may stand in just one.
            if name not in matches or (name == "stimulus" and not matches[name]):
                letters = letters_of(name)
                matches[name] = [place for place in free if letters_of(free[place]) == letters]
            if len(matches[name]) > 1:
                rivals = ", ".join(headers[place] for place in matches[name])
                raise InputError(
                    f"{source} has {len(matches[name])} columns for {name} ({rivals}); keep one, "
                    f"or name it with --column {name}=THEIRS."
                )
        return {name: places[0] for name, places in matches.items() if places}
