"""One self-contained page, with its tables and figures as files beside it."""

import base64
import io
import platform
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from ballgym.data.tables.writing import csv_text
from ballgym.errors import InputError
from ballgym.files import atomic_write, check_folder
from ballgym.reports.blocks import Block, FigureBlock, TableBlock
from ballgym.reports.figures import house_style
from ballgym_agents.runs import versions

PAGE = "report.html"
_SIGNATURE = b'<meta name="generator" content="ballgym">'


def check_report_folder(folder: Path, names: Iterable[str]) -> None:
    """A report may replace the files of an earlier report, and no others."""
    check_folder(folder)
    page = folder / PAGE
    if not (page.is_file() and _SIGNATURE in page.read_bytes()):
        for name in (PAGE, *names):
            if (folder / name).exists():
                raise InputError(f"{folder / name} is no part of a report; choose another --out.")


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
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    software = {"python": platform.python_version(), **versions()}
    page = templates.get_template("page.html").render(
        title=title,
        blocks=blocks,
        images={name: base64.b64encode(svg).decode() for name, svg in svgs.items()},
        facts={"command": command, **facts, "versions": software},
    )
    files = {PAGE: page.encode()} | {f"{name}.svg": svg for name, svg in svgs.items()}
    for name, table in (tables | dict(more_tables or {})).items():
        files[f"{name}.csv"] = csv_text(table).encode()
    check_report_folder(folder, files)
    for name, contents in files.items():
        with atomic_write(folder / name) as partial:
            partial.write_bytes(contents)
    return folder / PAGE


def _svg(block: FigureBlock) -> bytes:
    svg = io.BytesIO()
    with house_style():
        block.figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
    return svg.getvalue()
