"""Progress bars, always on standard error so that standard output holds results alone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn


@contextmanager
def progress_bar(label: str, total: float, *, show: bool) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar by the amount that it is given."""
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    console = Console(stderr=True, quiet=not show)
    with Progress(*columns, console=console, disable=not show, redirect_stdout=False) as progress:
        task = progress.add_task(label, total=total)
        yield lambda amount: progress.advance(task, amount)
