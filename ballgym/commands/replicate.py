"""A paper's tables and figures, ours beside theirs."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ballgym.data.datasets import DataLike, load_people
from ballgym.errors import InputError, check_choice, check_count
from ballgym.json_values import jsonable
from ballgym.reports.blocks import Block, TableBlock
from ballgym.reports.figures import house_style
from ballgym.reports.html import write_page
from ballgym.tasks.catch import paper as smith_vul2013
from ballgym.tasks.hole import paper as hamrick2015

TITLES = {
    "hamrick2015": "Hamrick, Smith, Griffiths & Vul (2015), redone",
    "smith-vul2013": "Smith & Vul (2013), redone",
}
FILES = {
    "hamrick2015": (
        *("model_fits.csv", "table_1.csv", "search.csv", "people.csv", "not_redone.csv"),
        *("figure_2.svg", "figure_3.svg"),
    ),
    "smith-vul2013": (
        *(f"table_{each}.csv" for each in (1, 2, 3, "4_full", "4_regression", 5)),
        *("overall.csv", "parameters.csv", "figure_3.svg", "figure_5.svg", "figure_6.svg"),
    ),
}
"""Beside each paper's page. They are known beforehand so that they can be claimed."""


@dataclass(frozen=True)
class Replication:
    paper: str
    seed: int
    blocks: list[Block]

    @property
    def tables(self) -> dict[str, Any]:
        """Each table as a DataFrame, by name."""
        return {block.name: block.data for block in self.blocks if isinstance(block, TableBlock)}

    def to_json(self) -> dict[str, Any]:
        notes = {block.name: block.note for block in self.blocks if block.note}
        return {
            "paper": self.paper,
            "seed": self.seed,
            "tables": jsonable(self.tables),
            "notes": notes,
        }

    def write(self, folder: str | PathLike[str], command: str = "ballgym.replicate") -> Path:
        """Write `report.html`, with its CSV and SVG files, and return its path."""
        return write_page(
            Path(folder), TITLES[self.paper], self.blocks, command, {"seed": self.seed}
        )


def replicate(
    paper: str, data: DataLike | None = None, *, seed: int = 0, progress: bool = False
) -> Replication:
    """Redo "hamrick2015" from the bundled values, or "smith-vul2013" from its raw data.

    `data` is a folder with Smith & Vul's two files. Without it they are downloaded.
    """
    check_choice("paper", paper, TITLES)
    check_count("seed", seed, 0)
    with house_style():
        if paper == "smith-vul2013":
            people = load_people(paper if data is None else data, task="catch")
            return Replication(paper, seed, smith_vul2013.redo(people, seed, progress=progress))
        if data is not None:
            raise InputError(
                f"data is {data!r}, but the 2015 values are bundled; leave out --data."
            )
        return Replication(paper, seed, hamrick2015.redo(seed))
