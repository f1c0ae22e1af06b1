"""Does `fit --condition` claim only what a study can show?

The simulated studies have 24 people, with about 60 hole trials each, and get the default fit. The
splits give real trials a condition at random, so that nothing truly differs, and hold the noise.
Name some kinds of study to run only those.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

import ballgym
from ballgym import InternalModel, ModelFile
from ballgym.commands.enrolling import enrol
from ballgym.fitting.candidates import choose_candidates
from ballgym.fitting.trials import TrialsObjective
from ballgym.papers.candidates import default_candidates
from ballgym.parameters import field_values
from ballgym.response.formulas import template_of
from ballgym.scoring.timed import TimedChoices
from ballgym.simulated_people.study import simulated_study
from ballgym.threads import one_blas_thread
from benchmarks.common import describe_machine, table

PEOPLE = 24
STIMULI = 120
SPEEDS = {"base_ms": 0.3, "simulation_ms": 0.3}
RESPONSE = {"beta_ms": [684, 46, 64], "rt_noise": 0.3, "lapse": 0.03, "stray": 0.01}
USUAL = InternalModel()
NOISIER = InternalModel(position_sd=45, heading_kappa=30, bounce_kappa=15)
DRIFTS = {"a": 1.0, "b": 0.5}
TWO_BLOCKS = """stimuli = "stimuli.csv"
repeat_paths = {repeat_paths}
[[block]]
condition = "a"
trials = {trials}
[[block]]
condition = "b"
trials = {trials}
"""
REAL_DATA = {
    "sosa2025": {"data": "sosa2025", "where": {"experiment": 1}},
    "smith2017": {"data": "smith2017"},
}


def sprt(threshold, model=USUAL):
    return ModelFile(model, {"threshold_in": threshold, "threshold_miss": threshold}, RESPONSE)


def simulate(seed, first, second, trials=30):
    """Return new stimuli, and the trials of people who do a block in each of two conditions."""
    with tempfile.TemporaryDirectory() as folder:
        ballgym.design(n=STIMULI, out=folder, seed=seed)
        study = Path(folder, "study.toml")
        study.write_text(TWO_BLOCKS.format(trials=trials, repeat_paths=str(trials > 30).lower()))
        participants = enrol({"a": first, "b": second}, study, seed=seed)
    people, _ = simulated_study(participants, SPEEDS).run(PEOPLE, 0)
    columns = ["participant", "stimulus", "trial", "condition", "response", "rt_ms"]
    return people.stimuli, people.trials[columns].sort_values("condition", kind="stable")


def random_half(values, seed):
    """Return the condition "a" or "b" for each row, by a random half of the distinct values."""
    distinct = np.random.default_rng(seed).permutation(np.unique(values))
    return np.where(np.isin(values, distinct[::2]), "a", "b")


def within_people(first, second, seed):
    stimuli, trials = simulate(seed, first, second)
    return ballgym.load_people(trials, stimuli)


def apart(column, seed):
    """Return thresholds of 2 and 3, with each stimulus or each person in only one of them."""
    stimuli, trials = simulate(seed, sprt(2), sprt(3), trials=60)
    is_kept = trials["condition"] == random_half(trials[column], seed)
    return ballgym.load_people(trials[is_kept], stimuli)


def diffusing(seed):
    """Return random walks in steps of 1 ms, whose drift is half as strong in one condition."""
    stimuli, trials = simulate(seed, sprt(2), sprt(2))
    generator = np.random.default_rng(seed)
    says_in = ballgym.simulate(stimuli, 2000).set_index("stimulus")["p_in"]
    log_odds = trials["stimulus"].map(np.log((says_in + 0.01) / (1.01 - says_in))).to_numpy()
    person, _ = pd.factorize(trials["participant"])
    gain, bound, delay_ms = generator.lognormal(np.log([0.8, 0.8, 500]), 0.2, (PEOPLE, 3))[person].T
    drift = gain * trials["condition"].map(DRIFTS).to_numpy() * log_odds

    position = np.zeros(len(trials))
    rt_ms = delay_ms + generator.uniform(-100, 100, len(trials))
    going = np.ones(len(trials), bool)
    while going.any():
        position[going] += generator.normal(drift[going] / 1000, 1000**-0.5)
        rt_ms[going] += 1
        going = abs(position) < bound
    trials = trials.assign(response=(position > 0).astype(int), rt_ms=rt_ms)
    return ballgym.load_people(trials, stimuli)


@cache
def real_people(name):
    return ballgym.load_people(**REAL_DATA[name])


def split(name, column, seed):
    """Return real trials, with a condition that a random half of the stimuli or people are in."""
    people = real_people(name)
    units = people.trials[column]
    halves = dict(zip(units, random_half(units, seed), strict=True))
    return replace(
        people,
        responses=people.responses.assign(condition=people.responses[column].map(halves)),
        unscored=people.unscored.assign(condition=people.unscored[column].map(halves)),
    )


SIMULATED = {
    "nothing": partial(within_people, sprt(2), sprt(2)),
    "noise": partial(within_people, sprt(2), sprt(2, NOISIER)),
    "drift": diffusing,
    "thresholds": partial(within_people, sprt(2), sprt(3)),
    "thresholds-by-stimulus": partial(apart, "stimulus"),
    "thresholds-by-person": partial(apart, "participant"),
}
SPLITS = {
    f"{name}-by-{unit}": partial(split, name, column)
    for name in REAL_DATA
    for unit, column in {"stimulus": "stimulus", "person": "participant"}.items()
}


def explanations(people, hold_noise):
    """Return the explanations that `fit` gives. Its folds and rivals do not affect them."""
    model = people.task.default_model if hold_noise else None
    fixed = field_values(model) if hold_noise else {}
    candidates = choose_candidates(default_candidates(people), people, (), model, fixed)
    template = template_of(people, "condition", [])
    objective = TrialsObjective(TimedChoices(people, people.task, 0, template))
    return objective.weigh(candidates).explanations().set_index("differs")["probability"]


def verdicts(probabilities):
    """Return whether a fit claimed a difference, and which causes it named."""

    def is_named(cause):
        return (
            probabilities[[cause in name.split(" and ") for name in probabilities.index]].sum()
            > 0.5
        )

    claims = probabilities["nothing"] < 0.05
    return [claims, is_named("rule"), is_named("noise"), claims and is_named("rule")]


def run(kind, seeds, verbose):
    """Return a row of the table: the counts of each verdict, and the CPU seconds of one fit."""
    make_people = (SIMULATED | SPLITS)[kind]
    counts = np.zeros(4, int)
    seconds = 0
    for seed in seeds:
        people = make_people(seed)
        start = time.process_time()
        probabilities = explanations(people, hold_noise=kind in SPLITS)
        seconds += time.process_time() - start
        counts += verdicts(probabilities)
        if verbose:
            print(kind, seed, probabilities[probabilities > 0.03].round(2).to_dict(), flush=True)
    return [kind, *counts, f"{seconds / len(seeds):.1f}"]


@one_blas_thread()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=[*SIMULATED, *SPLITS])
    parser.add_argument("--studies", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0, help="that of the first study")
    parser.add_argument("--verbose", action="store_true", help="print each study's explanations")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.studies)
    describe_machine()
    headers = [
        "study",
        "claimed",
        "named the rule",
        "named the noise",
        "claimed and named the rule",
    ]
    table([*headers, "CPU s a fit"], (run(kind, seeds, options.verbose) for kind in options.kinds))


if __name__ == "__main__":
    main()
