"""The time and peak memory of whole commands, each the median of three fresh processes."""

import tempfile
from pathlib import Path
from statistics import median

from ballgym.data.tables.reading import MAX_ROWS
from benchmarks.common import describe_machine, run_python, table

FIRST_STEP = "import gymnasium as g; e = g.make('ballgym:ballgym/Hole-v0'); e.reset(); e.step(0)"


def measure(label, *arguments, **options):
    runs = [run_python(*arguments, **options) for _ in range(3)]
    seconds, megabytes = (median(each) for each in zip(*runs, strict=True))
    return label, f"{seconds:.1f}", f"{megabytes:.0f}"


def command(text, label=None, **options):
    return measure(label or f"`{text}`", "-m", "ballgym", *text.split(), **options)


def rows(scratch):
    run_python("-c", FIRST_STEP)  # Warms the compile cache.
    yield measure("import to first step", "-c", FIRST_STEP)
    yield command("compare")
    yield command("compare --episodes 1000000")
    many = "simulate hamrick2015 -n 1000000"
    yield command(many)
    yield command(many, "the same on one core", NUMBA_NUM_THREADS="1")
    for participants in (261, 1042, 4168):
        folder = scratch / str(participants)
        run_python(
            "-m", "ballgym", "export", "sprt:2", "--out", folder, "--participants", participants
        )
        yield command(f"score sprt:2 --data {folder}", f"`score`, {participants * 384:,} rows")
    with (folder / "responses.csv").open("a") as file:
        file.writelines("simulated-001,0-far_in-100,1,800.0,2,1\n" for _ in range(MAX_ROWS // 2))
    yield command(
        f"score sprt:2 --data {folder}", "`score` refusing a file past the limit", status=2
    )


def main():
    describe_machine()
    with tempfile.TemporaryDirectory() as scratch:
        table(["what", "seconds", "peak MB"], list(rows(Path(scratch))))


if __name__ == "__main__":
    main()
