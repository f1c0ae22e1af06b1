"""The data of Smith & Vul (2013) are read rightly, and give the paper's results back."""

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
def made_up_folder(tmp_path):
    """Rows in the authors' layout, of three people who are 9 px too high, exact and too low."""
    numbers = np.arange(1, len(TRIALS) + 1)
    trajectories = {
        "TrialNo": numbers,
        "V_theta": np.radians(TRIALS.heading_deg),
        "Start_x": TRIALS.start_x,
        "Start_y": TRIALS.start_y,
        "End_x": TRIALS.flight.plane,
    }
    pd.DataFrame(trajectories).to_csv(tmp_path / smith_vul2013.TRAJECTORIES, index=False)
    responses = pd.concat(
        pd.DataFrame({"SubjID": name, "TrialNo": numbers, "PaddleYPos": TRIALS.true_y + error})
        for name, error in {"high": -9, "exact": 0, "low": 9}.items()
    )
    responses.to_csv(tmp_path / smith_vul2013.RESPONSES, index=False)
    return tmp_path


@pytest.fixture(scope="module")
def replication(smith_vul_folder):
    return ballgym.replicate("smith-vul2013", smith_vul_folder)


def test_the_reader_gives_the_geometry_and_the_responses(made_up_folder):
    people = ballgym.load_people(made_up_folder)
    np.testing.assert_allclose(np.sort(people.stimuli.true_y), np.sort(TRIALS.true_y))
    np.testing.assert_allclose(people.means["mean_y"], people.stimuli.true_y)
    np.testing.assert_allclose(people.means["sd_y"], 9)


def test_a_folder_with_only_one_of_the_files_is_refused(made_up_folder):
    (made_up_folder / smith_vul2013.RESPONSES).unlink()
    with pytest.raises(InputError, match="lacks IntPhysData"):
        ballgym.load_people(made_up_folder)


def test_our_physics_gives_the_authors_end_points_and_bounces(smith_vul_folder):
    stimuli = ballgym.load_people(smith_vul_folder).stimuli
    theirs = pd.read_csv(smith_vul_folder / smith_vul2013.TRAJECTORIES, index_col="TrialNo")
    theirs = theirs.loc[stimuli.stimulus.astype(int)]
    assert len(theirs) == 648
    assert abs(stimuli.true_y - theirs["End_y"]).max() < 2
    assert (stimuli.true_bounces == theirs["Bounces"]).all()


@pytest.mark.parametrize("name", ["table_1", "table_2"])
def test_the_tables_of_people_alone_match_the_printed_ones(name, replication):
    table = replication.tables[name]
    np.testing.assert_allclose(table["ours"], table["printed"], atol=2.5)


def test_the_full_model_follows_people_about_as_well_as_in_the_paper(replication):
    overall = replication.tables["overall"].set_index("result")["ours"]
    assert overall["r of means, full model"] >= 0.91
    assert overall["r of SDs, full model"] >= 0.77


def test_dynamic_noise_explains_more_than_perceptual_noise(replication):
    models = replication.tables["table_3"].set_index("model")
    perceptual_at_best = models.loc["perceptual only", "minus_full_high"]
    assert perceptual_at_best < -200
    assert perceptual_at_best < models.loc["dynamic only", "minus_full_low"]


def test_the_preset_is_as_good_as_the_refitted_full_model(replication, smith_vul_folder):
    refitted = replication.tables["table_3"].set_index("model").loc["full", "our_share"]
    preset = ballgym.score("fixed:1", smith_vul_folder, model="smith-vul2013")
    assert preset["log_likelihood_share"] == pytest.approx(refitted, abs=0.01)


def test_the_report_has_the_papers_figures(replication, tmp_path):
    replication.write(tmp_path)
    assert {path.stem for path in tmp_path.glob("*.svg")} == {"figure_3", "figure_5", "figure_6"}


def test_the_default_fit_improves_on_the_paper(smith_vul_folder):
    fit = ballgym.fit(smith_vul_folder)
    assert fit.held_out["mean_r"] >= 0.95
    assert fit.held_out["log_likelihood_share"] >= 0.81
    lead = fit.lead_over("the paper's model, refitted")["log_likelihood_share"]
    assert lead.interval[0] > 0
