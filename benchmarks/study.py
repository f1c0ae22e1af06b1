"""Do a fit's explanations and intervals hold, in simulated within-person studies?

Each study has 24 people, with 30 hole trials in each of two conditions. Name some kinds of study to
run only those.
"""

import argparse
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import ballgym
from ballgym import InternalModel, ModelFile
from ballgym.commands.enrolling import enrol
from ballgym.fitting.trials import TrialsObjective
from ballgym.response.formulas import template_of
from ballgym.scoring.timed import TimedChoices
from ballgym.simulated_people.differences import true_values
from ballgym.simulated_people.study import simulated_study
from ballgym.threads import one_blas_thread

TWO_BLOCKS = """stimuli = "stimuli.csv"
[[block]]
condition = "a"
trials = 30
[[block]]
condition = "b"
trials = 30
"""
PEOPLE = 24
SPEEDS = {"base_ms": 0.3, "simulation_ms": 0.3}
DEFAULT_FIT = {"fit_noise": True, "rules": ["sprt", "capped", "fixed", "optimal"]}
GROUP_VALUES = ("base_ms", "simulation_ms", "per_bounce", "rt_noise", "lapse")
EFFECTS = {"load": 0.1, "age": 0.005, "age:load": 0}


def agent(threshold=2, base=1.0, simulation=1.0):
    """Return SPRT with Hamrick et al.'s times, of which `base` and `simulation` are factors."""
    beta_ms = [684 * base, 46 * simulation, 64 * simulation]
    response = {"beta_ms": beta_ms, "rt_noise": 0.3, "lapse": 0.03, "stray": 0.01}
    policy = {"threshold_in": threshold, "threshold_miss": threshold}
    return ModelFile(InternalModel(), policy, response)


@dataclass
class Kind:
    """A kind of study: what truly differs, who takes part, and further arguments of `power`."""

    differs: str
    agents: object
    options: dict = field(default_factory=dict)


KINDS = {
    "rule": Kind("rule", {"a": agent(2), "b": agent(3)}),
    "nothing": Kind("nothing", agent()),
    "simulation": Kind("simulation_ms", {"a": agent(), "b": agent(simulation=1.6)}),
    "base": Kind("base_ms", {"a": agent(), "b": agent(base=1.2)}),
    "people-differ": Kind(
        "rule", agent(), {"vary": SPEEDS | {"a.threshold": [1, 2, 3], "b.threshold": [2, 3, 4]}}
    ),
    "rule-default-fit": Kind("rule", {"a": agent(2), "b": agent(3)}, DEFAULT_FIT),
    "nothing-default-fit": Kind("nothing", agent(), DEFAULT_FIT),
}


def holds(interval, truth):
    low, high = interval
    return low <= truth <= high


@one_blas_thread()
def check_conditions(simulated, differs, repeat):
    """Fit one study, and return what it got right."""
    people, _ = simulated.run(PEOPLE, repeat)
    start = time.process_time()
    posterior = simulated.fit(people)
    probabilities = posterior.explanations().set_index("differs")["probability"]
    contrasts = posterior.contrasts().set_index("measure")["interval"]
    row = {
        "named rightly": probabilities.index[0] == differs,
        "claims a difference": probabilities["nothing"] < 0.05,
    }

    behaviour = simulated.population.behaviour
    estimate = behaviour.group(behaviour.trials()).estimate
    by_condition = estimate.process.natural(estimate.group, np.arange(2))
    by_condition["mean_simulations"] = true_values(behaviour)["mean_simulations"].to_numpy()
    for name in ("mean_simulations", "simulation_ms", "base_ms"):
        in_a, in_b = np.resize(by_condition[name], 2)
        row[f"holds {name}"] = holds(contrasts[name], in_b - in_a)
    overall = estimate.process.natural(estimate.group)
    for name in GROUP_VALUES:
        row[f"holds the group's {name}"] = holds(posterior.interval(name), overall[name])
    row["CPU s"] = time.process_time() - start
    return row


