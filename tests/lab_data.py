"""A small clean study, from which the tests of reading make files in other shapes."""

import json

import numpy as np
import pandas as pd

import ballgym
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
IN_SECONDS = CLEAN.assign(rt_ms=CLEAN["rt_ms"] / 1000).rename(columns={"rt_ms": "RT (s)"})
ANN = CLEAN[:10].drop(columns="participant")
BO = CLEAN[10:].drop(columns="participant")
EXPECTED = ballgym.load_people(CLEAN, STIMULI)


def as_csv(frame=CLEAN, **options):
    return frame.to_csv(index=False, **options)


def as_json_lines(values):
    return "".join(f"{json.dumps(value)}\n" for value in values)


def with_answers(yes, no):
    """Return the clean trials with other labels for the two answers."""
    return CLEAN.assign(response=np.where(CLEAN["response"], yes, no))


def with_extra_rows(*cells, frame=CLEAN):
    """Return the trials, and a further one of bo's for each pair of a response and a time."""
    extra = pd.DataFrame([("bo", "hit", *pair) for pair in cells], columns=frame.columns)
    return pd.concat([frame, extra], ignore_index=True)


def load_saved(folder, contents, **options):
    """Save text or bytes as a response file, and load it."""
    file = folder / "lab.txt"
    file.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return ballgym.load_people(file, STIMULI, **options)


def assert_same_as_clean(people):
    pd.testing.assert_frame_equal(people.responses.iloc[:, :5], EXPECTED.responses)
    pd.testing.assert_frame_equal(people.means, EXPECTED.means)
    assert people.fingerprint == EXPECTED.fingerprint
