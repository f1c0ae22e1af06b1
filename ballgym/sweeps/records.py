"""The JSON files that a sweep keeps: `sweep.json`, and each run's `result.json`."""

import json
from pathlib import Path
from typing import Any

from ballgym.atomic import write_atomically
from ballgym.errors import InputError
from ballgym.files import check_format_version
from ballgym.results import jsonable

FORMAT_VERSION = 3
SWEEP_FILE = "sweep.json"
RESULT_FILE = "result.json"


def write_record(path: Path, **fields: Any) -> None:
    """Write these fields and the format's version as a JSON file."""
    record = jsonable({"format_version": FORMAT_VERSION, **fields})
    with write_atomically(path) as draft:
        draft.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def read_result(run_folder: Path) -> dict[str, Any]:
    """Return a run's stored result, or an empty dict if it is missing or damaged."""
    try:
        result = dict(json.loads((run_folder / RESULT_FILE).read_bytes()))
        result["figures"] = dict(result["figures"])
        version = result["format_version"]
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    check_format_version(version, FORMAT_VERSION)
    return result


def read_defaults(path: Path) -> dict[str, Any]:
    """Return the `steps` and `recipe` that `sweep.json` keeps for each kind of run."""
    if not path.exists():
        return {}
    try:
        record = json.loads(path.read_bytes())
        version = record["format_version"]
        defaults = {
            kind: {"steps": kept["steps"], "recipe": dict(kept["recipe"])}
            for kind, kept in record["defaults"].items()
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{path} is damaged, or is no sweep's record; choose another --out."
        ) from None
    check_format_version(version, FORMAT_VERSION)

    # Each format tells apart kinds of run that shared one recipe in the format before it.
    if version < 2:
        defaults |= {f"{kind} cheap": kept for kind, kept in defaults.items()}
    if version < 3:
        short = {kind: kept for kind, kept in defaults.items() if " short" in kind}
        for words in ("tiny", "tiny features"):
            defaults |= {f"{kind} {words}": kept for kind, kept in short.items()}
    return defaults
