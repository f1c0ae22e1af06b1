"""The red/green task: its files, its generator, its blindness to colour, and its people."""

import json
from dataclasses import dataclass, replace
from itertools import product

import gymnasium
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym.errors import InputError
from ballgym.physics.streams import Stream
from ballgym.tasks.base import features
from ballgym.tasks.registry import get_task
from ballgym_agents import VoteRule, load_agent
from support import GOALS_ON_THE_SIDES

TASK = get_task("red-green")
ROW = {
    "stimulus": "a",
    "start_x": 500,
    "start_y": 300,
    "heading_deg": 0,
    "red": "100 250 200 350",
    "green": "400 20 600 60",
    "walls": "800 200 820 400",
}
SCENE = {
    "Name": "a",
    "Dims": [1000, 620],
    "ClosedEnds": [1, 3, 2, 4],
    "BKColor": [255, 255, 255],
    "Ball": [[500, 300], [300, 0], 20, [0, 0, 255], 1.0],
    "Walls": [[[800, 200], [820, 400], [0, 0, 0], 1.0]],
    "Goals": [[[400, 20], [600, 60], 202, [0, 255, 0]], [[100, 250], [200, 350], 201, [255, 0, 0]]],
    "AbnormWalls": [],
    "Occluders": [],
    "Paddle": None,
}


def read_row(**changes):
    return ballgym.read_stimuli(pd.DataFrame([ROW | changes]))


def cage(spare):
    """Walls all round the ball of ROW, with so many px to spare each way."""
    right, bottom = 520 + spare, 320 + spare
    return f"400 200 480 400 {right} 200 600 400 400 200 600 280 400 {bottom} 600 400"


def write_scenes(folder, **scenes):
    for name, changes in scenes.items():
        (folder / f"{name}.json").write_text(json.dumps(SCENE | changes))
    return folder


def fresh(count, first=0):
    return get_task("red-green").designs["smith2017"].episodes(Stream(0, "train"), first, count)


def test_a_row_gives_the_true_path_and_takes_the_experiments_defaults():
    stimuli = read_row()
    assert (stimuli.ends_in_red[0], stimuli.true_bounces[0]) == (True, 1)
    assert stimuli.true_duration_s[0] == pytest.approx((280 + 560) / 300 - 0.5)


@pytest.mark.parametrize(
    "walls", ["800,200,820,400", "[[800, 200], [820, 400]]", " 800.0  200 8.2e2 400; "]
)
def test_a_rectangle_is_read_however_it_is_punctuated(walls):
    np.testing.assert_array_equal(read_row(walls=walls).rectangles, read_row().rectangles)


def test_stimuli_come_back_whole_from_their_file(tmp_path):
    no_walls = read_row(walls="", heading_deg=180, outcome="G", group="g", stimulus="-1e3")
    stimuli = no_walls.followed_by([ballgym.read_stimuli(fresh(20).to_frame().assign(group="h"))])
    ballgym.write_stimuli(stimuli, tmp_path / "stimuli.csv")
    again = ballgym.read_stimuli(tmp_path / "stimuli.csv")
    np.testing.assert_array_equal(again.rectangles, stimuli.rectangles)
    assert again.to_frame().to_dict() == stimuli.to_frame().to_dict()
    assert not again.ends_in_red[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"start_x": 790}, r"'a': the ball starts inside wall 1 \(800 200 820 400\)"),
        ({"start_x": 150}, "inside the red goal"),
        ({"start_y": 610}, "outside the 1000 by 620 box"),
        ({"heading_deg": 90, "start_x": 700}, "reaches no goal in 300 s"),
        ({"heading_deg": 270, "visible_s": 1}, "while it is still seen"),
        ({"walls": "1 2 3 4 " * 257}, "257 walls, and the limit is 256"),
        ({"walls": "800 200 820"}, "column 'walls'.*four numbers"),
        ({"walls": "800,5 200,5 820,5 400,5"}, "decimal points"),
        ({"walls": "800 200 20 200"}, "wall 1 .* is no rectangle"),
        ({"red": ""}, "column 'red'.*not one rectangle"),
        ({"green": "150 300 300 400"}, "goals overlap"),
        ({"green": "1100 20 1200 60"}, r"the green goal \(1100 20 1200 60\) is outside the box"),
        ({"red": "100 -50 200 0"}, "the red goal .* is outside the box"),
        ({"walls": cage(1), "outcome": "red"}, "the ball is jammed"),
        ({"walls": "0 0 1000 280 0 320.1 1000 620", "heading_deg": 180}, "the ball is jammed"),
        ({"outcome": "blue"}, "'blue' is no outcome"),
        ({"radius": 0}, "radius is 0"),
        ({"ball_speed": 600}, "'ball_speed' looks like speed"),
    ],
)
def test_an_unusable_row_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        read_row(**changes)


