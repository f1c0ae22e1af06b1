"""The tutorials' code runs as it is printed."""

import re

import pytest

from support import ROOT, python

PRINTED = {
    "tutorial-training.md": r"(?s)optimal:informed.*earns 0\.0[2-7]\d ± 0\.00\d more.*report\.html",
    "tutorial-study.md": (
        r"(?s)index\.html.*accuracy added [23]\.\d .*for the stopping rule.*report\.html"
    ),
}


@pytest.mark.parametrize("page", PRINTED)
def test_a_tutorial_runs(page, tmp_path):
    text = (ROOT / "docs" / page).read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    (tmp_path / "tutorial.py").write_text("\n".join(blocks), "utf-8")
    assert re.search(PRINTED[page], python("tutorial.py", cwd=tmp_path).stdout)
