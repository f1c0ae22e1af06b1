"""A user's own rule, model and task come through the same door as ours."""

import re
import shutil
from dataclasses import dataclass, replace

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym import InputError, InternalModel, ModelFile, Samples, parameter
from ballgym.evaluation import returns as evaluation
from ballgym.physics.samples import VoteChances
from ballgym_agents import PlaceRule, VoteRule, load_agent
from ballgym_agents.fitted import ListedStops
from ballgym_agents.rules import walk_rules
from support import RELEASED, ROOT, as_means, drawn, example, fit_to_all, python

Collapsing = example("own_rule.py").Collapsing
NoBounces = example("own_model.py").NoBounces
Fence = example("own_task.py").Fence
NOISE = {
    name: getattr(InternalModel(), name)
    for name in ("position_sd", "heading_kappa", "drift_kappa", "bounce_kappa")
}


@dataclass(frozen=True)
class Impatient(VoteRule):
    chance: float = parameter(0.5, low=0.05, high=1)

    def stop(self, yes, no, n):
        return self.chance * (n > 0) * (1 - 0.8 * (yes == no))


@dataclass(frozen=True)
class Hesitant(ballgym.Model):
    """Noisy physics that gives up on some simulations."""

    undecided: float = parameter(0.3, low=0, high=0.9)

    def sample(self, stimuli, n, rng):
        physics = InternalModel().sample(stimuli, n, rng)
        decided = rng.random(physics.vote.shape) >= self.undecided
        return Samples(vote=physics.vote * decided, duration_s=physics.duration_s * ~decided)


def people_like(agent, stimuli=None, participants=150, **keywords):
    simulated = ballgym.export(agent, stimuli, participants=participants, **keywords)
    people = ballgym.load_people(simulated.responses, simulated.stimuli, task=keywords.get("task"))
    return as_means(people) if people.has_timed_choices else people


def stops_of(rule):
    return walk_rules([rule], 50, 1, undecided=False)[0]


@given(st.floats(1, 6), st.floats(0, 1), st.floats(0.05, 1), st.floats(0, 1), st.floats(0, 1))
def test_any_rules_endings_sum_to_one_and_a_list_of_its_stops_is_the_same(
    start, slope, chance, a, b
):
    votes = VoteChances(*np.array([[min(a, b)], [1 - max(a, b)], [0], [0], [0]]))
    hard, soft = walk_rules([Collapsing(start, slope), Impatient(chance)], 12, 0.5, undecided=True)
    assert [each.chances(votes).sum() for each in (hard, soft)] == pytest.approx([1, 1])
    assert (
        walk_rules([ListedStops.like(hard)], 12, 0.5, undecided=True)[0].signature == hard.signature
    )


def test_a_hard_thresholds_parameters_are_found():
    truth = Collapsing(4.6, 0.45)
    found = fit_to_all(people_like(truth), [Collapsing], **NOISE)
    assert stops_of(Collapsing(**found.policy.values)).signature == stops_of(truth).signature
    assert len(found.policy.same_within) == 2
    for name, (low, high) in found.policy.same_within.items():
        assert low <= getattr(truth, name) <= high


def test_a_chance_of_stopping_is_run_repeatably_and_fitted(monkeypatch):
    wide = ballgym.evaluate(Impatient(0.3), episodes=3000)
    monkeypatch.setattr(evaluation, "_SLOTS", 7)
    assert (ballgym.evaluate(Impatient(0.3), episodes=300).episodes == wide.episodes[:300]).all()
    assert (wide.episodes["simulations"] == 1).mean() == pytest.approx(0.3, abs=0.03)
    found = fit_to_all(people_like(Impatient(0.3)), [Impatient], lapse=0, edge_tolerance=0, **NOISE)
    assert found.policy.values["chance"] == pytest.approx(0.3, abs=0.04)


def test_a_catch_rule_declares_its_parameters_in_the_same_way():
    @dataclass(frozen=True)
    class Enough(PlaceRule):
        error_px: float = parameter(20, low=10, high=100)

        def stop(self, n, standard_error):
            return (n >= 3) & (standard_error < self.error_px)

    model = InternalModel(prior_sd=3000)
    people = people_like(Enough(30), drawn(40), task="catch", model=model)
    found = fit_to_all(people, [Enough], prior_sd=3000, sd_scale=1, motor_sd=0, **NOISE)
    assert found.policy.values["error_px"] == pytest.approx(30, rel=0.2)


