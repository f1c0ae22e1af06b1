"""A Python file that the command line names imports the modules beside it, as a script does."""

import pytest

import ballgym
from ballgym.cli.own_code import import_file, resolve
from ballgym.errors import InputError

RULE_BESIDE = """
from ballgym_agents import VoteRule
{top}
class {name}(VoteRule):
    def stop(self, yes, no, n):
        {inside}
        return n >= shared_count.COUNT
"""


def rules_with_neighbours(folder, **places):
    for name, count in (("A", 2), ("B", 5)):
        (folder / name).mkdir()
        (folder / name / "rule.py").write_text(RULE_BESIDE.format(name=name, **places))
        (folder / name / "shared_count.py").write_text("from deeper.count import COUNT")
        (folder / name / "deeper").mkdir()
        (folder / name / "deeper/count.py").write_text(f"COUNT = {count}")
    return [f"{folder / name / 'rule.py'}:{name}" for name in "AB"]


def test_each_of_a_users_files_imports_its_own_neighbours(tmp_path):
    rules = resolve(rules_with_neighbours(tmp_path, top="import shared_count", inside=""))
    assert [ballgym.evaluate(rule, episodes=9).simulations for rule in rules] == [2, 5]


def test_a_file_cannot_import_another_files_neighbour(tmp_path):
    resolve(rules_with_neighbours(tmp_path, top="import shared_count", inside=""))
    (tmp_path / "alone.py").write_text("import shared_count")
    with pytest.raises(ModuleNotFoundError):
        import_file(tmp_path / "alone.py")


def test_a_late_import_that_could_be_either_neighbour_is_refused(tmp_path):
    rules = resolve(rules_with_neighbours(tmp_path, top="", inside="import shared_count"))
    with pytest.raises(InputError, match="each have a module shared_count"):
        ballgym.evaluate(rules[1], episodes=9)
