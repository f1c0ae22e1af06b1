"""A study from its TOML file, from a command's options, or from both."""

import re
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.response_file import RESPONSE_COLUMNS
from ballgym.data.stimulus_file import StimuliLike, stimulus_columns
from ballgym.data.tables.parts import find_column
from ballgym.data.tables.reading import encoding_of, read_table
from ballgym.envs.settings import TrialsLike, load_trials
from ballgym.errors import InputError, check_choice, check_count, check_number
from ballgym.experiments.study import Block, Study
from ballgym.files import check_format_version, read_toml
from ballgym.papers.datasets import datasets, load_people, load_stimuli
from ballgym.physics.streams import Stream
from ballgym.tasks.base import Task
from ballgym.tasks.registry import TaskLike, get_task
from ballgym.tasks.stimuli import Stimuli

STUDY_VERSION = 1
_KEYS = {
    "format_version": int,
    "stimuli": str,
    "consent": str,
    "order": str,
    "practice": int,
    "repeat_paths": bool,
    "block": list,
}
_BLOCK_KEYS = dict(zip(Block._fields, (str, str, int, float, bool), strict=True))
_KINDS = {str: "text in quotes", bool: "true or false", list: "tables that start with [[block]]"}
_PRACTICE, _FRESH_TRIALS = 7, 48
_MOST_BLOCKS, _MOST_TRIALS, _MOST_TEXT_BYTES = 40, 10_000, 200_000
_RECORDED = """block colours_swapped consent_at correct dropped_frames finished frame_ms group key
    list list_from lost_focus mouse_moved points prolific_session prolific_study reloads scale
    shown_again simulations sitting started_at stimulus_columns study task trial_type yes_key"""


def load_study(
    study: str | PathLike[str] | None = None,
    stimuli: StimuliLike | None = None,
    *,
    trials: TrialsLike | None = None,
    task: TaskLike | None = None,
    consent: str | PathLike[str] | None = None,
    length: int | None = None,
    practice: int | None = None,
    seed: int = 0,
) -> Study:
    """The options are those of `experiment` and `play`. They add to the file, if there is one."""
    options = {"stimuli": stimuli, "trials": trials, "consent": consent, "practice": practice}
    given = {name: value for name, value in options.items() if value is not None}
    check_count("seed", seed, 0)
    if length is not None:
        given["length"] = check_count("length", length, 1, _MOST_TRIALS)
    if study is None:
        return _study(given, task, seed)
    if not isinstance(study, str | PathLike) or not Path(study).is_file():
        raise InputError(f"study is {str(study)[:80]!r}; give the path of a TOML file.")
    document = read_toml(Path(study))
    try:
        return _study(_settings(document, Path(study).parent, given), task, seed)
    except InputError as error:
        raise InputError(f"{study}: {error}") from None


def _settings(document: dict[str, Any], folder: Path, given: dict[str, Any]) -> dict[str, Any]:
    check_format_version(document.get("format_version", STUDY_VERSION), STUDY_VERSION)
    _check_table(document, _KEYS)
    if "stimuli" not in document:
        raise InputError('stimuli is missing; add a line such as stimuli = "stimuli.csv".')
    for name in document.keys() & {"stimuli", "consent"}:
        # A bare word that is no file's name is that of a data set.
        path, is_word = folder / document[name], re.fullmatch(r"[\w-]+", document[name])
        document[name] = document[name] if is_word and not path.exists() else path
    sized = any(isinstance(each, dict) and "trials" in each for each in document.get("block", ()))
    for name in given.keys() & {*document, "trials", "length" if sized else ""}:
        raise InputError(f"--{name} sets what the file sets too; leave the option out.")
    return document | given


def _check_table(table: dict[str, Any], kinds: dict[str, type]) -> None:
    for name, value in table.items():
        kind = kinds[check_choice("a key", name, kinds)]
        if kind in _KINDS and not isinstance(value, kind):
            raise InputError(f"{name} is {value!r}; give {_KINDS[kind]}.")


def _study(settings: dict[str, Any], given: TaskLike | None, seed: int) -> Study:
    task, stimuli = _stimuli(settings, given, seed)
    order = settings.get("order", "counterbalanced")
    check_choice("order", order, ("counterbalanced", "fixed", "between"))
    repeats = settings.get("repeat_paths")
    paths = list(np.arange(len(stimuli))[:, None]) if repeats else task.trajectories(stimuli)
    return Study(
        task,
        stimuli,
        _extras(settings, task, stimuli),
        paths,
        _blocks(settings, task, len(paths)),
        order,
        check_count("practice", settings.get("practice", _PRACTICE), 0, 100),
        _paragraphs(Path(settings["consent"])) if "consent" in settings else [],
        seed,
    )


