"""A study says who sees what, in which blocks. It comes from a TOML file, or from options."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Floats, Ints
from ballgym.data.response_file import RESPONSE_COLUMNS
from ballgym.envs.settings import TrialsLike, load_trials
from ballgym.errors import InputError, check_choice, check_count, check_number, naming
from ballgym.files import check_format_version, read_toml
from ballgym.papers.datasets import datasets, load_people, load_stimuli
from ballgym.physics.streams import Stream
from ballgym.stimulus_file import StimuliLike, stimulus_columns
from ballgym.tables.cells import find_column, folded
from ballgym.tables.reading import encoding_of, read_table
from ballgym.tasks.base import Task, TaskLike, get_task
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
_KINDS = {str: "text in quotes", bool: "true or false", list: "tables that start with [[block]]"}
_PRACTICE, _FRESH_TRIALS = 7, 48
_MOST_BLOCKS, _MOST_TRIALS, _MOST_TEXT_BYTES = 40, 10_000, 200_000
_RECORDED = """block colours_swapped consent_at correct dropped_frames finished frame_ms group key
    list list_from lost_focus mouse_moved points prolific_session prolific_study reloads scale
    shown_again simulations sitting started_at stimulus_columns study task trial_type yes_key"""


class Block(NamedTuple):
    """`condition` is None in a study that has no blocks of its own."""

    condition: str | None
    instructions: str
    trials: int
    deadline_s: float | None
    feedback: bool


class ScoredTrials(NamedTuple):
    """One person's trials in order. `block` counts from 1, and no deadline is an infinite one."""

    stimulus: Ints
    block: Ints
    condition: NDArray[Any]
    deadline_s: Floats