def test_any_agent_takes_a_response_model_and_a_network_can_sample(cli):
    run = RELEASED / "hole-run"
    greedy, sampled = (ballgym.score(run, stochastic=each).predictions for each in (False, True))
    assert abs(greedy["simulations"] - sampled["simulations"]).mean() > 0.1
    lapsing = ballgym.score(run, response={"lapse": 0.4}).predictions
    np.testing.assert_allclose(lapsing["p_in"], 0.2 + 0.6 * greedy["p_in"])
    assert cli.json("score", run, "--beta-ms", "500,40,30")["beta_ms"] == [500, 40, 30]
    episodes = ballgym.evaluate(run, stochastic=True, trials=ballgym.load_people().stimuli)
    assert episodes.simulations == pytest.approx(sampled["simulations"].mean(), rel=0.02)


def test_a_models_samples_follow_from_the_episode_whatever_the_batch(monkeypatch):
    wide = ballgym.evaluate("fixed:12", model=NoBounces, episodes=3000).episodes
    monkeypatch.setattr(evaluation, "_SLOTS", 7)
    assert (
        ballgym.evaluate("fixed:12", model=NoBounces, episodes=600).episodes == wide[:600]
    ).all()


def test_a_models_parameter_is_recovered():
    people = people_like("sprt:2", model=NoBounces(90, 2), participants=60)
    found = fit_to_all(people, ["sprt:2"], NoBounces(), heading_sd_deg=2, lapse=0)
    assert found.values["position_sd"] == pytest.approx(90, rel=0.1)


def test_undecided_samples_are_paid_for_counted_in_n_and_solved_for():
    keywords = {
        "model": Hesitant(0.5),
        "time_cost": 0.01,
        "trials": drawn(100),
        "max_simulations": 12,
    }
    assert ballgym.evaluate("fixed:4", episodes=500, **keywords).simulations == 4
    optimum = ballgym.evaluate("optimal", episodes=60_000, **keywords)
    assert optimum.mean_return.mean == pytest.approx(optimum.player.agent.value, abs=0.006)
    waiting = ballgym.evaluate("sprt:1", episodes=20_000, **keywords)
    assert waiting.simulations == pytest.approx(2, abs=0.05)
    assert waiting.episodes["cost"].mean() > 0.01 * waiting.simulations + 0.01


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (lambda shape: Samples(end_y=np.zeros(shape).T[:1]), r"end_y with shape \(1, \d+\)"),
        (lambda shape: Samples(end_y=np.full(shape, np.nan)), "NaN.* in end_y"),
        (lambda shape: Samples(vote=np.full(shape, 2)), "a vote other than"),
        (
            lambda shape: Samples(vote=np.ones(shape), duration_s=-1),
            "bounces, a duration_s or a path_px under",
        ),
        (lambda shape: Samples(), "no vote"),
        (lambda shape: Samples(vote=np.eye(*shape, dtype=int)), "votes of 1 and 0 alone"),
        (np.zeros, "a ndarray; return ballgym.Samples"),
    ],
)
def test_a_faulty_model_is_named(returned, message):
    class Broken(ballgym.Model):
        def sample(self, stimuli, n, rng):
            return returned((len(stimuli), n))

    with pytest.raises(InputError, match=f"The model Broken returned {message}"):
        ballgym.evaluate("sprt:2", model=Broken)
    with pytest.raises(InputError, match=f"The model Broken returned {message}"):
        ballgym.score("sprt:2", model=Broken, repeats=20)


def test_an_end_point_of_noisy_physics_that_is_moved_votes_anew():
    class Shifted(ballgym.Model):
        def sample(self, stimuli, n, rng):
            physics = InternalModel().sample(stimuli, n, rng)
            return replace(physics, end_y=physics.end_y + 1000)

    assert (ballgym.simulate(drawn(5), 50, model=Shifted)["p_in"] == 0).all()


