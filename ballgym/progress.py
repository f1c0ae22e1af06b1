"""Progress, always on standard error so that standard output holds results alone."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

_QUIET_S, _TICK_S, _LINE_EVERY_S = 1.0, 0.2, 15


class _Display(threading.Thread):
    """Once work has lasted, shows its bars on a terminal, and elsewhere a line now and then."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        columns = (*Progress.get_default_columns(), TimeElapsedColumn())
        console = Console(file=sys.stderr)
        self.bars = Progress(*columns, console=console, transient=True, redirect_stdout=False)
        self.ended = threading.Event()

    def run(self) -> None:
        if self.ended.wait(_QUIET_S):
            return
        if self.bars.console.is_interactive and not self.bars.console.is_jupyter:
            with self.bars:
                self.ended.wait()
            return
        due: dict[str, float] = {}
        while not self.ended.is_set():
            for task in self.bars.tasks[-1:]:
                if time.monotonic() >= due.get(task.description, 0):
                    due[task.description] = time.monotonic() + _LINE_EVERY_S
                    share = f"{task.percentage:.0f}% after " if task.total else ""
                    line = f"{task.description}: {share}{task.elapsed:.0f} s"
                    print(line, file=self.bars.console.file, flush=True)
            self.ended.wait(_TICK_S)


_displays: list[_Display] = []


@contextmanager
def progress_bar(
    label: str, total: float | None, *, show: bool
) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar by the amount that it is given.

    With no `total` the bar shows the time alone. Bars may be nested.
    """
    if not show:
        yield lambda amount: None
        return
    if outermost := not _displays:
        _displays.append(_Display())
        _displays[0].start()
    bars = _displays[0].bars
    task = bars.add_task(label, total=total)
    try:
        yield lambda amount: bars.advance(task, amount)
    finally:
        if outermost:
            end_progress()
        bars.remove_task(task)


def end_progress() -> None:
    """Take the bars down, because results are to be printed or a window has opened."""
    while _displays:
        display = _displays.pop()
        display.ended.set()
        display.join()
