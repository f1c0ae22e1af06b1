"""Public functions list their options, and name a keyword that they do not know."""

import inspect

import gymnasium
import pytest

import ballgym
import ballgym_agents
from ballgym import InputError

PUBLIC = [
    getattr(package, name) for package in (ballgym, ballgym_agents) for name in package.__all__
]
FUNCTIONS = {member.__name__: member for member in PUBLIC if inspect.isfunction(member)}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_lists_its_options_with_their_types(name):
    for parameter in inspect.signature(FUNCTIONS[name]).parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert parameter.annotation is not parameter.empty


def test_a_misspelt_keyword_is_named_beside_the_right_ones():
    with pytest.raises(InputError, match=r"'rule'; choose from .*rules"):
        ballgym.fit(rule="sprt")


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_an_unknown_env_keyword_is_a_type_error_in_pythons_own_words(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as raised:
        make("ballgym/Hole-v0", frameskip=1)
    assert isinstance(raised.value, InputError)


def test_none_for_an_env_keyword_is_as_if_it_were_left_out():
    assert gymnasium.make("ballgym/Hole-v0", cost=None).unwrapped.cost == 0.01