@one_blas_thread()
def check_people(simulated, repeat):
    """Fit one study of 40 people, and return what it got right of each of them."""
    people, truth = simulated.run(40, repeat)
    found = simulated.fit(people).participants()
    low, high = np.transpose(found["mean_simulations_interval"].tolist())
    simulations = truth["mean_simulations"].to_numpy()
    usual = truth.groupby("threshold")["mean_simulations"].mean()
    # [threshold, person]: what each person would have run on their trials, at each threshold.
    at_each_threshold = np.outer(usual, simulations / usual[truth["threshold"]])
    is_within = (low <= at_each_threshold) & (at_each_threshold <= high)
    return pd.DataFrame(
        {
            "threshold": truth["threshold"],
            "holds": (low <= simulations) & (simulations <= high),
            "thresholds spanned": is_within.sum(axis=0),
            "threshold found": found["threshold_in"] == truth["threshold"],
        }
    )


@one_blas_thread()
def check_effects(simulated, repeat):
    """Fit one study with effects of load and age, and return whether their intervals hold."""
    people, _ = simulated.run(PEOPLE, repeat)
    generator = np.random.default_rng(repeat)
    table = people.responses.copy()
    table["load"] = generator.integers(2, size=len(table))
    table["age"] = generator.uniform(20, 70, PEOPLE)[table["participant"]]
    table["rt_ms"] *= np.exp(EFFECTS["load"] * table["load"] + EFFECTS["age"] * table["age"])
    people = replace(people, responses=table)
    template = template_of(people, None, ["rt_ms ~ load * age"])
    objective = TrialsObjective(TimedChoices(people, people.task, 0, template))
    posterior = objective.weigh(simulated.candidates)
    return {
        name: holds(posterior.interval(f"rt_ms ~ {name}"), truth) for name, truth in EFFECTS.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=[*KINDS, "people", "effects"])
    parser.add_argument("--studies", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()

    def repeat(check, *arguments):
        jobs = (delayed(check)(*arguments, number) for number in range(options.studies))
        return Parallel(options.jobs)(jobs)

    with tempfile.TemporaryDirectory() as folder:
        ballgym.design(n=120, out=folder, seed=options.seed)
        two_blocks = Path(folder, "two_blocks.toml")
        two_blocks.write_text(TWO_BLOCKS)
        one_block = Path(folder, "one_block.toml")
        one_block.write_text('stimuli = "stimuli.csv"')

        counts = {}
        for name, kind in KINDS.items():
            if name not in options.kinds:
                continue
            participants = enrol(kind.agents, two_blocks, seed=options.seed)
            simulated = simulated_study(participants, **{"vary": SPEEDS} | kind.options)
            spare, _ = simulated.run(4, options.studies)
            simulated.fit(spare)  # This works out the policies, so that no timed fit has to.
            table = pd.DataFrame(repeat(check_conditions, simulated, kind.differs))
            counts[name] = table.sum().to_dict() | {"CPU s": table["CPU s"].mean().round(2)}
        if counts:
            print(f"Of {options.studies} studies of each kind:\n{pd.DataFrame(counts).to_string()}")

        if "effects" in options.kinds:
            simulated = simulated_study(enrol(agent(), two_blocks, seed=options.seed), SPEEDS)
            held = pd.DataFrame(repeat(check_effects, simulated))
            print("\nIntervals of effects that hold:", held.sum().to_dict())

        if "people" in options.kinds:
            participants = enrol("sprt:2", one_block, seed=options.seed)
            vary = SPEEDS | {"threshold": [1, 2, 3, 4]}
            simulated = simulated_study(participants, vary, rival="fixed")
            table = pd.concat(repeat(check_people, simulated))
            summary = {"holds": "mean", "thresholds spanned": "median", "threshold found": "mean"}
            print(f"\nOf {len(table)} people, by true threshold:")
            print(table.groupby("threshold").agg(summary))
            print("Of all:", table.agg(summary).to_dict())


if __name__ == "__main__":
    main()
