"""How large a table may be."""

from ballgym.errors import InputError

MAX_ROWS = 2_000_000
MAX_BYTES = 300_000_000


def check_size(size: int, limit: int, unit: str, source: str) -> None:
    """Refuse a source whose size is past the limit."""
    if size > limit:
        raise InputError(
            f"{source} holds {size:,} {unit}, and the limit is {limit:,}; "
            "split it, or drop what ballgym does not read."
        )
