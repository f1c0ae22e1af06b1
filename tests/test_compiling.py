"""What `physics.compiling` leans on in numba, and the short cuts that must change no result."""

import re
import shutil

import gymnasium
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym.envs.pool import Pool
from ballgym.fitting.lattice import corners
from ballgym.physics import box_kernel, compiling
from ballgym.physics.compiling import bound, compiled, prefetch
from ballgym.physics.samples import SAMPLE, KernelSimulator
from ballgym.physics.streams import Stream
from ballgym.tasks.box.task import HoleTask
from ballgym.tasks.registry import get_task
from support import ROOT


def body_of(function, *arguments):
    """The optimised LLVM code of a function, without its wrappers."""
    jitted = numba.njit(function)
    jitted(*arguments)
    (code,) = jitted.inspect_llvm().values()
    return re.search(r"^define .*?^}", code, re.MULTILINE | re.DOTALL)[0]


def test_prefetch_reaches_the_processor():
    assert "@llvm.prefetch" in body_of(lambda rows: prefetch(rows, 1), np.zeros(2, SAMPLE))


def test_a_bound_function_keeps_its_arrays():
    @numba.njit
    def add(totals, amount):
        totals[0] += amount

    call = bound(add, totals := np.zeros(1), rest=(0.0,))
    call(2.0)
    call(3.0)
    assert totals == 5


@pytest.mark.parametrize(
    ("file", "matters"),
    [
        ("physics/walls.py", True),
        ("tasks/box/stimuli.py", True),
        ("physics/compiling.py", True),
        ("envs/steps.py", True),
        ("cli/main.py", False),
    ],
)
def test_the_digest_follows_compiled_code_and_its_constants(file, matters, tmp_path):
    shutil.copytree(ROOT / "ballgym", tmp_path / "ballgym", ignore=lambda *_: ["__pycache__"])
    digest = compiling._source_digest.__wrapped__
    assert digest(tmp_path) == digest()
    with (tmp_path / "ballgym" / file).open("a") as source:
        source.write("CHANGED = 1\n")
    assert (digest(tmp_path) != digest()) == matters


def test_a_new_digest_starts_a_new_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def hits(digest):
        def one():
            return 1

        monkeypatch.setattr(compiling, "_source_digest", lambda: digest)
        (function := compiled(one))()
        return len(function.stats.cache_hits)

    assert [hits(1), hits(1), hits(2)] == [0, 1, 0]


@pytest.mark.parametrize(("at_terminal", "lines"), [(True, [1, 0, 0]), (False, [0, 0, 0])])
def test_a_terminal_is_told_once_of_real_compiling(
    at_terminal, lines, monkeypatch, tmp_path, capsys
):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("sys.stderr.isatty", lambda: at_terminal)

    def lines_printed(digest):
        def one():
            return 1

        one.__module__ = compiling.__name__
        monkeypatch.setattr(compiling, "_source_digest", lambda: digest)
        compiled(one)()
        return capsys.readouterr().err.count("compiling for first use")

    monkeypatch.setattr(compiling._NOTICE, "was_shown", False)
    first_compile = lines_printed(1)
    second_compile = lines_printed(2)
    compiling._NOTICE.was_shown = False
    cache_hit = lines_printed(1)
    assert [first_compile, second_compile, cache_hit] == lines


@pytest.mark.parametrize("observation", ["trajectory", "scene", "samples"])
@pytest.mark.parametrize(
    ("task", "keywords"),
    [("hole", {}), ("hole", {"scenes": 3}), ("catch", {}), ("catch", {"trials": "smith-vul2013"})],
)
def test_the_compiled_rows_are_those_of_the_tasks_methods(task, keywords, observation, monkeypatch):
    model = ballgym.InternalModel(origin="launch", edge_tolerance=9, drift_kappa=9000, horizon_s=4)
    settings = ballgym.Settings.of(task, observation=observation, model=model, **keywords)

    def rows():
        pool = Pool(settings, Stream(5, "tune"), 70)
        pool.prepare(3070)
        return pool.trials[:3000]

    quick = rows()
    monkeypatch.setattr(type(settings.task), "physics", settings.task.physics._replace(filler=None))
    plain, width = rows(), len(settings.task.observations.get(observation, ()))
    fields = [("kernel_input", name) for name in plain.dtype["kernel_input"].names]
    used = ["low", "high"] if task == "hole" else ["low", "high", "extent"]
    if observation == "samples":
        used += ["zone_centre", "zone_size"]
    for part, name in fields + [("target", name) for name in used]:
        np.testing.assert_allclose(quick[part][name], plain[part][name], rtol=1e-6)
    np.testing.assert_allclose(quick["features"][:, :width], plain["features"][:, :width], 1e-6)


def test_a_subclass_of_a_box_task_has_its_own_truth():
    class AlwaysIn(HoleTask):
        def truth(self, stimuli):
            return np.ones(len(stimuli), bool)

    pool = Pool(ballgym.Settings.of(AlwaysIn()), Stream(0, "train"))
    pool.prepare(100)
    assert pool.trials["target"]["low"][:100].all()


@pytest.mark.parametrize("model", ["default", "hamrick2015"])
def test_a_new_seed_in_a_used_env_gives_what_it_does_in_a_new_one(model):
    def episodes(env):
        seen = [env.reset(seed=7)[0]]
        return np.array(seen + [env.step([step % 3 // 2] * 3)[0] for step in range(40)])

    used, new = (gymnasium.make_vec("ballgym/Hole-v0", 3, model=model) for _ in range(2))
    used.reset(seed=1)
    for _ in range(99):
        used.step([1, 0, 2])
    assert (episodes(used) == episodes(new)).all()


def test_every_seed_reaches_gymnasiums_generator():
    env = gymnasium.make("ballgym/Hole-v0")
    for seed in (3, 4, 4):
        env.reset(seed=seed)
        assert env.np_random_seed == seed
        assert env.np_random.random() == np.random.default_rng(seed).random()


@given(st.lists(st.floats(0, 20), max_size=6))
def test_a_place_is_the_weighted_mean_of_its_corners(place):
    points, weights = map(np.array, zip(*corners(place), strict=True))
    assert (weights.sum(), *weights @ points) == pytest.approx((1, *place))
    assert weights.min() > 0
    assert ((points >= np.floor(place)) & (points <= np.ceil(place))).all()


def test_scenes_that_would_suit_two_kernels_are_refused():
    ambiguous = np.zeros(1, [*box_kernel.LAUNCH.descr, ("lines", np.float32)])
    simulator = KernelSimulator(ambiguous, np.empty((0, 0), np.float32))
    get_task("drop")  # Its kernel is the one for scenes with lines.
    with pytest.raises(TypeError, match="have 2 of the fields that choose a kernel"):
        simulator.samples(np.zeros(1, np.uint64), 1)
