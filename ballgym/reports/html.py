"""One self-contained page, with its tables and figures as files beside it."""

import base64
import hashlib
import io
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from html import unescape
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from ballgym.data.tables.writing import csv_text
from ballgym.errors import InputError
from ballgym.output import Output, claim
from ballgym.results import Block, FigureBlock, TableBlock
from ballgym_agents.runs import versions

PAGE = "report.html"
_SIGNATURE = '<meta name="generator" content="ballgym">'


def claim_report(
    folder: Path | None, title: str, names: Iterable[str], own: Iterable[str] = ()
) -> AbstractContextManager[Output | None]:
    """Claim the page and `names`, if there is a folder. Only a report of this kind is replaced.

    Args:
        title: The report's title, whose first two words tell its kind.
        own: Files that are known to be this report's, should no page list them.
    """
    if folder is None:
        return nullcontext()
    return claim(folder, [PAGE, *names], overwrite=lambda: _report_files(folder, title, own))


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
    with claim_report(folder, title, files) as output:
        assert output
        for name, contents in (files | {PAGE: page.encode()}).items():
            (output.draft / name).write_bytes(contents)
    return folder / PAGE


def _report_files(folder: Path, title: str, own: Iterable[str]) -> set[str]:
    """The page in a folder and the files that it lists. One that was changed is the user's."""
    if not (folder / PAGE).is_file():
        return set(own)
    page = (folder / PAGE).read_text(encoding="utf-8", errors="replace")
    if _SIGNATURE not in page:
        return set()
    earlier = unescape(page.partition("<title>")[2].partition("</title>")[0])
    if earlier.split()[:2] != title.split()[:2]:
        raise InputError(
            f"{folder} holds another kind of report, {earlier!r}; choose a new folder."
        )
    listed = re.findall(r'<meta name="file" content="(\w+) ([\w. -]+)">', page)
    present = {name: digest for digest, name in listed if (folder / name).is_file()}
    unchanged = {n for n, digest in present.items() if _digest((folder / n).read_bytes()) == digest}
    return {PAGE, *(unchanged if listed else own)}


def _digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]


def _svg(block: FigureBlock) -> bytes:
    from ballgym.scoring.figures import house_style  # A claim alone needs no matplotlib.

    svg = io.BytesIO()
    with house_style():
        block.figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
    return svg.getvalue()
