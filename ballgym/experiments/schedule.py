"""Which trials one participant gets, and in what order."""

from dataclasses import dataclass, fields, replace

import numpy as np

from ballgym.arrays import Ints
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.box.designs import HAMRICK2015
from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.hole.trial_types import trial_types

PRACTICE_TRIALS, CONTROL_TRIALS = 7, 8
GROUPS = 8
_SCORED_BETWEEN_CONTROLS = 6
_EASY_HOLES, _FAR_MISS_HOLE, _FAR_MISS_PX = (300, 350), 100, 250


@dataclass(frozen=True)
class Schedule:
    """`stimuli` holds every group's trials. `order` has this participant's rows, with `phases`."""

    stimuli: TrialSet
    order: Ints
    phases: list[str]


def latin_square_row(stimuli: TrialSet, group: int) -> Ints:
    """One stimulus of each trajectory, going round its holes so that the groups cover them all."""
    trajectory = stimuli.trajectory
    types = trial_types(stimuli) if stimuli.has_holes else None
    nearness = abs(stimuli.true_y - stimuli.hole_y) if types is None else types
    rows = np.lexsort(
        [stimuli.hole_y, nearness, stimuli.hole_size, trajectory, stimuli.true_bounces]
    )
    holes = np.split(rows, np.flatnonzero(np.diff(trajectory[rows])) + 1)
    return np.array([own[(turn + group) % len(own)] for turn, own in enumerate(holes)])


def make_schedule(
    stimuli: TrialSet, group: int, length: int | None, generator: np.random.Generator
) -> Schedule:
    """Practice, then the scored trials in a random order, with every seventh trial a control."""
    shared = _shared_trials(with_holes=stimuli.has_holes)
    # An earlier sitting's stimulus file has these too.
    stimuli = stimuli.take(~np.isin(stimuli.stimulus.astype(str), _joined([*shared]).stimulus))
    scored = generator.permutation(latin_square_row(stimuli, group))[:length]
    practice = len(stimuli) + np.arange(PRACTICE_TRIALS)
    controls = practice[-1] + 1 + generator.permutation(CONTROL_TRIALS)
    gap = max(_SCORED_BETWEEN_CONTROLS, len(scored) // CONTROL_TRIALS)
    places = np.arange(gap, len(scored) + 1, gap)[:CONTROL_TRIALS]
    order = np.concatenate([practice, np.insert(scored, places, controls[: len(places)])])
    kinds = ["test"] * len(stimuli) + ["practice"] * PRACTICE_TRIALS + ["control"] * CONTROL_TRIALS
    everything = _joined([stimuli, *shared])
    return Schedule(everything.check(), order, [kinds[row] for row in order])


def _shared_trials(*, with_holes: bool) -> tuple[TrialSet, TrialSet]:
    """Practice trials, and controls: straight shots at a wide hole, or far from a small one."""
    drawn = HAMRICK2015.draw(Stream(0, "train").keys(Use.TRIALS, 0, 400))
    practice, rest = drawn.take(slice(PRACTICE_TRIALS)), drawn.take(slice(PRACTICE_TRIALS, None))
    middle = rest.height / 2
    easy = (rest.true_bounces == 0) & (abs(rest.true_y - middle) < middle - max(_EASY_HOLES) / 2)
    controls = rest.take(np.flatnonzero(easy)[:CONTROL_TRIALS])
    sizes = np.resize([*_EASY_HOLES, _FAR_MISS_HOLE, _FAR_MISS_HOLE], CONTROL_TRIALS).astype(float)
    away = np.sign(controls.height / 2 - controls.true_y) * _FAR_MISS_PX * (sizes == _FAR_MISS_HOLE)
    controls = replace(controls, hole_size=sizes, hole_y=controls.true_y + away)

    def finished(trials: TrialSet, kind: str) -> TrialSet:
        named = replace(trials, stimulus=np.array([f"{kind}-{n + 1}" for n in range(len(trials))]))
        return named if with_holes else named.without_holes()

    return finished(practice, "practice"), finished(controls, "control")


def _joined(parts: list[TrialSet]) -> TrialSet:
    parts = [replace(part, stimulus=part.stimulus.astype(str)) for part in parts]
    names = [field.name for field in fields(TrialSet)]
    return TrialSet(
        **{name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    )
