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
import pickle
import re
import sys
import uuid
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import platformdirs
from numba.core import caching, compiler, runtime, serialize

log = logging.getLogger(__name__)
_SOURCE_ROOT = Path(__file__).parents[2]
_CHECKSUM = 32  # bytes
_FROM = re.compile(r"from ((?:gibbsite|\.)[\w.]*) import (\([^)]*|.*)")
_IMPORT = re.compile(r"import ([\w., ]*gibbsite.*)")


class KernelCache(caching.NullCache):
    def __init__(self, module: str, name: str) -> None:
        # Now, while the files still hold the code that was imported.
        self._sources, self._name = _source_digest(module), name

    def load_overload(self, signature: Any, context: Any) -> Any:
        stored = b""
        with contextlib.suppress(OSError):
            stored = self._path(signature, context).read_bytes()
        if stored != _sealed(stored[_CHECKSUM:]):
            _announce_compiling()
            return None
        # Finished code needs only the runtime. Numba would load its whole compiler here.
        runtime.rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(stored[_CHECKSUM:]))

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self._path(signature, result.target_context)
        partial = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(_sealed(serialize.dumps(_machine_code(result))))
            partial.replace(path)
        except OSError:
            _announce_unwritable(path.parent)
            with contextlib.suppress(OSError):
                partial.unlink()

    def _path(self, signature: Any, context: Any) -> Path:
        key = (
            self._sources,
            str(getattr(signature, "args", signature)),
            context.codegen().magic_tuple(),
            (numba.__version__, llvmlite.__version__, sys.version, numba.config.BOUNDSCHECK),
        )
        folder = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
        return Path(folder, "gibbsite", f"{self._name}-{digest}.kernel")


def _sealed(content: bytes) -> bytes:
    return hashlib.sha256(content).digest() + content


def _machine_code(result: Any) -> tuple:
    """Numba also keeps the bitcode, for callers to inline. Ours have none, and it loads slowly."""
    (name, kind, (code, _)), *rest = result._reduce()
    entries = result.fndesc.llvm_cpython_wrapper_name, result.fndesc.llvm_func_name
    names = llvmlite.binding.parse_assembly("".join(f'@"{e}" = global i8 0\n' for e in entries))
    return (name, kind, (code, names.as_bitcode())), *rest


@cache
def _source_digest(module: str) -> str:
    """A digest of this module and of every module of ours that it imports, at any depth."""
    reached, pending = {module}, [module]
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
