"""List the kernels that `find` compiles, with their types, for `compiled/ahead.py`.

Run it in the project's environment after a kernel's arguments change. `--check` only compares.
"""

import json
import sys
import tempfile
from pathlib import Path

import gibbsite
from gibbsite.compiled.ahead import SIGNATURES, described
from gibbsite.compiled.jit import KERNELS

with tempfile.TemporaryDirectory() as folder:
    gibbsite.find(Path(gibbsite.__file__).parent / "data/crp.fa").write(folder)
rows = [
    json.dumps([name, described(signature)])
    for name, kernel in sorted(KERNELS.items())  # a module's kernels share helpers
    for signature in kernel.signatures
]
text = "[\n" + ",\n".join(rows) + "\n]\n"
if "--check" in sys.argv:
    sys.exit(SIGNATURES.read_text() != text and "run scripts/record_signatures.py")
SIGNATURES.write_text(text)
