"""Do a fit's explanations and intervals hold, in simulated within-person studies?

Each study has 24 people, with 30 hole trials in each of two conditions. Run it with names of kinds
to run only those.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import ballgym
from ballgym import InternalModel, ModelFile
from ballgym.commands.export import Participants
from ballgym.commands.power import simulated_study
from ballgym.fitting.trials import TrialsObjective
from ballgym.response.effects import template_of
from ballgym.scoring.likeness import TimedChoices
from ballgym.threads import one_blas_thread

STUDY = """stimuli = "stimuli.csv"
[[block]]
condition = "a"
trials = 30
[[block]]
condition = "b"
trials = 30
"""
SPEEDS = {"base_ms": 0.3, "simulation_ms": 0.3}
MEASURES = ("mean_simulations", "simulation_ms", "base_ms")
DEFAULT_FIT = {"fit_noise": True, "rules": ["sprt", "capped", "fixed", "optimal"]}


def agent(threshold=2, base=1.0, simulation=1.0):
    betas = [684 * base, 46 * simulation, 64 * simulation]
    response = {"beta_ms": betas, "rt_noise": 0.3, "lapse": 0.03, "stray": 0.01}
    policy = {"threshold_in": threshold, "threshold_miss": threshold}
    return ModelFile(InternalModel(), policy, response)


KINDS = {
    "rule": ("rule", {"a": agent(2), "b": agent(3)}, {}),
    "nothing": ("nothing", agent(), {}),
    "simulation": ("simulation_ms", {"a": agent(), "b": agent(simulation=1.6)}, {}),
    "base": ("base_ms", {"a": agent(), "b": agent(base=1.2)}, {}),
    "people-differ": (
        "rule",
        agent(),
        {"vary": SPEEDS | {"a.threshold": [1, 2, 3], "b.threshold": [2, 3, 4]}},
    ),
    "rule-default-fit": ("rule", {"a": agent(2), "b": agent(3)}, DEFAULT_FIT),
    "nothing-default-fit": ("nothing", agent(), DEFAULT_FIT),
}


@one_blas_thread()
def one_study(simulated, truth, repeat):
    people, start = simulated.run(24, repeat)[0], time.process_time()
    posterior = simulated.fit(people)
    chances = posterior.explanations().set_index("differs")["probability"]
    intervals = posterior.contrasts().set_index("measure")["interval"]
    row = {"named rightly": chances.index[0] == truth, "claims one": chances["nothing"] < 0.05}
    row["simulations told apart"] = intervals["mean_simulations"][0] > 0
    for name in MEASURES:
        low, high = intervals[name]
        row[f"holds {name}"] = low <= simulated.truth[name].diff()["b"] <= high
    behaviour = simulated.population.behaviour
    estimate = behaviour.group(behaviour.trials()).estimate
    for name in ("base_ms", "simulation_ms", "per_bounce", "rt_noise", "lapse"):
        low, high = posterior.interval(name)
        row[f"holds the group's {name}"] = (
            low <= estimate.process.natural(estimate.group)[name] <= high
        )
    return row | {"CPU s": time.process_time() - start}


@one_blas_thread()
def each_person(simulated, repeat):
    """Whether each person's interval holds their mean simulations, and the thresholds in it."""
    people, truth = simulated.run(40, repeat)
    found = simulated.fit(people).participants()
    low, high = np.transpose(found["mean_simulations_interval"].tolist())
    means = truth.groupby("threshold")["mean_simulations"].mean()
    own = truth["mean_simulations"].to_numpy()
    by_threshold = np.outer(means, own / means[truth["threshold"]])
    return pd.DataFrame(
        {
            "holds": (low <= own) & (own <= high),
            "spans": ((low <= by_threshold) & (by_threshold <= high)).sum(axis=0),
            "found": found["threshold_in"] == truth["threshold"],
            "threshold": truth["threshold"],
        }
    )


@one_blas_thread()
def effects_held(simulated, repeat):
    """Whether the intervals of a trial's load, a person's age and their product hold the truth."""
    people, generator = simulated.run(24, repeat)[0], np.random.default_rng(repeat)
    table = people.responses.copy()
    table["load"] = generator.integers(2, size=len(table))
    table["age"] = generator.uniform(20, 70, 24)[table["participant"]]
    table["rt_ms"] *= np.exp(0.1 * table["load"] + 0.005 * table["age"])
    people = replace(people, responses=table)
    template = template_of(people, None, ["rt_ms ~ load * age"])
    objective = TrialsObjective(TimedChoices(people, people.task, 0, template))
    posterior, held = objective.weigh(simulated.candidates), {}
    for name, truth in {"load": 0.1, "age": 0.005, "age:load": 0}.items():
        low, high = posterior.interval(f"rt_ms ~ {name}")
        held[name] = low <= truth <= high
    return held


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=[*KINDS, "people", "effects"])
    parser.add_argument("--studies", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    repeats, workers, rows = range(options.studies), Parallel(options.jobs), {}
    with tempfile.TemporaryDirectory() as folder:
        ballgym.design(n=120, out=folder, seed=options.seed)
        (study := Path(folder, "study.toml")).write_text(STUDY)
        (plain := Path(folder, "plain.toml")).write_text('stimuli = "stimuli.csv"')
        for name in (each for each in options.kinds if each in KINDS):
            truth, agents, more = KINDS[name]
            simulated = simulated_study(
                Participants.of(agents, study, None, options.seed, {}), **{"vary": SPEEDS} | more
            )
            simulated.fit(simulated.run(4, options.studies)[0])
            table = pd.DataFrame(workers(delayed(one_study)(simulated, truth, r) for r in repeats))
            rows[name] = table.sum().to_dict() | {"CPU s": table["CPU s"].mean().round(2)}
            print(name, rows[name], flush=True)
        if "effects" in options.kinds:
            simulated = simulated_study(
                Participants.of(agent(), study, None, options.seed, {}), SPEEDS
            )
            held = workers(delayed(effects_held)(simulated, each) for each in repeats)
            print("Intervals of effects that hold:", pd.DataFrame(held).sum().to_dict())
        if "people" in options.kinds:
            vary = SPEEDS | {"threshold": [1, 2, 3, 4]}
            simulated = simulated_study(
                Participants.of("sprt:2", plain, None, options.seed, {}), vary, rival="fixed"
            )
            table = pd.concat(workers(delayed(each_person)(simulated, each) for each in repeats))
            print(f"\nOf {len(table)} people, by true threshold:")
            print(
                table.groupby("threshold").agg(
                    {"holds": "mean", "spans": "median", "found": "mean"}
                )
            )
            print(f"All: {table['holds'].mean():.1%} held; median span {table['spans'].median()}")
    print(f"\nOf {options.studies} studies of each kind:\n{pd.DataFrame(rows).to_string()}")


if __name__ == "__main__":
    main()
