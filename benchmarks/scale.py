"""The time and peak memory of every command, each in fresh processes, on usual and large inputs."""

import re
import shutil
import tempfile
from itertools import product
from pathlib import Path
from statistics import median

import ballgym
from ballgym.physics.streams import Stream
from ballgym.tables.reading import MAX_ROWS
from ballgym.tasks.base import get_task
from benchmarks.common import HERE, describe_machine, options, run_python, table
from benchmarks.study import STUDY

SCRIPTS = {
    "first step": "import gymnasium as g, ballgym\n"
    "env = g.make('ballgym/Hole-v0'); env.reset(); env.step(0)",
    "make demo": "import subprocess as s, sys\n"
    "for each in 'train --out out', 'compare out --out out/report':\n"
    "    s.check_call([sys.executable, '-m', 'ballgym', *each.split()])",
}
COLD = "with nothing compiled: "
REFUSED = "score sprt:2 --data too-many-rows"
RULE, MODEL = "own_rule.py:Collapsing", "own_model.py:NoBounces"
TASKS = {
    "hole": ("sprt:2", "hamrick2015"),
    "catch": ("fixed:2", "hamrick2015"),
    "red-green": ("sprt:2", "smith2017"),
    "drop": ("sprt:2", "sosa2025"),
}
WARMING = [
    *(f"compare --episodes 100 --task {each}" for each in TASKS),
    f"compare --episodes 100 --model {MODEL}",
    *(
        f"watch sprt:1 --episodes 1 --scale 0.3 --out out.gif --task {t}"
        for t in ("hole", "red-green", "drop")
    ),
    "score sprt:2 --model hamrick2015",
]
"""These compile what the rows need."""
LARGE = 4000
"""About ten times as many stimuli as either experiment had."""


def usual_commands():
    yield from (COLD + each for each in ("first step", "score sprt:2", "make demo"))
    yield from ["first step", "--help"]
    for task, (agent, stimuli) in TASKS.items():
        commands = ["compare", f"score {agent}", "fit", f"simulate {stimuli}", "audit"]
        commands += [f"export {agent} --out out", f"watch {agent} --episodes 1 --out out.gif"]
        commands += ["train --steps 100000 --out out", "experiment --out out"]
        commands = [each for each in commands if (each, task) != ("audit", "catch")]
        commands[2] += " --data sosa2025 --where experiment=1" * (task == "drop")
        yield from (each + f" --task {task}" * (task != "hole") for each in commands)
    yield "power a=sprt:2 b=sprt:3 --study study/study.toml --vary base_ms=0.3"
    yield from ["compare run --out out", "score sprt:2 --model wandering.toml"]
    yield from [
        "replicate hamrick2015",
        "sweep grid.toml --out out",
        "design sprt:2 fixed:3 --out out",
    ]
    yield from [f"compare {RULE}", f"score {RULE}", f"fit --rule {RULE}"]
    yield from (f"{each} --model {MODEL}" for each in ("compare", "score optimal", "fit"))
    yield from (f"{each} --task own_task.py:Fence" for each in ("compare", "audit"))


def large_commands():
    yield from ["compare --episodes 1000000", "simulate hamrick2015 -n 1000000"]
    for task, (agent, _) in TASKS.items():
        commands = [f"export {agent} --stimuli {task}.csv --out out", f"simulate {task}.csv"]
        commands += [f"score {agent} --data {task}", f"compare --data {task}"]
        yield from (each + f" --task {task}" * (task != "hole") for each in commands)
    yield from ["fit --data hole-means.csv --stimuli hole.csv", "fit --task catch --data catch"]
    yield from [f"score {RULE} --data hole", f"score optimal --model {MODEL} --data hole"]
    yield from (f"score sprt:2 --data {each}" for each in ("31-more-columns", "many-rows"))
    yield REFUSED