def test_a_model_is_stored_exactly_or_must_be_given_again(tmp_path):
    @dataclass(frozen=True)
    class Odd(NoBounces):
        extra: object = (1, 2)

    class Plain(ballgym.Model):
        def __init__(self, sd=300):
            self.sample = NoBounces(sd).sample

        def sample(self, stimuli, n, rng): ...

    def again(model):
        ModelFile(model).write(tmp_path / "model.toml")
        return ModelFile.read(tmp_path / "model.toml").model

    assert again(Odd(np.float32(20), extra=(np.int64(3),))) == Odd(20, extra=(3,))
    for model in (Odd(extra=None), Odd(extra=np.ones(3)), Plain(5)):
        gymnasium.make("ballgym/Hole-v0", model=model).reset()
        with pytest.raises(InputError, match="could not be stored; give it again"):
            ballgym.evaluate("sprt:1", model=again(model), episodes=10)


def test_a_rules_answer_knows_the_tasks_tie_and_is_asked_at_the_cap():
    class Meddling(VoteRule):
        def stop(self, yes, no, n):
            yes -= no
            return n >= 2

        def answer(self, yes, no, n):
            return super().answer(yes, no, n)

    class Contrary(Collapsing):
        def answer(self, yes, no, n):
            return yes < no

    ours, theirs = (ballgym.evaluate(each, episodes=500).episodes for each in ("fixed:2", Meddling))
    assert (ours == theirs).all()
    capped = ballgym.evaluate(Contrary(6, 0), episodes=500, max_simulations=2).episodes
    assert (capped["response"] == 1 - ours["response"]).all()


def test_rules_that_share_a_name_are_all_fitted_and_idle_parameters_are_named():
    class Plain(PlaceRule):
        def __init__(self, count):
            self.count = count

        def stop(self, n, standard_error):
            return n >= self.count

    assert {"Plain", "Plain (2)"} <= ballgym.fit(
        task="catch", rules=[Plain(1), Plain(4)]
    ).rivals.keys()
    assert ballgym.fit(task="catch", rules="fixed").not_identified == ["samples"]


def test_a_task_may_give_its_truth_as_numbers_and_have_text_columns():
    class Sided(Fence):
        name, env_id, columns = "sided", "mylab/Sided-v0", (*Fence.columns, "side")

        def draw_stimuli(self, n, rng):
            return super().draw_stimuli(n, rng) | {"side": rng.choice(["left", "right"], n)}

        def truth(self, stimuli):
            return 2 * super().truth(stimuli) - 1

    values = [load_agent("optimal", task=each).value for each in (Sided, Fence)]
    assert values[0] == pytest.approx(values[1])
    table = ballgym.export("sprt:1", task=Sided, participants=1).stimuli.to_frame()
    assert set(ballgym.read_stimuli(table).side) == {"left", "right"}


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"stop": lambda self, yes, no, n: yes > 2 or no > 2}, "gets arrays"),
        (
            {"stop": lambda self, yes, no, n: n > self.k, "k": parameter(1, low=0, high=2)},
            "put @dataclass",
        ),
    ],
)
def test_a_beginners_slip_is_explained(members, message):
    with pytest.raises(InputError, match=message):
        ballgym.evaluate(type("Slip", (VoteRule,), members), episodes=10)


def test_a_faulty_rule_is_named():
    class Leaky(VoteRule):
        def stop(self, yes, no, n):
            return yes - no

    with pytest.raises(InputError, match=r"Leaky\.stop returned"):
        ballgym.score(Leaky)


def test_what_is_fitted_is_used_again_and_a_stored_file_imports_nothing(tmp_path, cli):
    code, file = tmp_path / "mine.py", tmp_path / "fitted.toml"
    shutil.copy(ROOT / "examples/own_model.py", code)
    rule = f"{ROOT / 'examples/own_rule.py'}:Collapsing"
    held = "--fix", "heading_sd_deg=4", "--fix", "slope=0.5", "--fix", "position_sd=70"
    result = cli.json(
        "fit",
        "--rule",
        rule,
        "--model",
        f"{code}:NoBounces",
        *held,
        "--out",
        file,
        *(f"--fix={name}={value}" for name, value in NOISE.items() if name != "position_sd"),
    )
    assert {"start", "slope", "heading_sd_deg"} <= result["parameters"].keys()
    assert {"Collapsing with noisy physics", "sprt with NoBounces"} <= {
        r["model"] for r in result["rivals"]
    }
    here = cli.json("score", file)

    code.write_text(code.read_text() + "\nopen(__file__ + '.ran', 'w')\n")
    refused = python("-m", "ballgym", "score", file, status=2, cwd=tmp_path).stderr
    assert ("--import FILE.py" in refused, (tmp_path / "mine.py.ran").exists()) == (True, False)
    # The rule needs no code, since the file has its thresholds. The model's values are the file's.
    there = python("-m", "ballgym", "score", file, "--model", f"{code}:NoBounces", "--json").stdout
    assert f'"choice_r": {here["choice_r"]}' in there

    file.write_text(file.read_text().replace('"NoBounces"', f'"{code.as_posix()}:NoBounces"'))
    with pytest.raises(InputError, match="a stored file never imports one"):
        ModelFile.read(file)


