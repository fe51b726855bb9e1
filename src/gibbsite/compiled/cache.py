"""Compiled kernels on disk.

Numba's own cache goes stale when a callee in another file changes, fails at import on a read-only
install, and is broken for good by a truncated index. Here each kernel is one file, written
atomically and named by a digest of everything that its machine code depends on.
"""

import contextlib
import hashlib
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


class KernelCache(caching.NullCache):
    def __init__(self, module: str, name: str) -> None:
        self._module, self._name = module, name

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            stored = pickle.loads(self._path(signature, context).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            _announce_compiling()
            return None
        # Finished code needs only the runtime. Numba would load its whole compiler here.
        runtime.rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *stored)

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self._path(signature, result.target_context)
        partial = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(serialize.dumps(_machine_code(result)))
            partial.replace(path)
        except OSError:
            _announce_unwritable(path.parent)
            with contextlib.suppress(OSError):
                partial.unlink()

    def _path(self, signature: Any, context: Any) -> Path:
        key = (
            _source_digest(self._module),
            str(getattr(signature, "args", signature)),
            context.codegen().magic_tuple(),
            (numba.__version__, sys.version, numba.config.BOUNDSCHECK),
        )
        folder = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
        return Path(folder, "gibbsite", f"{self._name}-{digest}.kernel")


def _machine_code(result: Any) -> tuple:
    """Numba also keeps the bitcode, for callers to inline. Ours have none, and it loads slowly."""
    (name, kind, (code, _)), *rest = result._reduce()
    entries = result.fndesc.llvm_cpython_wrapper_name, result.fndesc.llvm_func_name
    names = llvmlite.binding.parse_assembly("".join(f'@"{e}" = global i8 0\n' for e in entries))
    return (name, kind, (code, names.as_bitcode())), *rest


@cache
def _source_digest(module: str) -> str:
    """A digest of this module and of every module of ours that it imports, at any depth."""
    path = _SOURCE_ROOT.joinpath(*module.split("."))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
    imports = re.findall(rb"^from (gibbsite\.[\w.]+) import", source, re.MULTILINE)
    digests = "".join(_source_digest(name.decode()) for name in imports)
    return hashlib.sha256(source + digests.encode()).hexdigest()


@cache
def _announce_compiling() -> None:
    log.info("Compiling kernels for this processor. Later runs reuse them.")


@cache
def _announce_unwritable(folder: Path) -> None:
    log.warning("Cannot write to %s. Set NUMBA_CACHE_DIR to keep compiled kernels.", folder)
