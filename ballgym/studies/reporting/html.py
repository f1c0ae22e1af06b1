"""One self-contained page, with its tables and figures as files beside it."""

import base64
import io
import platform
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from ballgym.files import replacing
from ballgym.studies.reporting.blocks import Block, FigureBlock
from ballgym.studies.reporting.figures import house_style
from ballgym.tables.writing import write_csv
from ballgym_agents.runs import versions

PAGE = "report.html"


def write_page(
    folder: Path, title: str, blocks: Sequence[Block], command: str, facts: Mapping[str, Any]
) -> Path:
    """Write the page, a CSV a table and an SVG a figure. `facts` say how it was made."""
    images = {}
    for block in blocks:
        if isinstance(block, FigureBlock):
            svg = io.BytesIO()
            with house_style():
                block.figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
            with replacing(folder / f"{block.name}.svg") as partial:
                partial.write_bytes(svg.getvalue())
            images[block.name] = base64.b64encode(svg.getvalue()).decode()
        else:
            write_csv(block.data, folder / f"{block.name}.csv")
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    software = {"python": platform.python_version(), **versions()}
    page = templates.get_template("page.html").render(
        title=title,
        blocks=blocks,
        images=images,
        facts={"command": command, **facts, "versions": software},
    )
    with replacing(folder / PAGE) as partial:
        partial.write_text(page, encoding="utf-8")
    return folder / PAGE
