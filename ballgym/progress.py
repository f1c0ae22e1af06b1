"""Progress, always on standard error so that standard output holds results alone."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, Task, TimeElapsedColumn

_QUIET_S = 1.0
"""Work that ends sooner than this shows no progress."""
_POLL_S = 0.2
_LINE_EVERY_S = 15


class _Display(threading.Thread):
    """A thread that shows progress: as bars on a terminal, and elsewhere as a line now and then."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.console = Console(file=sys.stderr)
        self.bars = Progress(
            *Progress.get_default_columns(),
            TimeElapsedColumn(),
            console=self.console,
            transient=True,
            redirect_stdout=False,
        )
        self.ended = threading.Event()

    def run(self) -> None:
        if self.ended.wait(_QUIET_S):
            return
        if self.console.is_interactive and not self.console.is_jupyter:
            with self.bars:
                self.ended.wait()
        else:
            self._print_lines()

    def _print_lines(self) -> None:
        """Report the innermost task when it begins and then at intervals, until the work ends."""
        next_line_at: dict[str, float] = {}
        while not self.ended.is_set():
            tasks = self.bars.tasks
            now = time.monotonic()
            if tasks and now >= next_line_at.get(tasks[-1].description, 0):
                next_line_at[tasks[-1].description] = now + _LINE_EVERY_S
                print(_as_line(tasks[-1]), file=self.console.file, flush=True)
            self.ended.wait(_POLL_S)


def _as_line(task: Task) -> str:
    if task.total:
        return f"{task.description}: {task.percentage:.0f}% after {task.elapsed:.0f} s"
    return f"{task.description}: {task.elapsed:.0f} s"


_display: _Display | None = None
"""Nested bars share the display of the outermost."""


@contextmanager
def progress_bar(
    label: str, total: float | None, *, show: bool
) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar by the amount that it is given.

    With no `total` the bar shows the time alone. Bars may be nested.
    """
    global _display
    if not show:
        yield lambda amount: None
        return
    is_outermost = _display is None
    if _display is None:
        _display = _Display()
        _display.start()
    bars = _display.bars
    task = bars.add_task(label, total=total)
    try:
        yield lambda amount: bars.advance(task, amount)
    finally:
        if is_outermost:
            end_progress()
        bars.remove_task(task)


def end_progress() -> None:
    """Take the bars down, because results are to be printed or a window has opened."""
    global _display
    display = _display
    _display = None
    if display is not None:
        display.ended.set()
        display.join()
