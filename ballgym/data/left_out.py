"""The reasons for which a row of a response file is left out, and how they are worded."""

from collections.abc import Mapping

TIME_OUT = "time-out"
FAR_OUT = "far-out time"
SAVED_TWICE = "saved twice"

# What follows "3 trials", for the reasons that do not read well there as they are.
_PHRASES = {
    TIME_OUT: "that timed out",
    FAR_OUT: "with a far-out time",
    "declared missing": "with a code for missing",
    "blank": "with a blank answer or time",
    "zero or negative time": "with a zero or negative time",
    "unknown stimulus": "that timed out on an unknown stimulus",
    "practice or control": "marked as practice or control",
    "unfinished sitting": "of unfinished sittings",
    "repeated sitting": "of repeated sittings",
    "mouse never moved": "in which the mouse never moved",
}
# Rows that are left out for these reasons need not be trials at all.
_ABOUT_ROWS = ("not chosen by --where", "not from the experiment")


def describe_left_out(counts: Mapping[str, int]) -> str:
    """Return the counts in words, such as "2 trials of unfinished sittings"."""
    parts = []
    for reason, count in counts.items():
        noun = "row" if reason in _ABOUT_ROWS else "trial"
        if count != 1:
            noun += "s"
        parts.append(f"{count:,} {noun} {_PHRASES.get(reason, reason)}")
    return ", ".join(parts)
