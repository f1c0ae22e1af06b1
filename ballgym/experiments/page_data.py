"""What a web page needs to know of a study, as JSON. The page only plays back what is here."""

import hashlib
import json
from typing import Any

import numpy as np

from ballgym.data.sittings import SITTING_VERSION
from ballgym.errors import InputError
from ballgym.experiments.counterbalancing import LISTS
from ballgym.experiments.plan import StudyPlan
from ballgym.experiments.schedule import Schedule, SittingPart, Trial
from ballgym.results import jsonable
from ballgym.tasks.scene import Procedure, Scene

_MOST_STIMULI = 10_000
_MOST_TRIALS = 1000


def page_data(plan: StudyPlan, addresses: dict[str, str | None]) -> dict[str, Any]:
    """Return the procedure, the trials and every list of them, with the site's `addresses`."""
    study = plan.study
    if len(study.stimuli) > _MOST_STIMULI or study.most_trials > _MOST_TRIALS:
        raise InputError(
            f"There are {len(study.stimuli):,} stimuli, and {study.most_trials:,} trials a person; "
            f"a page takes {_MOST_STIMULI:,} and {_MOST_TRIALS:,}. Give fewer, or --length."
        )
    schedules = [plan.schedule(person) for person in range(LISTS)]
    # People who get the same order of blocks get the same parts, so one round of them is enough.
    first_round = schedules[: len(study.orders)]
    used_rows = np.unique(np.concatenate([schedule.rows for schedule in schedules])).tolist()
    stimulus_rows = jsonable(study.stimuli.to_frame())

    trials = {}
    for row in used_rows:
        trial = plan.trial(row)
        columns = json.dumps(stimulus_rows[row]) if trial.phase == "test" else None
        trials[row] = _trial_data(trial, columns)

    data = {
        **addresses,
        "consent": study.consent,
        "procedure": _procedure_data(plan.procedure),
        "answer": plan.method.page_settings(),
        "colours": [choice.colour for choice in study.task.answer.choices],
        "parts": [[_part_data(part) for part in schedule.parts] for schedule in first_round],
        "trials": trials,
        "lists": [_list_data(schedule) for schedule in schedules],
        "format_version": SITTING_VERSION,
    }
    text = json.dumps(data, default=lambda array: array.tolist(), allow_nan=False)
    # A browser resumes a sitting only of the very same experiment.
    return {"id": hashlib.sha256(text.encode()).hexdigest()[:16], **json.loads(text)}


def _procedure_data(procedure: Procedure) -> dict[str, Any]:
    wrong, right, too_slow = procedure.verdicts
    return {
        "title": procedure.instructions[0] if procedure.instructions else "",
        "verdicts": {"wrong": wrong, "right": right, "too_slow": too_slow},
        "has_points": procedure.points is not None,
        "timed_from_start": procedure.timed_from_start,
        "replay_s": procedure.replay_s,
        "previews": procedure.previews,
        "traces": procedure.traces,
        "swaps_colours": procedure.swaps_colours,
    }


def _part_data(part: SittingPart) -> dict[str, Any]:
    points = None if part.points is None else part.points._asdict()
    return part._asdict() | {"points": points}


def _list_data(schedule: Schedule) -> dict[str, Any]:
    return {
        "order": schedule.rows,
        "swaps": "".join("1" if swapped else "0" for swapped in schedule.swapped),
        "keys": schedule.keys,
        "prompt": schedule.prompt,
    }


def _trial_data(trial: Trial, stimulus_columns: str | None) -> dict[str, Any]:
    return {
        "stimulus": trial.stimulus,
        "phase": trial.phase,
        "right": {"lowest": trial.lowest_right, "highest": trial.highest_right},
        "extras": trial.extras,
        "scene": _scene_data(trial.scene),
        "columns": stimulus_columns,
    }


def _scene_data(scene: Scene) -> dict[str, Any]:
    return {
        "width": scene.width,
        "height": scene.height,
        "radius": scene.radius,
        "path": np.round(scene.path, 2),
        "clock": np.round(scene.clock, 5),
        "hidden_s": scene.hidden_s,
        "end_s": scene.end_s,
        "fades": scene.fades,
        "rectangles": scene.rectangles,
        "segments": scene.segments,
        "occluder": scene.occluder,
        "paddle": scene.paddle,
    }
