"""How compiled code is built, cached and spread over cores."""

import re
import sys
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic, overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

# No fastmath: a rollout must give the same bits in a SIMD lane as it does alone.
OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_CACHE_LINE = 64
# On a busy machine, a thread with less to do than this is mostly waited for.
_SLICES_A_THREAD = 2


@cache
def _source_digest(root: Path = Path(__file__).parents[2]) -> int:
    """Numba's cache notices a change to a function's own file, but not to those that it imports.

    So this covers each file that has compiled code, and each of ours that such a file imports.
    """
    files = set()
    for path in (root / "ballgym").rglob("*.py"):
        if "physics.compiling import" in (source := path.read_text("utf-8")):
            modules = re.findall(r"^from (ballgym\S*) import", source, re.MULTILINE)
            files |= {path, *(root / f"{name.replace('.', '/')}.py" for name in modules)}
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
    function.__qualname__ += f"_{_source_digest():08x}"
    try:
        return cast(Function, numba.njit(cache=True, **OPTIONS)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written to.
        return cast(Function, numba.njit(**OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Leave `function` callable from Python, and inline it wherever compiled code calls it.

    It counts no references to arrays, which is slow, and so it cannot make one.
    """
    return cast(Function, register_jitable(forceinline=True, _nrt=False, **OPTIONS)(function))


def bound(
    function: Callable[..., Result], *arguments: Any, rest: tuple[Any, ...]
) -> Callable[..., Result]:
    """A compiled function with its first arguments given, for calls with the types of `rest`.

    It skips numba's look at each argument's type, which takes longer than a single env's step.
    """
    types = tuple(numba.typeof(each) for each in (*arguments, *rest))
    return partial(cast(Any, function).compile(types), *arguments)


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """`np.where` for `inlined` functions, which get arrays in Python and numbers when compiled."""
    return np.where(condition, if_true, if_false)


overload(where, jit_options=OPTIONS, strict=False)(lambda *_: lambda test, a, b: a if test else b)


@inlined
def smaller(a: Any, b: Any) -> Any:
    """As `min`, but one instruction, since it takes no care over NaN."""
    return a if a < b else b


@inlined
def larger(a: Any, b: Any) -> Any:
    return a if a > b else b


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """In compiled code, start loading a record of a contiguous array that will be needed soon."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(signature.args[0])(context, builder, arguments[0])
        start = builder.bitcast(view.data, cgutils.voidptr_t)
        size = signature.args[0].dtype.size
        first = builder.mul(arguments[1], cgutils.intp_t(size))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        flags = [cgutils.int32_t(flag) for flag in (0, 2, 1)]  # Read, into L2, as data.
        for offset in (*range(0, size, _CACHE_LINE), size - 1):
            place = builder.add(first, cgutils.intp_t(offset))
            builder.call(hint, [builder.gep(start, [place]), *flags])
        return context.get_dummy_value()

    return numba.void(array, numba.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def select(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """In compiled code, a choice between floats that SIMD code makes with no masked store.

    Those are slow on some processors. LLVM uses one wherever a choice may leave memory as it was,
    and the added zero hides that.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(builder.select(*arguments), arguments[1].type(0))

    return if_true(numba.boolean, if_true, if_true), generate


def thread_count() -> int:
    """All cores, unless the NUMBA_NUM_THREADS environment variable says otherwise."""
    return int(numba.config.NUMBA_NUM_THREADS)


def map_slices(work: Callable[[slice], Result], total: int, size: int) -> list[Result]:
    """Run `work` on consecutive slices of `range(total)`, on all cores if there are several."""
    slices = [slice(start, min(start + size, total)) for start in range(0, total, size)]
    threads = min(thread_count(), len(slices) // _SLICES_A_THREAD)
    if threads <= 1:
        return [work(part) for part in slices]
    # Plain threads, since numba's own pool does not survive the fork of a SubprocVecEnv.
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, slices))
