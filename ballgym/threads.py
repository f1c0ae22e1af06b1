"""Keeping matrix products on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit NumPy's and SciPy's matrix products to one thread while the block runs.

    Our matrices are small, and on a busy machine BLAS's threads spend most of their time waiting.
    """
    with threadpool_limits(1, "blas"):
        yield


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Limit torch to one thread while the block runs.

    That is faster for networks as small as ours, and gives the same result on any number of cores.
    """
    import torch  # It is slow to load, and only trained policies need it.

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
