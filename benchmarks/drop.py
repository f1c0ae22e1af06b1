"""The drop task: its kernel's speed, and how many simulations people seem to run in it."""

import sys
import tempfile
import time
from functools import partial

import ballgym
from ballgym.cli.own_code import import_file
from ballgym.results import number, with_span
from benchmarks.common import HERE, describe_machine, table
from benchmarks.question import ppo

GAIN = "log_likelihood_gain"
ONE_SIMULATION = "one simulation"


def cpu_seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def speed():
    """Print rollouts a second, as the best of five. pymunk's spaces are built beforehand."""
    stimuli = ballgym.load_people("sosa2025").stimuli
    example = import_file(HERE / "examples/pymunk_model.py")
    scenes = [(row, example.world_of(row)) for row in stimuli.to_frame().itertuples()]

    def in_pymunk():
        for row, world in scenes:
            example.fall(row, world, (0, row.gravity))

    def in_ballgym():
        ballgym.simulate(stimuli, 5000)

    theirs = len(scenes) / min(cpu_seconds(in_pymunk) for _ in range(5))
    ours = 5000 * len(scenes) / min(cpu_seconds(in_ballgym) for _ in range(5))
    rates = [f"{rate:,.0f}" for rate in (theirs, ours, ours / theirs)]
    table(["pymunk", "ballgym", "ratio"], [rates])


def training():
    """Print the time of a default `train`, after a short run has compiled what it needs."""
    rows = []
    for task in ("hole", "drop"):
        with tempfile.TemporaryDirectory() as folder:
            ballgym.train(f"{folder}/short", task=task, steps=20_000)
            seconds = cpu_seconds(partial(ballgym.train, f"{folder}/default", task=task))
        rows.append([task, round(seconds)])
    table(["task", "CPU seconds"], rows)


def cells(measures, of_one_simulation):
    """Return a model's gain, its lead over one simulation, and its two correlations."""
    lead = measures[GAIN] - of_one_simulation[GAIN]
    row = [number(measures[GAIN].value), with_span(lead.value, lead.interval, "+")]
    for name in ("choice_r", "rt_r"):
        row.append(number(measures[name].value) if name in measures else "")
    return row


def question():
    """Print each experiment's fit, and how other stopping rules compare with it."""
    for experiment in (1, 2):
        people = ballgym.load_people("sosa2025", where={"experiment": experiment})
        began = time.process_time()
        fit = ballgym.fit(people)
        seconds = time.process_time() - began
        print(f"Experiment {experiment}, in {seconds:.0f} CPU seconds.\n{fit}\n")

        # The model was settled on every second scene, from the first. These are the others.
        predicted = fit.held_out.predictions[1::2]
        observed = people.means[1::2]
        correlations = {name: predicted[name].corr(observed[name]) for name in ("p_yes", "rt_ms")}
        print("On the other scenes:", correlations, "\n")

        agents = ["fixed:1", "sprt:2", "sprt:3", ppo("drop", 0.01)]
        named = ballgym.fit(people, rules=agents).rivals
        models = {"the fit": fit.held_out.statistics} | named | fit.rivals
        baseline = fit.rivals[ONE_SIMULATION]
        rows = [[name, *cells(measures, baseline)] for name, measures in models.items()]
        table(["model", "gain", "minus one simulation", "choice r", "RT r"], rows)


if __name__ == "__main__":
    describe_machine()
    for part in (speed, training, question):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
