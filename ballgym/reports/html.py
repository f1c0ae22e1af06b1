"""One self-contained page, with its tables and figures as files beside it."""

import base64
import io
import platform
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from ballgym.output import PAGE, claim_report, digest
from ballgym.results import Block, FigureBlock, TableBlock
from ballgym.scoring.figures import house_style
from ballgym.tables.writing import csv_text
from ballgym_agents.runs import versions


def write_page(
    folder: Path,
    title: str,
    blocks: Sequence[Block],
    command: str,
    facts: Mapping[str, Any],
    more_tables: Mapping[str, pd.DataFrame] | None = None,
) -> Path:
    """Write the page, a CSV file for each table and an SVG file for each figure.

    Args:
        command: The command that made the report.
        facts: What else the page says of how it was made.
        more_tables: Tables that get a CSV file, by name, and are not shown on the page.

    Returns:
        The path of the page.
    """
    svgs = {block.name: _svg(block) for block in blocks if isinstance(block, FigureBlock)}
    tables = {block.name: block.data for block in blocks if isinstance(block, TableBlock)}
    tables.update(more_tables or {})
    files = {f"{name}.svg": svg for name, svg in svgs.items()}
    for name, table in tables.items():
        files[f"{name}.csv"] = csv_text(table).encode()

    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    software = {"python": platform.python_version(), **versions()}
    page = templates.get_template("page.html").render(
        title=title,
        blocks=blocks,
        images={name: base64.b64encode(svg).decode() for name, svg in svgs.items()},
        files={name: digest(contents) for name, contents in files.items()},
        facts={"command": command, **facts, "versions": software},
    )
    with claim_report(folder, title, files) as output:
        assert output
        for name, contents in files.items():
            (output.draft / name).write_bytes(contents)
        (output.draft / PAGE).write_bytes(page.encode())
    return folder / PAGE


def _svg(block: FigureBlock) -> bytes:
    """Return a figure as SVG. It has no date, so the same figure gives the same bytes."""
    svg = io.BytesIO()
    with house_style():
        block.figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
    return svg.getvalue()
