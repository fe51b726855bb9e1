"""What we need of Numba's private parts, what we do without them, and the first run."""

import json
import os
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import gibbsite
from gibbsite.compiled.jit import PLAIN
from gibbsite.compiled.threads import thread_count

ROOT = Path(__file__).parents[1]
PRIVATE = """
    caching:NullCache.load_overload
    codegen:JITCodeLibrary._optimize_functions
    codegen:JITCodeLibrary._optimize_final_module
    codegen:JITCodeLibrary._finalize_final_module
    codegen:JITCodeLibrary.add_ir_module
    codegen:JITCodeLibrary.enable_object_caching
    codegen:JITCPUCodegen._module_pass_manager
    codegen:JITCPUCodegen.magic_tuple
    compiler:CompileResult._rebuild
    compiler:CompileResult._reduce
    compiler:DefaultPassBuilder.define_nopython_pipeline
    compiler:Flags.forceinline
    compiler:compile_extra
    compiler_machinery:PassManager._runPass
    registry:cpu_target.target_context.call_internal
    runtime:rtsys.initialize
    serialize:dumps
    typing.templates:AttributeTemplate
"""
needs_internals = pytest.mark.skipif(PLAIN, reason="this release of Numba gets plain njit")


def python(*arguments, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


@needs_internals
@pytest.mark.parametrize("name", PRIVATE.split())
def test_numba_still_has(name):
    assert pkgutil.resolve_name(f"numba.core.{name}") is not None


@needs_internals
def test_numba_still_has_each_pass():
    from numba.core import typed_passes, untyped_passes

    from gibbsite.compiled.internals import PASSES

    assert not set(PASSES) - {*vars(typed_passes), *vars(untyped_passes)}


def test_one_module_imports_private_parts():
    private = re.compile(r"numba\.core(?! import cgutils\n)")
    sources = (ROOT / "src").rglob("*.py")
    assert [path.name for path in sources if private.search(path.read_text())] == ["internals.py"]


def test_an_unknown_release_gets_plain_njit_and_the_same_hits(tmp_path):
    job = (
        "import gibbsite; made = gibbsite.simulate(sequences=3, length=400_000);"
        "print(list(gibbsite.scan(made.motif, made.sequences, p_value=1e-5, threads=2)))"
    )
    newer = "import numba, sys; numba.__version__ = '9.0.0';"
    checked = "; assert 'gibbsite.compiled.internals' not in sys.modules"
    assert python("-c", newer + job + checked, NUMBA_CACHE_DIR=tmp_path) == python("-c", job)


@needs_internals
def test_the_recorded_signatures_are_those_that_find_uses():
    python(ROOT / "scripts/record_signatures.py", "--check")


@needs_internals
def test_missing_kernels_are_compiled_ahead_under_their_own_names(tmp_path):
    listed = json.loads(
        Path(gibbsite.__file__).with_name("compiled").joinpath("signatures.json").read_text()
    )
    small = [
        row
        for row in listed
        if re.search(r"claims|_move|_pick|_cumulate|markov|traits|_fit", row[0])
    ]
    (tmp_path / "few.json").write_text(
        json.dumps([*small, ["gibbsite.gone.kernel", [{"gibbsite.gone.Kind": []}]]])
    )
    job = (
        "import gibbsite.compiled.ahead as ahead, pathlib, numpy;"
        "import gibbsite.model.markov as markov;"
        f"ahead.SIGNATURES = pathlib.Path({str(tmp_path / 'few.json')!r})\n"
        "with ahead.compiling_ahead(): "
        "markov.count_words(numpy.zeros(9, 'u1'), numpy.array([0, 9]), 4, 1)\n"
        "print(all(path.exists() for *_, path in ahead._listed()))"
    )
    expected = thread_count() > 1
    assert len(small) >= 8 and python("-c", job, NUMBA_CACHE_DIR=tmp_path) == f"{expected}\n"
    assert len(list(tmp_path.glob("gibbsite/_count_words-*.kernel"))) == 1
