"""The manual's example for each library runs, if that library is installed."""

import re

import pytest

from support import ROOT

PAGE = (ROOT / "docs/libraries.md").read_text("utf-8")
EXAMPLES = dict(re.findall(r"^## (\S+)\n.*?```python\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))
PRINTED = {
    "Gymnasium": r"earn 0\.[3-6]",
    "stable-baselines3": r"1,000 episodes",
    "sb3-contrib": r"100 episodes",
    "TorchRL": r"ended [4-9]\d episodes",
    "Minari": r"took \d*[2468] simulations",
    "PyDDM": r"has 76\d trials",
}


@pytest.mark.parametrize("library", EXAMPLES)
def test_the_example_for_a_library_runs(library, capsys, monkeypatch, tmp_path):
    pytest.importorskip(library.lower().replace("-", "_"))
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    exec(EXAMPLES[library], {"__name__": "example"})
    assert re.search(PRINTED[library], capsys.readouterr().out)
