import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym import InputError
from ballgym.papers import smith_vul2013
from ballgym.tasks.box.designs import SMITH_VUL2013
from support import drawn

TRIALS = drawn(90, SMITH_VUL2013)


@pytest.fixture
def generated_folder(tmp_path):
    """Made-up rows in the authors' layout."""
    folder, numbers = tmp_path / "generated", np.arange(1, len(TRIALS) + 1)
    folder.mkdir()
    geometry = {"Start_x": TRIALS.start_x, "Start_y": TRIALS.start_y, "End_x": TRIALS.flight.plane}
    trajectories = {"TrialNo": numbers, "V_theta": np.radians(TRIALS.heading_deg), **geometry}
    pd.DataFrame(trajectories).to_csv(folder / smith_vul2013.TRAJECTORIES, index=False)
    people = [
        {"SubjID": f"s{n}", "TrialNo": numbers, "PaddleYPos": TRIALS.true_y + n} for n in (-9, 0, 9)
    ]
    pd.concat(map(pd.DataFrame, people)).to_csv(folder / smith_vul2013.RESPONSES, index=False)
    return folder


def test_the_reader_gives_the_geometry_and_the_responses(generated_folder):
    people = ballgym.load_people(generated_folder)
    np.testing.assert_allclose(np.sort(people.stimuli.true_y), np.sort(TRIALS.true_y))
    np.testing.assert_allclose(people.means["mean_y"], people.stimuli.true_y)
    np.testing.assert_allclose(people.means["sd_y"], 9)
    (generated_folder / smith_vul2013.RESPONSES).unlink()
    with pytest.raises(InputError, match="lacks IntPhysData"):
        ballgym.load_people(generated_folder)


def test_our_physics_gives_the_authors_end_points_and_bounces(smith_vul_folder):
    stimuli = ballgym.load_people(smith_vul_folder).stimuli
    theirs = pd.read_csv(smith_vul_folder / smith_vul2013.TRAJECTORIES, index_col="TrialNo")
    theirs = theirs.loc[stimuli.stimulus.astype(int)]
    assert len(theirs) == 648
    assert abs(stimuli.true_y - theirs["End_y"]).max() < 2
    assert (stimuli.true_bounces == theirs["Bounces"]).all()


def test_the_paper_comes_back_from_the_raw_data(smith_vul_folder, tmp_path, cli):
    tables = cli.json("replicate", "smith-vul2013", "--data", smith_vul_folder, "--out", tmp_path)[
        "tables"
    ]
    overall = {row["result"]: row["ours"] for row in tables["overall"]}
    assert overall["r of means, full model"] >= 0.91
    assert overall["r of SDs, full model"] >= 0.77
    assert (
        max(abs(row["ours"] - row["printed"]) for row in tables["table_1"] + tables["table_2"])
        < 2.5
    )
    models = {row["model"]: row for row in tables["table_3"]}
    assert models["perceptual only"]["minus_full_high"] < min(
        -200, models["dynamic only"]["minus_full_low"]
    )
    preset = ballgym.score("fixed:1", smith_vul_folder, model="smith-vul2013")
    assert preset["log_likelihood_share"] == pytest.approx(models["full"]["our_share"], abs=0.01)
    assert {path.stem for path in tmp_path.glob("*.svg")} == {"figure_3", "figure_5", "figure_6"}


def test_the_default_fit_improves_on_the_paper(smith_vul_folder):
    fit = ballgym.fit(smith_vul_folder)
    assert fit.held_out["mean_r"] >= 0.95
    assert fit.held_out["log_likelihood_share"] >= 0.81
    assert fit.lead_over("the paper's model, refitted")["log_likelihood_share"].interval[0] > 0
