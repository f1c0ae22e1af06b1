"""A paper's tables and figures, ours beside theirs."""

from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from ballgym.errors import check_choice, check_count, checks_keywords
from ballgym.papers.datasets import DataLike
from ballgym.reports.html import write_page
from ballgym.results import Block, Result, TableBlock, jsonable
from ballgym.scoring.figures import house_style
from ballgym.threads import one_blas_thread

# Each module is imported only when its paper is asked for, since two of them load the fitter.
_MODULE_OF_PAPER = {
    "hamrick2015": "hamrick2015_redone",
    "smith-vul2013": "smith_vul2013_redone",
    "sosa2025": "sosa2025_redone",
}


@dataclass(frozen=True, repr=False)
class Replication(Result):
    """A paper's results beside ours. `blocks` holds its tables and figures, in order."""

    paper: str
    title: str
    seed: int
    blocks: list[Block]

    @property
    def tables(self) -> dict[str, Any]:
        """Each table as a DataFrame, by name."""
        return {block.name: block.data for block in self.blocks if isinstance(block, TableBlock)}

    def to_json(self) -> dict[str, Any]:
        """Return the tables and their notes, as `--json` prints them."""
        notes = {block.name: block.note for block in self.blocks if block.note}
        return {
            "paper": self.paper,
            "seed": self.seed,
            "tables": jsonable(self.tables),
            "notes": notes,
        }

    def write(self, folder: str | PathLike[str], command: str = "ballgym.replicate") -> Path:
        """Write `report.html`, with its CSV and SVG files, and return its path."""
        return write_page(Path(folder), self.title, self.blocks, command, {"seed": self.seed})


@checks_keywords
@one_blas_thread()
def replicate(
    paper: str, data: DataLike | None = None, *, seed: int = 0, progress: bool = False
) -> Replication:
    """Redo "hamrick2015" from the bundled values, or "smith-vul2013" or "sosa2025" from raw data.

    `data` is a folder with the authors' files. Without it they are downloaded.
    """
    module = find_paper(paper)
    check_count("seed", seed, 0)
    with house_style():
        blocks = module.redo(data, seed, progress)
    return Replication(paper, module.TITLE, seed, blocks)


def find_paper(name: str) -> ModuleType:
    """Return the module that redoes a paper.

    It has the paper's `TITLE`, the names of its `TABLES` and `FIGURES`, and the function `redo`.
    """
    check_choice("paper", name, _MODULE_OF_PAPER)
    return import_module(f"ballgym.papers.{_MODULE_OF_PAPER[name]}")
