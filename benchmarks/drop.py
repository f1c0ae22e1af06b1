"""The drop task: its kernel's speed, and how many simulations people seem to run in it."""

import sys
import tempfile
import time

import numpy as np

import ballgym
from ballgym.cli.own_code import import_file
from ballgym.results import number, with_span
from benchmarks.common import HERE, describe_machine, table
from benchmarks.question import ppo

GAIN, ONCE = "log_likelihood_gain", "one simulation"


def speed():
    """Each rate is the best of five. pymunk's spaces are built beforehand, and used again."""
    stimuli, example = ballgym.load_people("sosa2025").stimuli, HERE / "examples/pymunk_model.py"
    fall, world_of = import_file(example).fall, import_file(example).world_of
    scenes = [(row, world_of(row)) for row in stimuli.to_frame().itertuples()]

    def rate(count, work):
        began = time.process_time()
        work()
        return count * len(scenes) / (time.process_time() - began)

    def in_pymunk():
        return [fall(row, world, (0, row.gravity)) for row, world in scenes]

    rounds = [
        (rate(1, in_pymunk), rate(5000, lambda: ballgym.simulate(stimuli, 5000))) for _ in range(5)
    ]
    theirs, ours = np.max(rounds, axis=0)
    table(["pymunk", "ballgym", "ratio"], [[f"{x:,.0f}" for x in (theirs, ours, ours / theirs)]])


def training():
    """A default `train`, after a short run has compiled what it needs."""
    rows = []
    for task in ("hole", "drop"):
        for options in ({"steps": 20_000}, {}):
            with tempfile.TemporaryDirectory() as folder:
                began = time.process_time()
                ballgym.train(folder, task=task, **options)
        rows.append([task, round(time.process_time() - began)])
    table(["task", "CPU seconds"], rows)


def cells(measures, once):
    lead = measures[GAIN] - once[GAIN]
    likeness = [number(measures[n].value) if n in measures else "" for n in ("choice_r", "rt_r")]
    return [number(measures[GAIN].value), with_span(lead.value, lead.interval, "+"), *likeness]


def question():
    for experiment in (1, 2):
        people = ballgym.load_people("sosa2025", where={"experiment": experiment})
        began = time.process_time()
        fit = ballgym.fit(people)
        print(
            f"Experiment {experiment}, in {time.process_time() - began:.0f} CPU seconds.\n{fit}\n"
        )
        # The model was settled on every second scene, from the first. These are the others.
        ours, theirs = fit.held_out.predictions[1::2], people.means[1::2]
        print(
            "On the other scenes:", {n: ours[n].corr(theirs[n]) for n in ("p_yes", "rt_ms")}, "\n"
        )
        agents = ["sprt:2", "sprt:3", ppo("drop", 0.01)]
        named = ballgym.fit(people, rules=["fixed:1", *agents]).rivals
        rows = {"the fit": fit.held_out.statistics} | named | fit.rivals
        headers = ["model", "gain", "minus one simulation", "choice r", "RT r"]
        table(headers, ([name, *cells(each, fit.rivals[ONCE])] for name, each in rows.items()))


if __name__ == "__main__":
    describe_machine()
    for part in (speed, training, question):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
