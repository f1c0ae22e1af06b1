"""How agents divide their simulations among several scenes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints, Records
from ballgym.envs.lineups import lineups_from_file
from ballgym.envs.pool import episode_stimuli, make_simulator
from ballgym.envs.settings import Settings
from ballgym.evaluation.returns import Evaluation
from ballgym.physics.samples import YES
from ballgym.physics.streams import Stream, Use
from ballgym.results import TableBlock
from ballgym.tasks.stimuli import Stimuli

PARTS = {"right_scene": "right scene", "closest_rival": "closest rival", "the_rest": "the rest"}
"""The table's columns of shares, each with its label."""

COLUMNS = ["agent", "episodes", "simulations", *PARTS, *(f"{part}_se" for part in PARTS)]

_PROBES = 100
_PROBES_OF_A_FILE = 1000


def allocation_table(evaluations: Sequence[Evaluation]) -> pd.DataFrame:
    """Return the share of each agent's simulations that goes to each part of the line-up.

    The agents must have played the same episodes. With one scene, the table is empty.
    """
    first = evaluations[0]
    settings = first.settings
    if settings.scenes == 1:
        return pd.DataFrame(columns=COLUMNS)
    # Finding the rivals takes far more simulations than playing does, so not all episodes are used.
    affordable = settings.task.physics.tuning_trials // (2 * settings.scenes)
    count = min(len(first.episodes), max(affordable, 2))
    right, rival = right_scenes_and_rivals(settings, first.stream, count)

    episodes = np.arange(count)
    records = []
    for evaluation in evaluations:
        by_scene = evaluation.scenes["simulations"][:count].astype(float)
        in_all = by_scene.sum(axis=1)
        on_right = by_scene[episodes, right]
        on_rival = by_scene[episodes, rival]
        record = {"agent": evaluation.player.name, "episodes": count, "simulations": in_all.mean()}
        for part, spent in zip(
            PARTS, [on_right, on_rival, in_all - on_right - on_rival], strict=True
        ):
            record[part], record[f"{part}_se"] = _ratio_of_means(spent, in_all)
        records.append(record)
    return pd.DataFrame(records, columns=COLUMNS)


def allocation_block(table: pd.DataFrame, scenes: int) -> TableBlock:
    """Return the table as a report shows it."""
    text = table[["agent", "simulations", *PARTS]].rename(columns=PARTS)
    note = (
        f"The shares of all the simulations in the first {table['episodes'].iloc[0]:,} episodes. "
        "The closest rival is the wrong scene whose simulations most often vote yes. An agent "
        f"that takes the scenes in turn gives each about {1 / scenes:.3f}."
    )
    return TableBlock("allocation", "Where the simulations go", table, text, note)


def right_scenes_and_rivals(settings: Settings, stream: Stream, count: int) -> tuple[Ints, Ints]:
    """Return the right scene and its closest rival in each of a stream's first episodes.

    The closest rival is the wrong scene whose simulations most often vote yes. It is found with
    simulations that no agent has seen, so it is the same for all and owes nothing to their luck.
    """
    source = settings.trials
    trials = episode_stimuli(settings, stream, 0, count)
    if isinstance(source, Stimuli):
        rows = lineups_from_file(settings.task, source, settings.scenes, stream, 0, count)
        shown, positions = np.unique(rows, return_inverse=True)
        probes = max(_PROBES, min(_PROBES_OF_A_FILE, _PROBES * len(rows) // len(shown)))
        shares = _shares_of_yes(settings, source.take(shown), stream.seed, probes)[positions]
    else:
        shares = _shares_of_yes(settings, trials, stream.seed, _PROBES)

    # Ties are broken at random, since some agents favour the first scenes.
    jitter = np.random.default_rng(stream.seed).random(len(shares)) / (2 * _PROBES_OF_A_FILE)
    is_right = settings.task.answer.is_yes(trials).reshape(count, -1)
    closeness = np.where(is_right, -1, (shares + jitter).reshape(count, -1))
    return is_right.argmax(axis=1), closeness.argmax(axis=1)


def _shares_of_yes(settings: Settings, trials: Stimuli, seed: int, probes: int) -> Floats:
    """Return the share of so many fresh simulations of each trial that vote yes."""

    def share_of_yes(samples: Records, _: slice) -> Floats:
        share: Floats = (samples["vote"] == YES).mean(axis=1)
        return share

    stream = Stream(seed, "tune")
    keys = stream.keys(Use.SAMPLES, 0, len(trials))
    return make_simulator(settings, trials, stream).reduce(keys, probes, share_of_yes)


def _ratio_of_means(part: Floats, whole: Floats) -> tuple[float, float]:
    """Return the ratio, and its standard error by the delta method. With no whole, both are NaN."""
    if not whole.any():
        return np.nan, np.nan
    ratio = part.sum() / whole.sum()
    residuals = (part - ratio * whole) / whole.mean()
    return float(ratio), float(residuals.std(ddof=1) / np.sqrt(len(whole)))
