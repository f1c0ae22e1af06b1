"""The files that `export` writes."""

import pandas as pd
import pytest

import ballgym


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    ballgym.export("sprt:2", participants=3).write(folder)
    return folder


@pytest.fixture(scope="module")
def responses(folder):
    return pd.read_csv(folder / "responses.csv")


def test_the_participants_are_named_as_simulated(responses):
    assert responses["participant"].str.startswith("simulated").all()


def test_the_trials_load_into_pyddm(folder, responses):
    import pyddm

    sample = pyddm.Sample.from_pandas_dataframe(
        pd.read_csv(folder / "pyddm.csv"), "rt", "choice", choice_names=("in", "miss")
    )
    said_in = responses[responses["response"] == 1]
    assert len(sample) == 3 * 384
    assert sorted(sample.choice_upper) == pytest.approx(sorted(said_in["rt_ms"] / 1000))


def test_the_frame_for_hssm_codes_no_as_minus_one(folder, responses):
    hssm = pd.read_csv(folder / "hssm.csv")
    assert (hssm["response"] == 2 * responses["response"] - 1).all()


def test_an_earlier_export_is_not_replaced_unasked(folder, cli):
    assert "--overwrite" in cli.error("export", "sprt:1", "--out", folder)
