"""Reading a data set whose tables are an ordinary stimulus file and response file."""

from dataclasses import replace
from pathlib import Path

from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.data.people import People
from ballgym.data.response_file import read_responses, read_rows
from ballgym.papers.download import Source
from ballgym.stimulus_file import read_task_and_stimuli
from ballgym.tables.reading import TableSource
from ballgym.tasks.registry import get_task


def read_timed_choices(source: Source, folder: Path | None) -> People:
    """Return the people, who had the deadline of the task's own procedure.

    Args:
        folder: A copy of the authors' files. With None, the tables come from the cache.
    """
    tables: dict[str, TableSource] = {}
    if folder is None:
        for name in (STIMULI_FILE, RESPONSES_FILE):
            tables[name] = source.folder() / name
    else:
        tables.update(source.read(folder))
    task, stimuli = read_task_and_stimuli(tables[STIMULI_FILE], get_task(source.task))
    people = read_responses(read_rows(tables[RESPONSES_FILE], {}), task, stimuli)
    return replace(people, deadline_s=task.procedure.deadline_s or people.deadline_s)
