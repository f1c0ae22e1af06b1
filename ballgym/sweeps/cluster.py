"""Running jobs on Dask."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import ballgym
from ballgym.errors import InputError
from ballgym.physics.compiling import thread_count
from ballgym.sweeps.grid import Job
from ballgym.sweeps.worker import do_job

try:
    import dask
    import distributed
except ImportError:
    raise InputError(
        'Sweeps need Dask; in the folder of ballgym\'s source, run: pip install ".[sweep]"'
    ) from None

_CONNECT_TIMEOUT_S = 10
_LOOPBACK = "127.0.0.1"
_BYTES_A_WORKER = 1.5e9
# Dask has workers hand freed memory back at once, and training then spends a third on page faults.
_KEEP_FREED_MEMORY = {"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}


def workers_that_fit() -> int:
    """One a core, as far as memory goes."""
    return max(1, min(thread_count(), int(distributed.system.MEMORY_LIMIT / _BYTES_A_WORKER)))


@contextmanager
def connect(scheduler: str | None, workers: int) -> Iterator[Any]:
    """A client of that scheduler, or of a local cluster that listens on loopback alone."""
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_KEEP_FREED_MEMORY))
        address = scheduler or stack.enter_context(
            distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                memory_limit=0,  # Dask would pause or kill a worker for its share of the RAM.
                host=_LOOPBACK,
                scheduler_kwargs={"dashboard": False},
                dashboard_address=f"{_LOOPBACK}:0",
                worker_dashboard_address=None,
                env={"NUMBA_NUM_THREADS": "1"},
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler!r} ({error}); give the address that "
                "`dask scheduler` printed, or leave out --scheduler."
            ) from None
        yield stack.enter_context(client)


def finished_jobs(client: Any, jobs: list[Job]) -> Iterator[tuple[Job, dict[str, bytes] | str]]:
    """Each job as it ends, with its files or why it failed. Dask reruns a dead worker's job."""
    if not client.nthreads():
        print("Waiting for the scheduler's first worker.", file=sys.stderr)
    elif max(client.nthreads().values()) > 1:
        print("A worker trains one run at a time; start each with --nthreads 1.", file=sys.stderr)
    futures = {client.submit(do_job, job, ballgym.__version__, pure=False): job for job in jobs}
    for future in distributed.as_completed(list(futures), loop=client.loop):
        job = futures.pop(future)
        try:
            outcome = future.result()
        except Exception as error:  # Whatever befalls one run, the others go on.
            outcome = f"{type(error).__name__}: {error}"
        future.release()
        yield job, outcome
