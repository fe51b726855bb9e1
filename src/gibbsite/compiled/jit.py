"""How functions become kernels.

Kernels never allocate: their callers pass arrays in, or they take scratch space.
"""

import logging
import os
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

import numba

from gibbsite.compiled.threads import launch

F = TypeVar("F", bound=Callable[..., Any])

_KNOWN_RELEASES = (0, 62), (0, 68)  # widen this once the tests pass on a new one
_RELEASE = tuple(map(int, numba.__version__.split(".")[:2]))
PLAIN = not _KNOWN_RELEASES[0] <= _RELEASE <= _KNOWN_RELEASES[1]
if PLAIN:
    logging.getLogger(__name__).info(
        f"Numba {numba.__version__} is new to gibbsite: it runs slower."
    )
PLAIN |= bool(os.environ.get("GIBBSITE_PLAIN_NUMBA"))
_compiler = import_module("gibbsite.compiled.plain" if PLAIN else "gibbsite.compiled.linking")

KERNELS: dict[str, Any] = {}  # those of the modules that are imported, by their full names


def helper(function: F) -> F:
    """Compile a function that only other compiled code calls, with positional arguments."""
    return _compiler.helper(function, inline=False)


def inline(function: F) -> F:
    """A helper for innermost loops, where a call would cost more than its body."""
    return _compiler.helper(function, inline=True)


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    name = f"{function.__module__}.{function.__name__}"
    return KERNELS.setdefault(name, _compiler.kernel(function, function))


def parallel(task: Callable[..., None]) -> Callable[..., None]:
    """Turn `task(index, *arguments)` into `run(tasks, *arguments, work=...)`.

    `run` calls the task for every index below `tasks`, under `prange`. `work` is a rough count of
    the nanoseconds that all the tasks take: small jobs are not worth waking threads for.
    """
    spread = KERNELS[f"{task.__module__}.{task.__name__}"] = _compiler.spreader(task)

    def run(tasks: int, *arguments: Any, work: float = float("inf")) -> None:
        launch(spread, tasks, arguments, work)

    run.__doc__ = task.__doc__
    return run
