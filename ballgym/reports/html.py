"""One self-contained page, with its tables and figures as files beside it."""

import base64
import hashlib
import io
import platform
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from ballgym.data.tables.writing import csv_text
from ballgym.output import Output, claim
from ballgym.results import Block, FigureBlock, TableBlock
from ballgym_agents.runs import versions

PAGE = "report.html"
_SIGNATURE = '<meta name="generator" content="ballgym">'


def claim_report(
    folder: Path | None, names: Iterable[str] = (), own: Iterable[str] = ()
) -> AbstractContextManager[Output | None]:
    """Claim the page and `names`, if there is a folder. Only a report's files are replaced.

    `own` names files that are known to be a report's, should its page have been deleted.
    """
    if folder is None:
        return nullcontext()
    return claim(folder, [PAGE, *names], overwrite=lambda: _report_files(folder, own))


def write_page(
    folder: Path,
    title: str,
    blocks: Sequence[Block],
    command: str,
    facts: Mapping[str, Any],
    more_tables: Mapping[str, pd.DataFrame] | None = None,
) -> Path:
    """Write the page, a CSV a table and an SVG a figure. `facts` say how it was made."""
    svgs = {block.name: _svg(block) for block in blocks if isinstance(block, FigureBlock)}
    tables = {block.name: block.data for block in blocks if isinstance(block, TableBlock)}
    files = {f"{name}.svg": svg for name, svg in svgs.items()}
    for name, table in (tables | dict(more_tables or {})).items():
        files[f"{name}.csv"] = csv_text(table).encode()
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    software = {"python": platform.python_version(), **versions()}
    page = templates.get_template("page.html").render(
        title=title,
        blocks=blocks,
        images={name: base64.b64encode(svg).decode() for name, svg in svgs.items()},
        files={name: _digest(contents) for name, contents in files.items()},
        facts={"command": command, **facts, "versions": software},
    )
    with claim_report(folder, files) as output:
        assert output
        for name, contents in (files | {PAGE: page.encode()}).items():
            (output.draft / name).write_bytes(contents)
    return folder / PAGE


def _report_files(folder: Path, own: Iterable[str]) -> set[str]:
    """The page in a folder and the files that it lists. One that was changed is the user's."""
    if not (folder / PAGE).is_file():
        return set(own)
    page = (folder / PAGE).read_text(encoding="utf-8", errors="replace")
    if _SIGNATURE not in page:
        return set()
    listed = re.findall(r'<meta name="file" content="(\w+) ([\w. -]+)">', page)
    present = {name: digest for digest, name in listed if (folder / name).is_file()}
    unchanged = {n for n, digest in present.items() if _digest((folder / n).read_bytes()) == digest}
    return {PAGE, *(unchanged if listed else _files_of_unlisting_page(page))}


def _files_of_unlisting_page(page: str) -> Iterator[str]:
    """A page of 0.1.0 lists no files, but has a section for each, apart from two tables."""
    for name, body in re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.DOTALL):
        yield f"{name}.svg" if "<img" in body else f"{name}.csv"
        if name == "leaderboard":
            yield "predictions.csv"
    if "<title>A sweep of" in page:
        yield "results.csv"


def _digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]


def _svg(block: FigureBlock) -> bytes:
    from ballgym.reports.figures import house_style  # A claim alone needs no matplotlib.

    svg = io.BytesIO()
    with house_style():
        block.figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
    return svg.getvalue()
