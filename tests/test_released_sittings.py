"""What release 0.2.0's page saved for two scripted participants still loads."""

import pytest

import ballgym
from support import ROOT


@pytest.mark.parametrize("name", ["downloads", "jatos_results.txt"])
def test_the_sittings_of_0_2_0_load_whole(name):
    people = ballgym.load_people(ROOT / "tests/released/0.2.0/sittings" / name)
    rows = people.responses
    assert list(rows.groupby("participant").size()) == [3, 3]
    assert rows["rt_ms"].mean() == pytest.approx(600.2, abs=0.1)
    assert people.left_out == {"practice or control": 2}
