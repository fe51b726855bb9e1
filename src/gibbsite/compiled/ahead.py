"""The first run compiles on all its cores, in a process for each.

A kernel's types are otherwise known only when it is called, so `signatures.json` lists those that
`find` uses. `scripts/record_signatures.py` writes it. If it is out of date, only time is lost.
"""

import contextlib
import fcntl
import gc
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from numba import types

from gibbsite.compiled.cache import KernelFiles, cache_folder, on_miss
from gibbsite.compiled.jit import KERNELS
from gibbsite.compiled.threads import thread_count

SIGNATURES = Path(__file__).with_name("signatures.json")
_KERNELS_PER_PROCESS = 4  # at least: each process must load Numba, and translate shared helpers


@contextlib.contextmanager
def compiling_ahead() -> Iterator[None]:
    """If an enclosed kernel must be compiled, so are all the listed ones that are missing."""
    token = on_miss.set(_compile_missing)
    try:
        yield
    finally:
        on_miss.reset(token)


def described(kind: Any) -> Any:
    """A Numba type, for JSON."""
    if isinstance(kind, types.BaseNamedTuple):
        name = f"{kind.instance_class.__module__}.{kind.instance_class.__name__}"
        return {name: list(map(described, kind))}
    if isinstance(kind, types.BaseTuple | tuple):
        return list(map(described, kind))
    if isinstance(kind, types.Array):
        return f"{kind.dtype} {kind.ndim} {kind.layout}" + " readonly" * (not kind.mutable)
    return str(kind)


def _type_of(description: Any) -> Any:
    if isinstance(description, list):
        return types.BaseTuple.from_types(list(map(_type_of, description)))
    if isinstance(description, dict):
        ((name, fields),) = description.items()
        module, _, name = name.rpartition(".")
        return types.BaseTuple.from_types(
            list(map(_type_of, fields)), getattr(import_module(module), name)
        )
    item, *array = description.split()
    kind = types.boolean if item == "bool" else getattr(types, item)
    return types.Array(kind, int(array[0]), array[1], readonly=len(array) > 2) if array else kind


def _listed() -> list[tuple[str, tuple, Path]]:
    from gibbsite.compiled.internals import processor

    listed = []
    for name, arguments in json.loads(SIGNATURES.read_text()):
        with contextlib.suppress(ImportError, AttributeError, AssertionError):  # out of date
            (module, _, own), signature = name.rpartition("."), tuple(map(_type_of, arguments))
            listed.append((name, signature, KernelFiles(module, own).path(signature, processor())))
    return listed


def _compile_missing() -> None:
    on_miss.set(None)
    missing = [place for place, (*_, path) in enumerate(_listed()) if not path.exists()]
    count = min(thread_count(), len(missing) // _KERNELS_PER_PROCESS)
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        cache_folder().mkdir(parents=True, exist_ok=True)
        for share in range(1, count if os.access(cache_folder(), os.W_OK) else 0):
            first = missing[share * len(missing) // count]
            command = [sys.executable, "-P", "-m", __name__, str(SIGNATURES), str(first)]
            quiet = subprocess.DEVNULL
            helper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)
            stack.enter_context(helper)
        if count > 1:
            _compile_from(0, wait=True)


def _compile_from(first: int, wait: bool) -> None:
    """Onwards from there, and then backwards from the end, passing over what others have taken."""
    listed = _listed()
    with open(cache_folder() / "compiling.lock", "a") as locks:
        for place in *range(first, len(listed)), *reversed(range(first)):
            name, signature, path = listed[place]
            with contextlib.suppress(BlockingIOError, PermissionError):
                fcntl.lockf(locks, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, place)
                with contextlib.suppress(Exception):  # if it is needed, its call will tell why
                    if not path.exists():
                        import_module(name.rpartition(".")[0])
                        KERNELS[name].compile(signature)
                fcntl.lockf(locks, fcntl.LOCK_UN, 1, place)
        if wait:
            fcntl.lockf(locks, fcntl.LOCK_EX)  # for the others' last


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    gc.set_threshold(200_000)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    SIGNATURES = Path(sys.argv[1])
    _compile_from(int(sys.argv[2]), wait=False)
    os._exit(0)
