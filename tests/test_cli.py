"""The command line hands its options to the Python function of the same name."""

import pytest

import ballgym
from ballgym import InputError


@pytest.fixture
def passed(cli, monkeypatch, tmp_path):
    """Run a command as far as its Python function, and return that call's arguments."""
    monkeypatch.chdir(tmp_path)

    def run(command_line):
        call = {}

        def record(*arguments, **keywords):
            call.update(keywords, positional=arguments)
            raise InputError("recorded")

        words = command_line.split()
        monkeypatch.setattr(ballgym, words[0], record)
        assert "recorded" in cli.error(*words)
        return call

    return run


def test_env_options_that_are_left_out_are_not_passed(passed):
    assert passed("audit").keys() == {"positional", "seed", "progress"}


@pytest.mark.parametrize(
    ("command_line", "keyword", "value"),
    [
        ("audit --scenes 3", "scenes", 3),
        ("train --out run --task catch --aim", "aim", True),
        ("train --out run --cost-range 0.01 0.02", "cost", (0.01, 0.02)),
        ("train --out run --set net_arch=8,8", "hyperparameters", {"net_arch": [8, 8]}),
        ("fit --condition load --reference 2", "reference", "2"),
        ("fit --where a=1 --where a=2 --where b!=x", "where", {"a": ["1", "2"], "b!=": ["x"]}),
        ("fit --column rt_ms=RT", "columns", {"rt_ms": "RT"}),
        ("score sprt:2 --lapse 0 --beta-ms 1,2,3", "response", {"lapse": 0, "beta_ms": [1, 2, 3]}),
        ("power sprt:2 --study s.toml --people 8,16", "people", [8, 16]),
    ],
)
def test_an_option_becomes_a_keyword(command_line, keyword, value, passed):
    assert passed(command_line)[keyword] == value


def test_agents_are_given_by_condition(passed):
    agents, _ = passed("export fast=sprt:1 slow=sprt:1,3 --out out")["positional"]
    assert agents == {"fast": "sprt:1", "slow": "sprt:1,3"}


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("export sprt:1 sprt:2 --out out", "CONDITION=AGENT once for each"),
        ("export a=sprt:1 a=sprt:2 --out out", "CONDITION=AGENT once for each"),
        ("train --out run --cost 0.01 --cost-range 0.01 0.02", "both give the cost"),
        ("fit --column rt_ms=a --column rt_ms=b", "two headers for one name"),
        ("fit --answers yes", "give it as YES,NO"),
        ("fit --where block", "give it as COLUMN=VALUE"),
    ],
)
def test_a_malformed_option_is_refused(command_line, message, cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert message in cli.error(*command_line.split())
