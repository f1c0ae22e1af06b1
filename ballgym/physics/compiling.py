"""How compiled code is built, cached and spread over cores."""

import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

# No fastmath: a rollout must give the same bits in a SIMD lane as it does alone.
_OPTIONS = {"nogil": True, "error_model": "numpy"}

# Numba's cache notices a change to a function's own file, but not to the files that it calls.
_PACKAGE = Path(__file__).parents[1]
_SOURCES = sorted([*_PACKAGE.glob("physics/*.py"), *_PACKAGE.glob("envs/rules.py")])
_SOURCE_DIGEST = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


def compiled(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code between runs."""
    function.__qualname__ += f"_{_SOURCE_DIGEST:08x}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written to.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Leave `function` callable from Python, and inline it wherever compiled code calls it."""
    return cast(Function, register_jitable(forceinline=True, error_model="numpy")(function))


def thread_count() -> int:
    """All cores, unless the NUMBA_NUM_THREADS environment variable says otherwise."""
    return int(numba.config.NUMBA_NUM_THREADS)


def map_slices(work: Callable[[slice], Result], total: int, size: int) -> list[Result]:
    """Run `work` on consecutive slices of `range(total)`, on all cores if there are several."""
    slices = [slice(start, min(start + size, total)) for start in range(0, total, size)]
    threads = min(thread_count(), len(slices))
    if threads <= 1:
        return [work(part) for part in slices]
    # Plain threads, since numba's own pool does not survive the fork of a SubprocVecEnv.
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, slices))
