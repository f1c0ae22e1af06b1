"""The time and peak memory of every command, in fresh processes, on usual and on large inputs."""

import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

import ballgym
from ballgym.physics.streams import Stream
from ballgym.tables.limits import MAX_ROWS
from ballgym.tasks.registry import get_task
from benchmarks.common import HERE, describe_machine, environment_of, read_options, table

RULE = "own_rule.py:Collapsing"
MODEL = "own_model.py:NoBounces"
POWER = "power a=sprt:2 b=sprt:3 --study study.toml --vary base_ms=0.3"
LARGE_STIMULI = 4000
"""About ten times as many stimuli as the published experiments had."""

FIRST_STEP = """
import gymnasium, ballgym
env = gymnasium.make("ballgym/Hole-v0")
env.reset()
env.step(0)
"""
MAKE_DEMO = """
import subprocess, sys
for command in ("train --out out", "compare out --out out/report"):
    subprocess.check_call([sys.executable, "-m", "ballgym", *command.split()])
"""
SMALL_INPUTS = {
    "wandering.toml": "format_version = 1\n[model]\ndrift_kappa = 100\n",
    "grid.toml": "format_version = 1\n[grid]\nseed = [0, 1]\nsteps = 100_000\n",
    "study.toml": 'stimuli = "study/stimuli.csv"\n'
    '[[block]]\ncondition = "a"\ntrials = 30\n'
    '[[block]]\ncondition = "b"\ntrials = 30\n',
}
# A child's peak memory starts at its parent's, so this small process stands in between.
TIMER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
RSS_UNITS_PER_MB = 1e6 if sys.platform == "darwin" else 1e3


class TaskInputs(NamedTuple):
    """What the commands are given in one task."""

    name: str
    agent: str
    data_set: str
    fit: str = "fit"

    def case(self, command):
        if self.name == "hole":
            return Case(command)
        return Case(f"{command} --task {self.name}")


TASKS = [
    TaskInputs("hole", "sprt:2", "hamrick2015"),
    TaskInputs("catch", "fixed:2", "hamrick2015"),
    TaskInputs("red-green", "sprt:2", "smith2017"),
    TaskInputs("drop", "sprt:2", "sosa2025", fit="fit --data sosa2025 --where experiment=1"),
]


SETTINGS = [
    ("margin", "--observation samples"),
    ("wald", "--observation latest"),
    ("shrink", "--task catch --observation samples --aim"),
    ("msprt:active", "--scenes 3"),
    ("msprt:active", "--scenes 16 --cost 0.002 --max-simulations 100"),
]
"""The envs' further settings, as a rule that is made for each, and the options that choose it."""


@dataclass(frozen=True)
class Case:
    """One row of a table."""

    command: str
    script: str | None = None
    """Python code to run, if `command` is only a name for it."""
    cold: bool = False
    """Whether it starts with nothing compiled."""
    status: int = 0
    """The exit status that it should end with."""

    @property
    def label(self):
        if self.cold:
            return f"with nothing compiled: {self.command}"
        return self.command

    @property
    def python_arguments(self):
        if self.script:
            return ["-c", self.script]
        return ["-m", "ballgym", *self.command.split()]


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def warm_up_cases():
    """Yield quick commands that compile what the measured ones need."""
    for task in TASKS:
        yield task.case("compare --episodes 100")
        yield task.case(f"watch {task.agent} --episodes 1 --scale 0.3 --out out.gif")
    yield Case(f"compare --episodes 100 --model {MODEL}")
    yield Case("score sprt:2 --model hamrick2015")
    for _, options in SETTINGS:
        yield Case(f"compare --episodes 100 {options}")


def usual_cases():
    yield Case("first step", FIRST_STEP, cold=True)
    yield Case("score sprt:2", cold=True)
    yield Case("make demo", MAKE_DEMO, cold=True)
    yield Case("first step", FIRST_STEP)
    yield Case("make demo", MAKE_DEMO)
    yield Case("--help")
    yield Case("evaluate sprt:2")
    for rule, options in SETTINGS:
        yield Case(f"evaluate {rule} {options}")
        yield Case(f"compare {options}")
    for task in TASKS:
        yield task.case("compare")
        yield task.case(f"score {task.agent}")
        yield task.case(task.fit)
        yield task.case(f"simulate {task.data_set}")
        if task.name != "catch":
            yield task.case("audit")
        yield task.case(f"export {task.agent} --out out")
        yield task.case(f"watch {task.agent} --episodes 1 --out out.gif")
        yield task.case("train --steps 100000 --out out")
        yield task.case("experiment --out out")
    yield Case(f"{POWER} --people 24 --repeats 20")
    yield Case("compare run --out out")
    yield Case("score sprt:2 --model wandering.toml")
    yield Case("replicate hamrick2015")
    yield Case("sweep grid.toml --out out")
    yield Case("design sprt:2 fixed:3 --out out")
    for command in ("compare", "score", "fit --rule"):
        yield Case(f"{command} {RULE}")
    for command in ("compare", "score optimal", "fit"):
        yield Case(f"{command} --model {MODEL}")
    for command in ("compare", "audit"):
        yield Case(f"{command} --task own_task.py:Fence")


