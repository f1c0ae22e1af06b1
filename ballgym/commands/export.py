"""An agent's trials as a response file, and as the frames that PyDDM and HSSM take."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Ints
from ballgym.data.datasets import RESPONSES_FILE, STIMULI_FILE, StimuliLike, load_stimuli
from ballgym.data.response_file import FORMAT_VERSION
from ballgym.data.tables.reading import MAX_ROWS
from ballgym.data.tables.writing import write_csv
from ballgym.errors import InputError, check_count, check_number
from ballgym.output import claim
from ballgym.scoring.behaviour import Behaviour, observe
from ballgym.scoring.likeness import betas_for
from ballgym.scoring.response import Betas
from ballgym.scoring.trial_level import episode_times
from ballgym.tasks.box.stimulus_file import write_stimuli
from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.hole import hamrick2015
from ballgym_agents.roster import AgentLike, Roster

PARTICIPANTS, RT_NOISE = 40, 0.3
FILES = (RESPONSES_FILE, STIMULI_FILE, "pyddm.csv", "hssm.csv")
_FEWEST_REPEATS = 100


@dataclass(frozen=True)
class SimulatedTrials:
    """`responses` has a response file's columns, and each trial's `simulations`."""

    stimuli: TrialSet
    responses: pd.DataFrame

    def to_pyddm(self) -> pd.DataFrame:
        """For `pyddm.Sample.from_pandas_dataframe`: `rt` in seconds, and `choice` 1 for "in"."""
        return self._timed_choices("choice", says_miss=0)

    def to_hssm(self) -> pd.DataFrame:
        """For `hssm.HSSM`: `rt` in seconds, and `response` 1 for "in" and -1 for "miss"."""
        return self._timed_choices("response", says_miss=-1)

    def write(self, folder: str | PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write the response file, its stimulus file and, for the hole task, the two frames."""
        tables = {RESPONSES_FILE: self.responses}
        if "response" in self.responses:
            tables |= {"pyddm.csv": self.to_pyddm(), "hssm.csv": self.to_hssm()}
        with claim(folder, FILES, overwrite=overwrite) as output:
            write_stimuli(self.stimuli, output.draft / STIMULI_FILE)
            for name, table in tables.items():
                write_csv(table, output.draft / name)
        return [Path(folder, name) for name in [STIMULI_FILE, *tables]]

    def _timed_choices(self, column: str, says_miss: int) -> pd.DataFrame:
        if "response" not in self.responses:
            raise InputError("PyDDM and HSSM model two choices; simulate the hole task for them.")
        rows = pd.Index(self.stimuli.stimulus).get_indexer(pd.Index(self.responses["stimulus"]))
        stimuli = self.stimuli.take(rows)
        return pd.DataFrame(
            {
                "rt": self.responses["rt_ms"] / 1000,
                column: np.where(self.responses["response"] == 1, 1, says_miss),
                "participant_id": self.responses["participant"],
                "bounces": stimuli.true_bounces,
                "hole_size": stimuli.hole_size,
                "margin": (stimuli.hole_size / 2 - abs(stimuli.true_y - stimuli.hole_y)).round(1),
            }
        )


def export(
    agent: AgentLike,
    stimuli: StimuliLike = hamrick2015.NAME,
    *,
    participants: int = PARTICIPANTS,
    rt_noise: float = RT_NOISE,
    seed: int = 0,
    **keywords: Any,
) -> SimulatedTrials:
    """Let `participants` copies of an agent, each named as simulated, answer every stimulus once.

    RTs follow the RT equation, with a model file's coefficients or else those that fit the 2015
    participants. `rt_noise` is the SD that is then added to each log RT. `keywords` are the env's.
    """
    roster = Roster([agent], seed, keywords)
    trials = load_stimuli(stimuli, roster.keywords.get("task"))
    task = roster.keywords.setdefault("task", trials.task)
    check_count("participants", participants, 1, MAX_ROWS // len(trials))
    check_number("rt_noise", rt_noise, 0, 3)
    repeats = max(participants, _FEWEST_REPEATS)
    (behaviour,) = observe(roster.agents, roster.settings, trials, seed, repeats)

    generator, count = np.random.default_rng(seed), len(behaviour.episodes)
    columns: dict[str, Any] = {
        "participant": _names(np.arange(count) // len(trials)),
        "stimulus": trials.stimulus[behaviour.stimulus],
    }
    if task == "hole":
        columns["response"] = (generator.random(count) < behaviour.chance_of_in()).astype(int)
        times = episode_times(behaviour, _betas(roster, behaviour))
        columns["rt_ms"] = (times * generator.lognormal(0, rt_noise, count)).round(1)
    else:
        places = generator.normal(behaviour.episodes["response"], behaviour.response.motor_sd)
        columns["paddle_y"] = places.clip(0, trials.height[behaviour.stimulus]).round(1)
    columns |= {"simulations": behaviour.episodes["simulations"], "format_version": FORMAT_VERSION}
    return SimulatedTrials(trials, pd.DataFrame(columns).head(participants * len(trials)))


def _names(numbers: Ints) -> Any:
    return np.array([f"simulated-{n + 1:03}" for n in range(numbers[-1] + 1)], object)[numbers]


def _betas(roster: Roster, behaviour: Behaviour) -> Betas:
    if behaviour.response.beta_ms is not None:
        return behaviour.response.beta_ms
    people = hamrick2015.people("hole")
    return betas_for(
        observe(roster.agents, roster.settings, people.stimuli, roster.seed)[0], people
    )
