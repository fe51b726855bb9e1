"""How functions become kernels.

Kernels never allocate: their callers pass arrays in, or they take scratch space. They
are therefore compiled without reference counting, whose atomic operations would cost more than a
short loop and make threads contend.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit, prange

from gibbsite.compiled.cache import KernelCache
from gibbsite.compiled.linking import binder, call_task, linkable, new_counter, take, task_fails
from gibbsite.compiled.threads import SHARES_PER_THREAD, launch

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "nogil": True}


def helper(function: F) -> F:
    """Compile a function that only other compiled code calls."""
    return linkable(function, inline=False)


def inline(function: F) -> F:
    """A helper for innermost loops, where a call would cost more than its body."""
    return linkable(function, inline=True)


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    return _cached(function, function)


def parallel(task: Callable[..., None]) -> Callable[..., None]:
    """Turn `task(index, *arguments)` into `run(tasks, *arguments, work=...)`.

    `run` calls the task for every index below `tasks`, under `prange`. `work` is a rough count of
    the nanoseconds that all the tasks take: small jobs are not worth waking threads for.
    """
    bind = binder(task)

    def enter(threads: int, first: int, last: int, arguments: tuple) -> None:
        entry, stored = bind(arguments)
        _spread(threads, first, last, entry, stored)

    enter.__qualname__ = f"{task.__module__}.{task.__name__}"
    compiled = _cached(enter, task)

    def run(tasks: int, *arguments: Any, work: float = float("inf")) -> None:
        launch(compiled, tasks, arguments, work)

    run.__doc__ = task.__doc__
    return run


@njit(parallel=True, no_cpython_wrapper=True, **_OPTIONS)
def _spread(threads: int, begin: int, end: int, entry: int, stored: int) -> None:
    if threads == 1:  # must not touch the thread pool, which may be unusable after a fork
        for index in range(begin, end):
            call_task(entry, stored, index)
    else:
        # Threads take the next few tasks whenever they are free, so none waits for a slow one.
        counter, share = new_counter(), max(1, (end - begin) // (SHARES_PER_THREAD * threads))
        failures, failed = new_counter(), new_counter()
        for _ in prange(threads):
            first = begin + take(counter, share)
            while first < end:
                for index in range(first, min(first + share, end)):
                    if task_fails(entry, stored, index) and not take(failures, 1):
                        take(failed, index)
                first = begin + take(counter, share)
        if take(failures, 0):
            call_task(entry, stored, take(failed, 0))  # here it can raise its exception
            raise RuntimeError("a task of a parallel kernel failed")


def _cached(function: Callable[..., Any], source: Callable[..., Any]) -> Any:
    dispatcher = njit(function, **_OPTIONS)
    dispatcher._cache = KernelCache(source.__module__, source.__name__)
    return dispatcher
