"""The files of a web experiment: its page, its script, and perhaps a copy of jsPsych."""

import re
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2

from ballgym.errors import InputError

PAGE_FILE = "index.html"
SCRIPT_FILE = "experiment.js"
JSPSYCH_FILE = "jspsych.js"

JSPSYCH_VERSION = "8.3.0"
JSPSYCH_SCRIPT = "dist/index.browser.min.js"
JSPSYCH_ADDRESS = f"https://unpkg.com/jspsych@{JSPSYCH_VERSION}/{JSPSYCH_SCRIPT}"
# The browser runs the downloaded script only if it has this hash.
_JSPSYCH_INTEGRITY = "sha384-PPMNzYQfqrWFhrOxhpwxXmKK+LDH//fBCLsvA/JIRHOfiuOcZ2j8wJhqo87V4R4B"


def page_files(data: dict[str, Any], jspsych: str | PathLike[str] | None) -> dict[str, bytes]:
    """Return the contents of each file, by its name."""
    folder = files("ballgym.experiments") / "page"
    scripts = sorted((file for file in folder.iterdir() if file.name.endswith(".js")), key=str)
    # As one file, the scripts arrive whole or not at all.
    contents = {SCRIPT_FILE: b"\n".join(script.read_bytes() for script in scripts)}

    template = jinja2.Template((folder / PAGE_FILE).read_text("utf-8"), autoescape=True)
    if jspsych is None:
        page = template.render(plan=data, jspsych=JSPSYCH_ADDRESS, integrity=_JSPSYCH_INTEGRITY)
    else:
        contents[JSPSYCH_FILE] = _read_local_jspsych(Path(jspsych))
        page = template.render(plan=data, jspsych=JSPSYCH_FILE)
    contents[PAGE_FILE] = page.encode()
    return contents


def _read_local_jspsych(path: Path) -> bytes:
    """Return jsPsych's script, given that file or the folder of its package or release."""
    places = (path, path / JSPSYCH_SCRIPT, path / "jspsych.js", path / "dist/jspsych.js")
    script = next((place.read_bytes() for place in places if place.is_file()), b"")
    if b"jsPsychModule" not in script or not re.search(rb'"8\.\d+\.\d+"', script):
        raise InputError(
            f"jspsych is {str(path)!r}, which is not jsPsych 8 for browsers; run `npm install "
            f"jspsych@{JSPSYCH_VERSION}`, and give the folder node_modules/jspsych."
        )
    return script