def write_inputs(folder, commands):
    """Those of the files above that the commands need. The responses are simulated."""
    words = {word for each in commands for word in each.split()}
    for example in (HERE / "examples").glob("own_*.py"):
        shutil.copy(example, folder)
    (folder / "wandering.toml").write_text("format_version = 1\n[model]\ndrift_kappa = 100\n")
    (folder / "grid.toml").write_text(
        "format_version = 1\n[grid]\nseed = [0, 1]\nsteps = 100_000\n"
    )
    if "power" in words:
        ballgym.design(n=120, out=folder / "study")
        (folder / "study/study.toml").write_text(STUDY)
    if "run" in words:
        ballgym.train(folder / "run", steps=100_000)
    for task, (agent, _) in TASKS.items():
        design = next(iter(get_task(task).designs.values()))
        stimuli = design.episodes(Stream(11, "evaluate"), 0, LARGE)
        stimuli = stimuli.without(["hole_y", "hole_size"]) if task == "catch" else stimuli
        ballgym.write_stimuli(stimuli, folder / f"{task}.csv")
        _write_trials(folder / task, ballgym.export(agent, stimuli, participants=40, task=task))
    people = ballgym.load_people(folder / "hole")
    people.means.to_csv(folder / "hole-means.csv", index=False)
    if "31-more-columns" in words:
        trials = ballgym.export("sprt:2", participants=400)
        noise = trials.responses["rt_ms"]
        more = {f"more_{n}": (noise * n).round(3) if n % 2 else f"text {n}" for n in range(31)}
        _write_trials(folder / "31-more-columns", trials, trials.responses.assign(**more))
    if words & {"many-rows", "too-many-rows"}:
        _write_trials(folder / "many-rows", trials := ballgym.export("sprt:2", participants=4168))
        shutil.copytree(folder / "many-rows", folder / "too-many-rows")
        extra = trials.responses[: MAX_ROWS // 2]
        extra.to_csv(folder / "too-many-rows/responses.csv", mode="a", header=False, index=False)


def _write_trials(folder, trials, responses=None):
    folder.mkdir()
    ballgym.write_stimuli(trials.stimuli, folder / "stimuli.csv")
    responses = trials.responses if responses is None else responses
    responses.to_csv(folder / "responses.csv", index=False)


def run_once(command, checkout, folder):
    """As `run_python`, or None if this checkout cannot do it."""
    words = command.removeprefix(COLD)
    arguments = ["-c", SCRIPTS[words]] if words in SCRIPTS else ["-m", "ballgym", *words.split()]
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out.gif").unlink(missing_ok=True)
    cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)} if words != command else {}
    status, *usage = run_python(arguments, checkout, folder, cache)
    return usage if status == 2 * (command == REFUSED) else None


def row(command, checkouts, rounds, folder):
    runs = [[run_once(command, each, folder) for each in checkouts] for _ in range(rounds)]
    cells = [f"`{command}`".replace(f"`{COLD}", f"{COLD}`").replace("`first step`", "first step")]
    for own in zip(*runs, strict=True):
        if all(own):
            seconds, cpu, megabytes = map(median, zip(*own, strict=True))
            cells += [f"{seconds:.1f}", f"{cpu:.1f}", f"{megabytes:.0f}"]
        else:
            cells += ["fails"] * 3
    return cells


def main():
    chosen = options(__doc__, rounds=3)
    describe_machine()
    groups = [
        [c for c in each() if re.search(chosen.only, c)]
        for each in (usual_commands, large_commands)
    ]
    headers = ["command", "seconds", "CPU seconds", "peak MB"]
    headers += [f"beside: {each}" for each in headers[1:] if chosen.beside]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder, groups[0] + groups[1])
        for checkout, command in product(chosen.checkouts, WARMING):
            run_once(command, checkout, folder)
        for commands in groups:
            table(headers, (row(c, chosen.checkouts, chosen.rounds, folder) for c in commands))


if __name__ == "__main__":
    main()