def test_a_task_of_ones_own_is_solved_exported_and_scored(tmp_path, cli):
    task = f"{ROOT / 'examples/own_task.py'}:Fence"
    optimum = load_agent("optimal", task=Fence)
    assert ballgym.evaluate(optimum).mean_return.mean == pytest.approx(optimum.value, abs=0.008)
    cli("export", "sprt:3", "--task", task, "--out", tmp_path)
    score = cli.json("score", "sprt:3", "--data", tmp_path)
    assert (score["task"], score["choice_r"] > 0.97) == ("fence", True)
    observation, _ = gymnasium.make("mylab/Fence-v0").reset(seed=0)
    assert load_agent("sprt:1", task="fence").predict(observation)[0] == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"truth": lambda self, stimuli: stimuli.speed}, "truth must give True or False"),
        ({"observe": lambda self, s: {"far": s.fence_x}}, "far must be a number from -10 to 10"),
        ({"observe": lambda self, s: {"tell": 1.0 * self.truth(s)}}, "tell gives the answer away"),
        ({"scene": lambda self, stimulus: stimulus.colour}, "scene raised.*no column 'colour'"),
        ({"columns": ("speed", "mass")}, "gives no column mass"),
        ({"default_model": NoBounces}, "must be an instance"),
        ({"yes": None}, "yes must be a string"),
    ],
)
def test_check_task_says_what_is_wrong(changes, message):
    with pytest.raises(InputError, match=message):
        ballgym.check_task(type("Faulty", (Fence,), changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"segments": ((1, 2, 3, 4),)}, "must be a Segment"),
        ({"segments": (1, 2, 3, 4)}, "must be a Segment"),
        ({"segments": (ballgym.Segment(np.nan, 2, 3, 4),)}, "must be a Segment"),
        ({"occluder": ballgym.Rectangle(1, 2, 3, 4, "red")}, "must be a Rectangle"),
        ({"visible_s": -1}, "visible_s must be 0 or more"),
        ({"times": [0, 0]}, "times must rise"),
        ({"times": [0, 2000]}, "lasts 2,000 s"),
    ],
)
def test_check_task_refuses_a_scene_that_cannot_be_played(changes, message):
    scene = ballgym.Scene(width=99, height=99, path=np.array([[9, 9], [50, 50]]), **changes)
    with pytest.raises(InputError, match=message):
        ballgym.check_task(type("Faulty", (Fence,), {"scene": lambda self, stimulus: scene}))


@pytest.mark.parametrize("hook", ["features", "timed_by_duration", "physics", "target"])
def test_a_hook_that_has_gone_is_refused_by_name(hook):
    with pytest.raises(InputError, match=f"Old defines {hook}, .* the changelog"):
        type("Old", (Fence,), {hook: lambda self: None})


def test_check_task_lists_the_methods_that_are_missing():
    with pytest.raises(InputError, match=r"(?s)lacks the method scene.*lacks the method truth"):
        ballgym.check_task(type("Empty", (ballgym.ChoiceTask,), {}))


def test_no_code_but_tasks_and_papers_asks_for_a_task_by_name():
    asks = re.compile(
        r"""(==|!=| in) *[(\[{]?["'](hole|catch|red-green)["']|has_holes|["'](hole|catch)["']:"""
    )
    sources = [*(ROOT / "ballgym").rglob("*.py"), *(ROOT / "agents").rglob("*.py")]
    outside = [
        p for p in sources if not {"tasks", "papers", "catalogue.py"} & {*p.relative_to(ROOT).parts}
    ]
    assert [path.name for path in outside if asks.search(path.read_text("utf-8"))] == []