def large_cases():
    yield Case("compare --episodes 1000000")
    yield Case("evaluate msprt:active --scenes 3 --episodes 1000000")
    yield Case(POWER)
    yield Case("simulate hamrick2015 -n 1000000")
    for task in TASKS:
        yield task.case(f"export {task.agent} --stimuli {task.name}.csv --out out")
        yield task.case(f"simulate {task.name}.csv")
        yield task.case(f"score {task.agent} --data {task.name}")
        yield task.case(f"compare --data {task.name}")
    yield Case("fit --task catch --data catch")
    yield Case(f"score {RULE} --data hole")
    yield Case(f"score optimal --model {MODEL} --data hole")
    yield Case("score sprt:2 --data 31-more-columns")
    yield Case("score sprt:2 --data many-rows")
    yield Case("score sprt:2 --data too-many-rows", status=2)


def write_usual_inputs(folder, words):
    """Write the inputs of the usual cases. The slow ones are written only if `words` need them."""
    for example in (HERE / "examples").glob("own_*.py"):
        shutil.copy(example, folder)
    for name, text in SMALL_INPUTS.items():
        (folder / name).write_text(text)
    if "study.toml" in words:
        ballgym.design(n=120, out=folder / "study")
    if "run" in words:
        ballgym.train(folder / "run", steps=100_000)


def write_large_inputs(folder, words):
    """Write the inputs of the large cases, likewise. The responses are simulated."""
    for task in TASKS:
        design = next(iter(get_task(task.name).designs.values()))
        stimuli = design.episodes(Stream(11, "evaluate"), 0, LARGE_STIMULI)
        if task.name == "catch":
            stimuli = stimuli.without(["hole_y", "hole_size"])
        ballgym.write_stimuli(stimuli, folder / f"{task.name}.csv")
        simulated = ballgym.export(task.agent, stimuli, participants=40, task=task.name)
        write_data(folder / task.name, stimuli, simulated.responses)

    if "31-more-columns" in words:
        simulated = ballgym.export("sprt:2", participants=400)
        wide = simulated.responses.copy()
        for column in range(31):
            is_numeric = column % 2 == 1
            wide[f"more_{column}"] = (wide["rt_ms"] * column).round(3) if is_numeric else "text"
        write_data(folder / "31-more-columns", simulated.stimuli, wide)
    if words & {"many-rows", "too-many-rows"}:
        simulated = ballgym.export("sprt:2", participants=4168)  # 1.6 million rows.
        write_data(folder / "many-rows", simulated.stimuli, simulated.responses)
        shutil.copytree(folder / "many-rows", folder / "too-many-rows")
        extra = simulated.responses[: MAX_ROWS // 2]
        extra.to_csv(folder / "too-many-rows/responses.csv", mode="a", header=False, index=False)


def write_data(folder, stimuli, responses):
    folder.mkdir()
    ballgym.write_stimuli(stimuli, folder / "stimuli.csv")
    responses.to_csv(folder / "responses.csv", index=False)


def run_once(case, checkout, folder):
    """Return the `Usage` of a case in a fresh process, or None if the checkout cannot do it."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out.gif").unlink(missing_ok=True)
    variables = environment_of(checkout)
    if case.cold:
        variables["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)
    command = [sys.executable, "-S", "-c", TIMER, sys.executable, *case.python_arguments]
    printed = subprocess.check_output(command, cwd=folder, env=variables)
    status, seconds, cpu_seconds, peak = map(float, printed.split())
    if status != case.status:
        return None
    return Usage(seconds, cpu_seconds, peak / RSS_UNITS_PER_MB)


def row(case, options, folder):
    """Return a case's label and its medians for each checkout. The checkouts take turns."""
    runs = [[] for _ in options.checkouts]
    for _ in range(options.rounds):
        for checkout, usages in zip(options.checkouts, runs, strict=True):
            usages.append(run_once(case, checkout, folder))
    cells = [f"`{case.label}`"]
    for usages in runs:
        if None in usages:
            cells += ["fails"] * 3
        else:
            cells.append(f"{median(usage.seconds for usage in usages):.1f}")
            cells.append(f"{median(usage.cpu_seconds for usage in usages):.1f}")
            cells.append(f"{median(usage.peak_mb for usage in usages):.0f}")
    return cells


def main():
    options = read_options(__doc__, rounds=3)
    describe_machine()
    usual = [case for case in usual_cases() if re.search(options.only, case.label)]
    large = [case for case in large_cases() if re.search(options.only, case.label)]
    words = {word for case in usual + large for word in case.command.split()}
    measures = ["seconds", "CPU seconds", "peak MB"]
    headers = ["command", *measures]
    if options.beside:
        headers += [f"beside: {measure}" for measure in measures]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_usual_inputs(folder, words)
        if large:
            write_large_inputs(folder, words)
        for checkout in options.checkouts:
            for case in warm_up_cases():
                run_once(case, checkout, folder)
        for cases in (usual, large):
            table(headers, (row(case, options, folder) for case in cases))


if __name__ == "__main__":
    main()
