"""Keeping NumPy's matrix products on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our matrices are small, and on a busy machine BLAS's threads spin for ten times the work."""
    with threadpool_limits(1, "blas"):
        yield
