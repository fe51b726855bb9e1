"""Compiled kernels on disk.

Numba's own cache goes stale when a callee in another file changes, fails at import on a read-only
install, and is broken for good by a truncated index. Here each kernel is one file, written
atomically and named by a digest of everything that its machine code depends on. It begins with a
checksum, since damaged machine code would crash the process.
"""

import contextlib
import hashlib
import importlib.util
import logging
import os
import re
import sys
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from pathlib import Path

import llvmlite
import numba

log = logging.getLogger(__name__)
_SOURCE_ROOT = Path(__file__).parents[2]
_COMPILER = "gibbsite.compiled.linking"  # `jit` imports it by name
_CHECKSUM = 32  # bytes
_FROM = re.compile(r"from ((?:gibbsite|\.)[\w.]*) import (\([^)]*|.*)")
_IMPORT = re.compile(r"import ([\w., ]*gibbsite.*)")


on_miss: ContextVar[Callable[[], None] | None] = ContextVar("on_miss", default=None)


class KernelFiles:
    """Those of one kernel: one for each signature and processor."""

    def __init__(self, module: str, name: str) -> None:
        # Now, while the files still hold the code that was imported.
        self._sources, self._name = source_digest(module), name

    def read(self, signature: tuple, processor: tuple) -> bytes:
        path = self.path(signature, processor)
        if not (content := read_sealed(path)):
            _announce_compiling()
            if remedy := on_miss.get():
                remedy()
                content = read_sealed(path)
        return content

    def path(self, signature: tuple, processor: tuple) -> Path:
        tools = numba.__version__, llvmlite.__version__, sys.version, numba.config.BOUNDSCHECK
        key = self._sources, str(signature), processor, tools
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
        return cache_folder() / f"{self._name}-{digest}.kernel"


def cache_folder() -> Path:
    named = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    return Path(named or os.path.expanduser("~/.cache"), "gibbsite")


def write_sealed(path: Path, content: bytes) -> None:
    partial = path.with_suffix(f".{os.urandom(16).hex()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(hashlib.sha256(content).digest() + content)
        partial.replace(path)
    except OSError:
        _announce_unwritable(path.parent)
        with contextlib.suppress(OSError):
            partial.unlink()


def read_sealed(path: Path) -> bytes:
    """Nothing, if it is missing or damaged."""
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(content := stored[_CHECKSUM:]).digest() == stored[:_CHECKSUM]:
            return content
    return b""


@cache
def source_digest(module: str) -> str:
    """A digest of this module and of every module of ours that it imports, at any depth."""
    reached, pending = {module, _COMPILER}, [module, _COMPILER]
    while pending:
        new = _module(pending.pop())[1] - reached
        reached |= new
        pending += new
    return hashlib.sha256(b"".join(_module(name)[0] for name in sorted(reached))).hexdigest()


@cache
def _module(name: str) -> tuple[bytes, set[str]]:
    """Its digest, and the modules of ours that it imports in any way."""
    path = _file_of(name)
    source = path.read_text("utf-8") if path else ""
    package = name if path and path.stem == "__init__" else name.rpartition(".")[0]
    imported = {word for line in _IMPORT.findall(source) for word in re.findall(r"[\w.]+", line)}
    for origin, names in _FROM.findall(source):
        origin = importlib.util.resolve_name(origin, package)
        if (file := _file_of(origin)) and file.stem == "__init__":
            inner = (f"{origin}.{word}" for word in re.findall(r"\w+", names))
            imported |= {each if _file_of(each) else origin for each in inner}
        else:
            imported.add(origin)
    return hashlib.sha256(source.encode()).digest(), set(filter(_file_of, imported))


@cache
def _file_of(module: str) -> Path | None:
    """None if it is no module of ours."""
    path = _SOURCE_ROOT.joinpath(*module.split("."))
    files = (path.with_suffix(".py"), path / "__init__.py") if module.startswith("gibbsite") else ()
    return next(filter(Path.is_file, files), None)


@cache
def _announce_compiling() -> None:
    log.info("Compiling kernels for this processor. Later runs reuse them.")


@cache
def _announce_unwritable(folder: Path) -> None:
    log.warning("Cannot write to %s. Set NUMBA_CACHE_DIR to keep compiled kernels.", folder)
