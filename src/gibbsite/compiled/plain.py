"""Kernels by plain `njit`, for any release of Numba. They compile and run more slowly."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import FunctionType
from typing import Any

from numba import njit

from gibbsite.compiled.cache import source_digest

_OPTIONS = {"error_model": "numpy", "nogil": True, "fastmath": {"contract"}}
_SHARES_PER_THREAD = 4
task: Any  # each copy of `_loop` has its own


def helper(function: Callable[..., Any], inline: bool) -> Any:
    return njit(function, **_OPTIONS)


def kernel(function: Callable[..., Any], source: Callable[..., Any]) -> Any:
    """Numba's cache does not see a callee change, so the name holds a digest of the sources."""
    function.__qualname__ = f"{source.__name__}_{source_digest(source.__module__)[:16]}"
    return njit(function, cache=True, **_OPTIONS)


def _loop(first: int, last: int, arguments: tuple) -> None:
    for index in range(first, last):
        task(index, *arguments)  # noqa: F821


def spreader(function: Callable[..., None]) -> Callable[..., None]:
    """`prange` takes no nested tuples, so Python's threads share the tasks."""
    own = globals() | {"task": helper(function, inline=False)}
    loop = kernel(FunctionType(_loop.__code__, own), function)

    def spread(threads: int, first: int, last: int, arguments: tuple) -> None:
        if threads == 1:
            return loop(first, last, arguments)
        parts = min(_SHARES_PER_THREAD * threads, last - first)
        edges = [first + (last - first) * part // parts for part in range(parts + 1)]
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(loop, edges, edges[1:], [arguments] * parts))

    return spread
