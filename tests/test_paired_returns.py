"""Two evaluations subtract only if they played the same episodes."""

import pytest

import ballgym
from ballgym import InputError
from support import drawn

CHANGES = {"seed": 1, "episodes": 200, "cost": 0.02, "trials": drawn(5)}


@pytest.mark.parametrize("name", CHANGES)
def test_unpaired_evaluations_do_not_subtract(name):
    options = {"episodes": 100}
    usual = ballgym.evaluate("sprt:2", **options)
    options[name] = CHANGES[name]
    changed = ballgym.evaluate("sprt:1", **options)
    with pytest.raises(InputError, match=f"differ in {name}"):
        usual.minus(changed)