@dataclass(frozen=True)
class Study:
    """`paths` holds the rows of the stimuli that show each motion, of which a person gets one.

    `extras` has the stimulus file's own further columns, with a row for each stimulus.
    """

    task: Task[Any]
    stimuli: Stimuli
    extras: pd.DataFrame
    paths: list[Ints]
    blocks: list[Block]
    order: str
    practice: int
    consent: list[str]
    seed: int

    @cached_property
    def orders(self) -> list[list[int]]:
        """The sequences of blocks, which people get in turn."""
        size = len(self.blocks)
        if self.order == "between":
            return [[each] for each in range(size)]
        if self.order == "fixed" or size == 1:
            return [list(range(size))]
        # Williams's Latin square, in which each block also follows every other equally often.
        first = [(each + 1) // 2 if each % 2 else -each // 2 for each in range(size)]
        square = [[(each + turn) % size for each in first] for turn in range(size)]
        return square + [row[::-1] for row in square if size % 2]

    @property
    def most_trials(self) -> int:
        """The most scored trials that one person gets."""
        return max(sum(self.blocks[each].trials for each in order) for order in self.orders)

    def blocks_of(self, person: int) -> list[Block]:
        return [self.blocks[each] for each in self.orders[person % len(self.orders)]]

    def swaps_keys(self, person: int) -> bool:
        """Each order of blocks has both layouts of the keys within two rounds of people.

        Going by the parity of the round's bits also crosses them with a path's 2, 4 or 8 stimuli.
        """
        turn, order = divmod(person, max(len(self.orders), 2))
        return ((turn % 16).bit_count() + order // (1 if self.order == "between" else 2)) % 2 == 1

    def scored_trials(self, person: int) -> ScoredTrials:
        """The trials of the person with this number, from 0 up.

        The blocks take neighbouring stretches of a ring of the paths. From one person to the next,
        the stretches move along the ring, and each path shows its next stimulus.
        """
        order, (stimuli, firsts, versions) = self.orders[person % len(self.orders)], self._ring
        # Between people, each block goes through the same stimuli.
        between = self.order == "between"
        turn, orders = (person // len(self.orders), 1) if between else (person, len(self.orders))
        sizes, paths = [self.blocks[each].trials for each in sorted(order)], len(self.paths)
        grain, cycle = math.gcd(paths, *sizes), int(np.lcm.reduce(versions))
        step = next(each for each in count(min(sizes)) if math.gcd(each, paths) == grain)
        start = step * _crossed(turn, paths // grain, orders * cycle)
        places = (start + np.arange(sum(sizes))) % paths
        rows = stimuli[firsts[places] + _crossed(turn, cycle, orders) % versions[places]]
        stretches = dict(zip(sorted(order), np.split(rows, np.cumsum(sizes)), strict=False))

        generator, blocks = np.random.default_rng([self.seed, person]), self.blocks_of(person)
        block = np.repeat(np.arange(len(blocks)), [each.trials for each in blocks])
        return ScoredTrials(
            np.concatenate([generator.permutation(stretches[each]) for each in order]),
            block + 1,
            np.array([each.condition for each in blocks], object)[block],
            np.array([each.deadline_s or math.inf for each in blocks])[block],
        )

    @cached_property
    def _ring(self) -> tuple[Ints, Ints, Ints]:
        """All paths' stimuli and, around the ring, where each path's start and how many they are.

        The right answers alternate among a path's stimuli, and from one path to the next.
        """
        yes = self.task.answer.target(self.stimuli)[0] == 1
        paths = [np.roll(own[_in_turn(yes[own])], -turn) for turn, own in enumerate(self.paths)]
        stimuli, versions = np.concatenate(paths), np.array([len(own) for own in paths])
        firsts = np.cumsum(versions) - versions
        kinds = 2 * yes[stimuli[firsts]] + yes[stimuli[firsts + 1 % versions]]
        ring = np.random.default_rng(self.seed).permutation(len(paths))
        ring = ring[_in_turn(kinds[ring])]
        return stimuli, firsts[ring], versions[ring]


def _in_turn(kinds: NDArray[Any]) -> Ints:
    """An order in which each kind is spread evenly among the others."""
    places = np.empty(len(kinds))
    for kind in np.unique(kinds):
        own = kinds == kind
        places[own] = (np.arange(own.sum()) + 0.5) / own.sum()
    return np.lexsort([kinds, places])


def _crossed(person: int, levels: int, others: int) -> int:
    """A level that changes with each person, and meets each of `others` that do so too."""
    return (person + person % (levels * others) // math.lcm(levels, others)) % levels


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
    with naming(study):
        return _study(_settings(document, Path(study).parent, given), task, seed)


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


def _check_table(table: dict[str, Any], kinds: dict[str, Any]) -> None:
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
    names: dict[str, str] = {}
    apart, left = repeats or settings.get("order") == "between", paths
    check_count("the number of blocks", len(tables), 1, _MOST_BLOCKS)
    for number, table in enumerate(tables, 1):
        with naming(f"block {number}"):
            if not isinstance(table, dict):
                raise InputError(f"it is {table!r}; give {_KINDS[list]}.")
            _check_table(table, Block.__annotations__ | {"condition": str})
            condition = table.get("condition", f"block{number}").strip()
            _check_condition(condition, names)
            if "deadline_s" in table:
                check_number("deadline_s", table["deadline_s"], 0.1, 60)
            size = check_count("trials", table.get("trials", 1), 1, _MOST_TRIALS)
            if size > left and not repeats:
                raise InputError(
                    f"its trials need {size} of the stimuli's {paths} paths, and {left} are left, "
                    "since nobody sees one twice; give fewer trials or more stimuli, or put "
                    "repeat_paths = true at the top."
                )
        left -= 0 if apart else size
        own = Block(None, "", 0, procedure.deadline_s, feedback=True)._replace(**table)
        blocks.append(own._replace(condition=condition) if settings.get("block") else own)
    total = min(paths, settings.get("length", procedure.length or _MOST_TRIALS))
    sizes = [each.trials for each in blocks]
    share = total if apart else (total - sum(sizes)) // max(sizes.count(0), 1)
    return [each._replace(trials=each.trials or max(share, 1)) for each in blocks]


def _check_condition(name: str, earlier: dict[str, str]) -> None:
    """The data's reader must tell it from a blank, and from the `earlier` names, which it joins."""
    table = read_table(pd.DataFrame({"block": [1], "condition": [name]}), ["block"])
    if not (read := folded(table.typed("condition")[0])) or not name.isprintable():
        raise InputError(f"condition is {name!r}; give a one-line name that is not read as blank.")
    if (other := earlier.setdefault(read, name)) != name:
        raise InputError(f"condition is {name!r}, which is read as one with {other!r}; rename it.")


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
    for header in table.unread():
        cells = table.typed(header)
        cells = table.labels(header) if cells.dtype.kind in "Ob" else cells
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