def test_an_outcome_stands_for_a_path_that_reaches_no_goal_and_is_not_drawn():
    stimuli = read_row(heading_deg=90, start_x=700, outcome="red")
    assert stimuli.ends_in_red[0]
    np.testing.assert_allclose(TASK.scene(stimuli).path, [[700, 300], [700, 450]])


def test_scene_files_are_the_same_stimuli_as_rows(tmp_path):
    write_scenes(tmp_path, one={})
    (tmp_path / "TrList.json").write_text('["one"]')
    for source in (tmp_path, tmp_path / "one.json"):
        assert ballgym.read_stimuli(source).to_frame().equals(read_row().to_frame())


def test_scene_files_take_what_their_format_lacks_from_the_user(tmp_path, cli):
    write_scenes(tmp_path, one={}, two={"visible_s": 0, "outcome": "green"})
    (tmp_path / "scenes.toml").write_text("visible_s = 0.25")
    assert ballgym.read_stimuli(tmp_path).visible_s.tolist() == [0.25, 0]
    rows = pd.DataFrame(cli.json("simulate", tmp_path, "-n", 100))
    assert rows[["stimulus", "true_outcome"]].to_numpy().tolist() == [
        ["one", "red"],
        ["two", "green"],
    ]
    assert {"p_red", "p_green", "mean_duration_s", "mean_bounces"} <= set(rows)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"AbnormWalls": [[[[0, 0], [9, 0], [0, 9]], [0, 0, 0], 1]]}, "a polygon wall"),
        ({"Occluders": [[[0, 0], [9, 9], [0, 0, 0]]]}, "an occluder"),
        ({"Paddle": [[0, 0], [0, 9]]}, "a paddle"),
        ({"ClosedEnds": [1, 3, 4]}, "an open bottom side"),
        ({"Walls": [[[800, 200], [820, 400], [0, 0, 0], 0.8]]}, "an elasticity of 0.8"),
        ({"Goals": SCENE["Goals"][:1]}, r"codes \[202\]"),
        ({"Ball": [[500, 300], [0, 0], 20]}, "no velocity"),
        ({"Ball": None}, "is no physicsTable scene"),
        ({"Walls": [[[800, None], [820, 400]]]}, "is no physicsTable scene"),
        ({"Walls": SCENE["Walls"] * 300}, "300 walls"),
    ],
)
def test_what_is_not_simulated_is_refused_by_name(tmp_path, changes, message):
    with pytest.raises(InputError, match=f"odd.json.*{message}"):
        ballgym.read_stimuli(write_scenes(tmp_path, fine={}, odd=changes))


def test_fresh_scenes_are_usable_and_of_either_colour():
    stimuli = fresh(6000).check()
    assert stimuli.ends_in_red.mean() == pytest.approx(0.5, abs=0.02)
    assert stimuli.moves.mean() == pytest.approx(2 / 3, abs=0.02)
    assert set(stimuli.wall_counts) == {1, 2, 3, 4}
    seconds = (stimuli.arrival.length / 300)[stimuli.motion != "reverse"]
    assert 3 <= seconds.min() < seconds.max() <= 15


def test_fresh_scenes_are_not_those_that_people_saw(smith2017_stimuli):
    assert not set(fresh(6000).columns()["red"]) & set(smith2017_stimuli.columns()["red"])


@given(st.integers(0, 10**9), st.integers(1, 9))
def test_an_episodes_scene_does_not_depend_on_its_batch(first, count):
    batch, alone = fresh(count, first), fresh(1, first + count - 1)
    assert batch.take([-1]).to_frame().equals(alone.to_frame())


def test_the_trajectory_shows_neither_colour_nor_an_unseen_heading():
    equally_far = read_row(red="100 250 200 350", green="800 250 900 350", walls="", visible_s=0)
    for stimuli in (fresh(2000), equally_far):
        seen = TASK.observe(stimuli)
        np.testing.assert_equal(seen, TASK.observe(TASK.mirror(stimuli)))
    still = fresh(400).take(~fresh(400).moves)
    turned = still.assign(heading_deg=still.heading_deg + 90)
    keys = np.arange(len(still), dtype=np.uint64)
    for observation in ("trajectory", "scene"):
        one, other = (
            features(TASK, s, observation, TASK.default_model, keys) for s in (still, turned)
        )
        np.testing.assert_array_equal(one, other)


def test_an_undecided_simulation_is_paid_for_and_gives_no_vote():
    model = replace(TASK.default_model, position_sd=0, horizon_s=0.1)
    env = gymnasium.make("ballgym/RedGreen-v0", trials=read_row(), model=model, time_cost=0.5)
    env.reset(seed=0)
    observation, reward, *_ = env.step(0)
    assert reward == pytest.approx(-0.01 - 0.5 * 0.1)
    assert observation[:2].tolist() == [0, 0]
    assert env.step(2)[1] == 1


