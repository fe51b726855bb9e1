"""Make `.venv` in the checkout, with gibbsite installed in it, and run programs from it."""

import hashlib
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"


def run(*arguments, extras=""):
    """Run `python -m ARGUMENTS` in the environment, and exit with its status."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("gibbsite needs Python 3.11 or newer")
    python = VENV / "bin" / "python"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()[:12]
    stamp = VENV / f"installed-{extras}-{wanted}"
    if not stamp.exists():
        print(f"Installing gibbsite into {VENV}", file=sys.stderr)
        venv.create(VENV, with_pip=True, symlinks=True)
        target = f"{ROOT}[{extras}]" if extras else ROOT
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-e", target], check=True)
        subprocess.run([python, "-m", "compileall", "-q", ROOT / "src"], check=True)  # as pip would
        stamp.touch()
    sys.exit(subprocess.run([python, "-m", *arguments], cwd=ROOT).returncode)
