"""Running jobs on a Dask cluster."""

import logging
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import ballgym
from ballgym.errors import InputError
from ballgym.packing import pack
from ballgym.physics.compiling import thread_count
from ballgym.sweeps.jobs import Job
from ballgym.sweeps.own_code import user_defined_parts
from ballgym.sweeps.store import Files
from ballgym.sweeps.worker import JobOutcome, describe_error, do_job

try:
    import dask
    import distributed
except ImportError:
    raise InputError(
        'Sweeps need Dask; in the folder of ballgym\'s source, run: pip install ".[sweep]"'
    ) from None

_CONNECT_TIMEOUT_S = 10
_REPLY_TIMEOUT_S = 60
_POLL_S = 0.1
# A cluster's queue may be slow to start the first worker, whereas Dask restarts a dead one at once.
_FIRST_WAIT_S = 3600
_LATER_WAIT_S = 30
# The scheduler holds each job's people and files in memory, so further jobs wait in this process.
_MOST_QUEUED_JOBS = 100
_LOOPBACK = "127.0.0.1"
_BYTES_PER_WORKER = 1.5e9
# Dask has workers hand freed memory back at once, and training then spends a third on page faults.
_KEEP_FREED_MEMORY = {"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}


def default_worker_count() -> int:
    """Return the number of cores, or fewer if the memory would not hold a worker for each."""
    fit_in_memory = int(distributed.system.MEMORY_LIMIT / _BYTES_PER_WORKER)
    return max(1, min(thread_count(), fit_in_memory))


@contextmanager
def connect(scheduler: str | None, workers: int) -> Iterator[Any]:
    """Yield a client of that scheduler, or of a new local cluster with so many workers."""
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
    """Start a cluster that only this machine can reach."""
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


def run_jobs(
    client: Any, jobs: list[Job], stored_files: Callable[[Job], Files], wait_s: float | None
) -> Iterator[tuple[Job, JobOutcome]]:
    """Run the jobs, and yield each with its outcome as it ends.

    Dask gives a dead worker's job to another. If the cluster is lost, the remaining jobs fail.

    Args:
        stored_files: Gives the files of a job's run, if it has been trained already.
        wait_s: How long the cluster may be without a worker.
    """
    waiting = deque(jobs)
    running: dict[Any, Job] = {}
    watcher = _WorkerWatcher(client, wait_s)
    try:
        while waiting or running:
            capacity = watcher.count_workers() + _MOST_QUEUED_JOBS
            while waiting and len(running) < capacity:
                # The job leaves the queue only once it is submitted, so that an error loses none.
                job = waiting[0]
                future = _submit(client, job, stored_files(job), priority=len(waiting))
                running[future] = waiting.popleft()
            for future in list(running):
                outcome = _fetch(future)
                if outcome is not None:
                    yield running.pop(future), outcome
                    future.release()
            time.sleep(_POLL_S)
    except ConnectionError as error:
        for job in [*running.values(), *waiting]:
            yield job, JobOutcome(error=str(error))


def _submit(client: Any, job: Job, files: Files, priority: int) -> Any:
    """Send a job to the cluster with any code of the user's, and return its future.

    The priorities keep the jobs in order, so that a worker tunes each setting's rivals once.
    """
    packed_job = pack(job, user_defined_parts(job.run.settings))
    version = ballgym.__version__
    return client.submit(do_job, packed_job, files, version, pure=False, priority=priority)


def _fetch(future: Any) -> Any:
    """Return a future's outcome, or None if it has not ended or its worker has died since."""
    if not future.done():
        return None
    try:
        return future.result(timeout=_REPLY_TIMEOUT_S)
    except TimeoutError:
        return None
    except Exception as error:  # Such as a job that killed several workers in turn.
        return JobOutcome(error=describe_error(error))


class _WorkerWatcher:
    """Counts a cluster's workers, and gives up once there has been none for too long."""

    def __init__(self, client: Any, wait_s: float | None) -> None:
        self._client = client
        self._wait_s = wait_s
        self._has_seen_a_worker = False
        self._last_seen = time.monotonic()
        self._last_notice = ""

    def count_workers(self) -> int:
        """Return the number of workers, or raise `ConnectionError` if the cluster is lost."""
        try:
            threads_by_worker = self._client.nthreads(callback_timeout=_REPLY_TIMEOUT_S)
        except Exception as error:  # Dask has several errors for a scheduler that has gone.
            raise ConnectionError("The Dask scheduler no longer answers.") from error

        if threads_by_worker:
            self._has_seen_a_worker = True
            self._last_seen = time.monotonic()
            if max(threads_by_worker.values()) > 1:
                self._notify("A worker trains one run at a time; start each with --nthreads 1.")
            return len(threads_by_worker)

        limit_s = self._wait_s
        if limit_s is None:
            limit_s = _LATER_WAIT_S if self._has_seen_a_worker else _FIRST_WAIT_S
        if time.monotonic() - self._last_seen >= limit_s:
            raise ConnectionError(f"The cluster had no worker for {limit_s:g} s; see --wait.")
        self._notify(f"The cluster has no worker. Waiting up to {limit_s:g} s for one.")
        return 0

    def _notify(self, notice: str) -> None:
        """Print a notice, unless it was the last one printed."""
        if notice != self._last_notice:
            print(notice, file=sys.stderr)
            self._last_notice = notice
