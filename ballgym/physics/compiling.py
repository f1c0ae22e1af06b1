"""How numba compiles our code, keeps it between runs, and spreads it over cores."""

import re
import sys
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic, overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

Number: TypeAlias = Any
"""A number in compiled code. From Python, most `inlined` functions also take an array of them."""
Record: TypeAlias = Any
"""One element of a structured array. Compiled code reads and writes its fields as attributes."""

# The kernels work in float32. A Python literal would widen their arithmetic to float64.
ZERO = np.float32(0)
HALF = np.float32(0.5)
ONE = np.float32(1)
TWO = np.float32(2)
TINY = np.float32(1e-12)

# No fastmath: a rollout must give the same bits in a SIMD lane as it does alone.
OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_CACHE_LINE_BYTES = 64
# On a busy machine, a thread with less to do than this is mostly waited for.
_FEWEST_SLICES_PER_THREAD = 2


@cache
def _source_digest(root: Path = Path(__file__).parents[2]) -> int:
    """Return a checksum of each file that has compiled code, and of each that those import.

    Numba's cache notices a change to a function's own file, but not to the functions and constants
    that it takes from other files. Without this checksum, it would then run stale code.
    """
    files = set()
    for path in (root / "ballgym").rglob("*.py"):
        source = path.read_text("utf-8")
        if "physics.compiling import" in source:
            files.add(path)
            for module in re.findall(r"^from (ballgym\S*) import", source, re.MULTILINE):
                files.add(root / f"{module.replace('.', '/')}.py")
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(files) if path.is_file()))


class _CompilingNotice(event.Listener):  # type: ignore[misc]
    """Tells a user at a terminal, once, why the first run is slow.

    Numba sends its "numba:compile" event only when it finds no machine code in its cache.
    """

    was_shown = False

    def on_start(self, compilation: event.Event) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        at_terminal = sys.stderr is not None and sys.stderr.isatty()
        if module.startswith("ballgym") and at_terminal and not self.was_shown:
            self.was_shown = True
            print(
                "ballgym is compiling for first use. This takes some seconds, once.",
                file=sys.stderr,
            )

    def on_end(self, compilation: event.Event) -> None:
        """Do nothing. Numba requires this method of every listener."""


_NOTICE = _CompilingNotice()
event.register("numba:compile", _NOTICE)


def compiled(function: Function) -> Function:
    """Compile `function` on first use, and keep the machine code between runs."""
    function.__qualname__ += f"_{_source_digest():08x}"  # Numba names its cache file by this.
    try:
        return cast(Function, numba.njit(cache=True, **OPTIONS)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written to.
        return cast(Function, numba.njit(**OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Leave `function` callable from Python, and inline it wherever compiled code calls it.

    Numba's counting of references to arrays is turned off in it, since that is slow in a loop. So
    it may use arrays, but cannot make one.
    """
    return cast(Function, register_jitable(forceinline=True, _nrt=False, **OPTIONS)(function))


def bound(
    function: Callable[..., Result], *arguments: Any, rest: tuple[Any, ...]
) -> Callable[..., Result]:
    """Return a compiled function with its first arguments given, as `functools.partial` does.

    The result skips numba's look at each argument's type, which is a fifth of a single env's step.
    So it must be called with arguments of exactly the types of the examples in `rest`.
    """
    types = tuple(numba.typeof(argument) for argument in (*arguments, *rest))
    machine_code = cast(Any, function).compile(types)
    return partial(machine_code, *arguments)


def where(condition: Number, if_true: Number, if_false: Number) -> Number:
    """Choose as `np.where` does, in an `inlined` function that serves both arrays and numbers."""
    return np.where(condition, if_true, if_false)


@overload(where, jit_options=OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _compiled_where(*_: Any) -> Callable[..., Any]:
    """Give compiled code a plain choice, where `np.where` would allocate an array."""
    return lambda condition, if_true, if_false: if_true if condition else if_false


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """In compiled code, start loading a record of a contiguous array that will be needed soon."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Emit LLVM's prefetch instruction for each cache line that the record covers."""
        array_type, _ = signature.args
        array_value, row_value = arguments
        data = context.make_array(array_type)(context, builder, array_value).data
        first_byte = builder.bitcast(data, cgutils.voidptr_t)
        record_bytes = array_type.dtype.size
        record_start = builder.mul(row_value, cgutils.intp_t(record_bytes))

        flags = [cgutils.int32_t(flag) for flag in (0, 2, 1)]  # To read, into L2, as data.
        hint_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [cgutils.int32_t] * 3)
        hint = cgutils.get_or_insert_function(builder.module, hint_type, "llvm.prefetch.p0")
        for offset in [*range(0, record_bytes, _CACHE_LINE_BYTES), record_bytes - 1]:
            byte = builder.add(record_start, cgutils.intp_t(offset))
            builder.call(hint, [builder.gep(first_byte, [byte]), *flags])
        return context.get_dummy_value()

    return numba.void(array, numba.intp), generate


def thread_count() -> int:
    """Return the number of cores, unless the variable NUMBA_NUM_THREADS says otherwise."""
    return int(numba.config.NUMBA_NUM_THREADS)


def slices(total: int, size: int) -> list[slice]:
    """Return consecutive slices that cover `range(total)`. Only the last is shorter than `size`."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def map_slices(work: Callable[[slice], Result], total: int, size: int) -> list[Result]:
    """Return the results of `work` on each of `slices(total, size)`, using all cores."""
    parts = slices(total, size)
    threads = min(thread_count(), len(parts) // _FEWEST_SLICES_PER_THREAD)
    if threads <= 1:
        return [work(part) for part in parts]
    # Plain threads, since numba's own pool does not survive the fork of a SubprocVecEnv.
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, parts))