def test_results_say_when_many_simulations_reach_the_horizon(cli, tmp_path):
    caged = read_row(walls=cage(60), outcome="red", stimulus="caged")
    quick = ballgym.read_stimuli(GOALS_ON_THE_SIDES)
    table = ballgym.simulate(caged.followed_by([quick]).take([0, 1]), 200)
    assert table["p_undecided"].tolist() == [1, 0]
    assert table.attrs["note"].startswith("50% of the simulations reach the model's horizon")
    ballgym.write_stimuli(caged, tmp_path / "caged.csv")
    assert "100% of the simulations reach" in cli("simulate", tmp_path / "caged.csv", "-n", 20)
    assert not ballgym.simulate(quick, 200).attrs["note"]
    trials = pd.DataFrame({"participant": [*"ab"], "stimulus": "caged", "response": "red"})
    comparison = ballgym.compare([], trials, caged, episodes=50, max_simulations=2)
    assert "100% of the simulations reach" in str(comparison)


@dataclass(frozen=True)
class VotesByStart(ballgym.Model):
    """Yes for a ball that starts low, `high` for one that starts high, and else 0."""

    high: int = -1

    def sample(self, stimuli, n, rng):
        y = stimuli["start_y"].to_numpy()
        return ballgym.Samples(
            vote=np.select([y > 250, y < 90], [1, self.high])[:, None].repeat(n, 1)
        )


@pytest.mark.parametrize("rows", [[0], [0, 1, 2]])
def test_votes_that_are_only_ever_0_and_1_are_refused_on_however_few_stimuli(rows):
    stimuli = GOALS_ON_THE_SIDES.iloc[rows]
    with pytest.raises(InputError, match="never votes no; give True and False, or -1"):
        ballgym.simulate(stimuli, 5, model=VotesByStart(high=0))
    # This one can vote no, though not on these stimuli.
    assert ballgym.simulate(stimuli, 5, model=VotesByStart())["p_undecided"][0] == 1
    assert ballgym.evaluate(
        "fixed:1", episodes=50, trials=stimuli, model=VotesByStart()
    ).simulations


def test_a_model_for_another_task_is_refused():
    with pytest.raises(InputError, match="prior_sd"):
        ballgym.simulate(read_row(), model="hamrick2015")


def test_the_data_are_whole_and_read_as_a_users_are(smith2017_folder):
    people = ballgym.load_people("smith2017")
    assert (len(people.stimuli), people.responses["participant"].nunique()) == (408, 101)
    assert len(people.responses) + sum(people.left_out.values()) == 12_075
    frame = pd.read_csv(smith2017_folder / "responses.csv").replace({"red": "R", "green": "g"})
    from_files = ballgym.load_people(frame, smith2017_folder / "stimuli.csv")
    assert from_files.fingerprint == people.fingerprint


@dataclass(frozen=True)
class AlwaysGreen(VoteRule):
    def stop(self, yes, no, n):
        return n >= 1

    def answer(self, yes, no, n):
        return 0 * n


def test_sprt_is_like_people_and_favouring_green_gains_nothing(smith2017_folder):
    people = ballgym.load_people("smith2017")
    untimed = replace(people, responses=None)  # The means are enough, and quicker to score.
    score = ballgym.score("sprt:3", untimed, repeats=200)
    assert score["choice_r"] > 0.88
    assert score["rt_r"] > 0.57 > score["rt_r_one_simulation"] > score["rt_r_true_path"]
    cheat = ballgym.score(AlwaysGreen(), untimed, repeats=20)
    np.testing.assert_allclose(cheat.predictions["p_red"], 0.5)


def test_a_score_is_the_same_with_every_colour_swapped():
    stimuli = fresh(40)
    trials = pd.DataFrame(product("abcde", stimuli.stimulus), columns=["participant", "stimulus"])
    trials["response"] = np.random.default_rng(0).choice(["red", "green"], len(trials))
    swapped = trials.replace({"red": "green", "green": "red"})
    one, other = (
        ballgym.score("sprt:1,3", *data, repeats=20, max_simulations=6)
        for data in [(trials, stimuli), (swapped, TASK.mirror(stimuli))]
    )
    np.testing.assert_allclose(one.predictions["p_red"], 1 - other.predictions["p_red"], atol=1e-9)
    assert one["choice_rmse"] == pytest.approx(other["choice_rmse"])


def test_the_optimum_earns_its_value_with_undecided_votes_and_a_time_cost():
    model = replace(TASK.default_model, horizon_s=3)
    env = {"trials": fresh(300), "model": model, "time_cost": 0.004, "max_simulations": 8}
    optimum = load_agent("optimal", **env)
    earned = ballgym.evaluate(optimum, episodes=60_000, **env)
    sprt = ballgym.evaluate("sprt:2", episodes=60_000, **env)
    assert earned.mean_return.mean == pytest.approx(optimum.value, abs=0.006)
    assert optimum.value > sprt.mean_return.mean + 0.006
