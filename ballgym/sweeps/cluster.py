"""Running jobs on Dask."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import ballgym
from ballgym.errors import InputError
from ballgym.packing import pack
from ballgym.physics.compiling import thread_count
from ballgym.sweeps.grid import Job, own_parts
from ballgym.sweeps.store import Files

try:
    import dask
    import distributed

    from ballgym.sweeps.worker import Outcome, do_job
except ImportError:
    raise InputError(
        'Sweeps need Dask; in the folder of ballgym\'s source, run: pip install ".[sweep]"'
    ) from None

_CONNECT_TIMEOUT_S, _REPLY_TIMEOUT_S, _POLL_S = 10, 60, 0.1
# A cluster's queue may be slow to start the first worker, whereas Dask restarts a dead one at once.
_FIRST_WAIT_S, _LATER_WAIT_S = 3600, 30
_QUEUED = 100  # The scheduler holds each job's people and files in memory, so the rest wait here.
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
        address = scheduler or stack.enter_context(_local_cluster(workers))
        try:
            client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler!r} ({error}); give the address that "
                "`dask scheduler` printed, or leave out --scheduler."
            ) from None
        yield stack.enter_context(client)


def _local_cluster(workers: int) -> Any:
    try:
        return distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=0,  # Dask would pause or kill a worker for its share of the RAM.
            host=_LOOPBACK,
            scheduler_kwargs={"dashboard": False},
            dashboard_address=f"{_LOOPBACK}:0",
            worker_dashboard_address=f"{_LOOPBACK}:0",  # Left unset, older Dasks listen on all.
            env={"NUMBA_NUM_THREADS": "1"},
            silence_logs=logging.CRITICAL,
        )
    except RuntimeError as error:
        raise InputError(
            f"The local workers did not start ({error}). Each runs your script again, so call "
            '`sweep` under `if __name__ == "__main__":`.'
        ) from None


def outcomes(
    client: Any, jobs: list[Job], stored: Callable[[Job], Files], wait_s: float | None
) -> Iterator[tuple[Job, Outcome]]:
    """Each job as it ends. Dask reruns a dead worker's job, and with no worker left all fail."""
    waiting = jobs[::-1]
    running: dict[Any, Job] = {}
    try:
        for workers in _while_there_are_workers(client, wait_s):
            while waiting and len(running) < workers + _QUEUED:
                job = waiting[-1]
                arguments = pack(job, own_parts(job.run.settings)), stored(job), ballgym.__version__
                future = client.submit(do_job, *arguments, pure=False)
                running[future] = waiting.pop()
            for future in [each for each in running if each.done()]:
                if outcome := _fetch(future):
                    yield running.pop(future), outcome
                    future.release()
            if not waiting and not running:
                return
    except ConnectionError as error:
        for job in [*running.values(), *waiting]:
            yield job, Outcome(error=str(error))


def _while_there_are_workers(client: Any, wait_s: float | None) -> Iterator[int]:
    """Yields their number now and then, and raises once there has been none for too long."""
    seen, last_seen, said = False, time.monotonic(), ""
    while True:
        try:
            threads = client.nthreads(callback_timeout=_REPLY_TIMEOUT_S)
        except Exception as error:  # Dask has several for a scheduler that has gone.
            raise ConnectionError("The Dask scheduler no longer answers.") from error
        limit = wait_s if wait_s is not None else _LATER_WAIT_S if seen else _FIRST_WAIT_S
        if threads:
            seen, last_seen = True, time.monotonic()
            note = "A worker trains one run at a time; start each with --nthreads 1."
            note *= max(threads.values()) > 1
        elif time.monotonic() - last_seen >= limit:
            raise ConnectionError(f"The cluster had no worker for {limit:g} s; see --wait.")
        else:
            note = f"The cluster has no worker. Waiting up to {limit:g} s for one."
        if note and note != said:
            print(said := note, file=sys.stderr)
        yield len(threads)
        time.sleep(_POLL_S)


def _fetch(future: Any) -> Any:
    """Its outcome, or None if the worker that held it has died since."""
    try:
        return future.result(timeout=_REPLY_TIMEOUT_S)
    except TimeoutError:
        return None
    except Exception as error:  # Such as a job that killed several workers in turn.
        return Outcome(error=f"{type(error).__name__}: {error}")
