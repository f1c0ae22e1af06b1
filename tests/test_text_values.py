"""Values that are typed on the command line become Python values."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballgym import InputError
from ballgym.text_values import read_named, read_value

numbers = st.integers() | st.floats(allow_nan=False)


@given(numbers | st.booleans() | st.lists(numbers))
def test_a_value_is_read_as_python_prints_it(value):
    assert repr(read_value(str(value))) == repr(value)


def test_a_list_needs_no_brackets():
    assert read_value("64, relu") == [64, "relu"]


def test_values_without_a_name_take_the_names_in_order():
    assert read_named("rule", ["4", "slope = 0.5"], ["start", "slope"]) == {
        "start": 4,
        "slope": 0.5,
    }


@pytest.mark.parametrize("text", ["lapse", "lapse=", "=1"])
def test_a_missing_name_or_value_is_refused(text):
    with pytest.raises(InputError, match="give it as NAME=VALUE"):
        read_named("--fix", [text])