def _blocks(settings: dict[str, Any], task: Task[Any], paths: int) -> list[Block]:
    """Blocks that do not say how long they are share the trials that the others leave."""
    blocks, tables, procedure = [], settings.get("block") or [{}], task.procedure
    repeats = settings.get("repeat_paths")
    apart, left = repeats or settings.get("order") == "between", paths
    check_count("the number of blocks", len(tables), 1, _MOST_BLOCKS)
    for number, table in enumerate(tables, 1):
        try:
            if not isinstance(table, dict):
                raise InputError(f"it is {table!r}; give {_KINDS[list]}.")
            _check_table(table, _BLOCK_KEYS)
            condition = table.get("condition", f"block{number}").strip()
            if not (condition and condition.isprintable()):
                raise InputError(f"condition is {condition!r}; give a name on one line.")
            if "deadline_s" in table:
                check_number("deadline_s", table["deadline_s"], 0.1, 60)
            size = check_count("trials", table.get("trials", 1), 1, _MOST_TRIALS)
            if size > left and not repeats:
                raise InputError(
                    f"its trials need {size} of the stimuli's {paths} paths, and {left} are left, "
                    "since nobody sees one twice; give fewer trials or more stimuli, or put "
                    "repeat_paths = true at the top."
                )
        except InputError as error:
            raise InputError(f"block {number}: {error}") from None
        left -= 0 if apart else size
        own = Block(None, "", 0, procedure.deadline_s, feedback=True)._replace(**table)
        blocks.append(own._replace(condition=condition) if settings.get("block") else own)
    total = min(paths, settings.get("length", procedure.length or _MOST_TRIALS))
    sizes = [each.trials for each in blocks]
    share = total if apart else (total - sum(sizes)) // max(sizes.count(0), 1)
    return [each._replace(trials=each.trials or max(share, 1)) for each in blocks]


def _stimuli(
    settings: dict[str, Any], task: TaskLike | None, seed: int
) -> tuple[Task[Any], Stimuli]:
    """The given stimuli, fresh ones from a given design, or else those of the task's own data."""
    source: Any
    if "stimuli" in settings:
        own, source = load_stimuli(settings["stimuli"], None if task is None else get_task(task))
    else:
        own, source = load_trials(settings.get("trials"), task)
        if "trials" not in settings and datasets(own):
            source = load_people(task=own).stimuli
    if not isinstance(source, Stimuli):
        source = source.episodes(Stream(seed, "evaluate"), 0, settings.get("length", _FRESH_TRIALS))
        source = source.named(np.array([f"seed{seed}-{name}" for name in source.stimulus]))
    return own, source.without(own.procedure.unseen)


def _extras(settings: dict[str, Any], task: Task[Any], stimuli: Stimuli) -> pd.DataFrame:
    """A column gets "stimulus_" before its name if the data have one that is spelt alike."""
    source = settings.get("stimuli", settings.get("trials"))
    taken = [*RESPONSE_COLUMNS, *_RECORDED.split(), "condition" if settings.get("block") else ""]
    extras, table = pd.DataFrame(index=range(len(stimuli))), None
    if isinstance(source, str | PathLike | pd.DataFrame):
        with suppress(InputError):  # A data set's name and a folder of scenes are no tables.
            table = read_table(source, stimulus_columns(task))
    if table is None or "stimulus" not in table:
        return extras
    for header in table.unread_headers:
        column = table.only(header)
        cells = column.labels(header)
        # "1,2" is a number only in a file that has no other use for commas.
        if table.parts[0].delimiter in (";", "\t") or "," not in "".join(cells):
            with suppress(InputError):
                numbers = column.numbers(header)
                cells = numbers if (abs(numbers[cells != ""]) < 2**53).all() else cells
        name = f"stimulus_{header}" if find_column(taken, header) else header
        extras[name] = pd.Series(cells).convert_dtypes()
    return extras


def _paragraphs(path: Path) -> list[str]:
    fix = f"give a plain text file of at most {_MOST_TEXT_BYTES:,} bytes"
    if not path.is_file() or path.stat().st_size > _MOST_TEXT_BYTES:
        raise InputError(f"consent is {str(path)[:80]!r}; {fix}.")
    encoding = encoding_of(data := path.read_bytes())
    text = data.decode(encoding, "replace") if encoding else ""
    if not text.strip() or text.startswith(("%PDF", "{\\rtf")):
        raise InputError(f"{path} holds no plain text; {fix}.")
    return re.split(r"\n\s*\n", "\n".join(text.strip().splitlines()))
