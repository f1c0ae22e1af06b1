"""Our errors on the data of Sosa, Gershman & Ullman (2025) are on the authors' scale."""

import numpy as np
import pytest

import ballgym
from ballgym.papers.sosa2025_redone import rt_error


@pytest.fixture(scope="module")
def people(cache_of_the_tests):
    if not (cache_of_the_tests / "sosa2025").is_dir():
        pytest.skip("set BALLGYM_CACHE to a folder that holds sosa2025")
    return ballgym.load_people("sosa2025", where={"experiment": 1})


def test_peoples_own_times_have_no_error(people):
    assert rt_error(people, people.means["rt_ms"]) == pytest.approx(0, abs=0.01)


def test_one_time_for_all_scenes_has_the_authors_variance_as_its_error(people):
    constant = np.full(len(people.stimuli), people.means["rt_ms"].mean())
    assert rt_error(people, constant) == pytest.approx(0.237, abs=0.01)
