"""`gibbsite align`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gibbsite
from gibbsite.cli import common
from gibbsite.write.folder import check_folder


def align(
    pair: Annotated[str, Argument(metavar="PAIR", help="FASTA with two sequences, or the first.")],
    output: common.Folder,
    second: Annotated[
        str | None, Argument(metavar="[SECOND]", help="FASTA with the second.")
    ] = None,
    alphabet: common.Alphabet = None,
    chains: Annotated[int, Option(help="Independent chains.")] = 4,
    sweeps: Annotated[
        int | None, Option(help="Sweeps per chain. [default: more for short pairs]")
    ] = None,
    seed: common.Seed = 0,
    threads: common.Threads = None,
    quiet: common.Quiet = False,
) -> None:
    """Sample the alignment of two sequences."""
    options = common.passed_on(locals(), "pair", "second", "output")
    check_folder(output, "align")
    with common.progress_bar("Aligning", quiet) as progress:
        files = [Path(pair), Path(second)] if second else [pair]
        result = gibbsite.align(*files, progress=progress, **options)
        result.write(output)
    if quiet:
        return
    rows = [
        [name.replace("_", " "), f"{e.median:.3g}", f"{e.lower:.3g} to {e.upper:.3g}"]
        for name, e in result.estimates.items()
    ]
    common.print_table([["", "median", "90% interval"], *rows])
    common.log.info(f"{result.caution} Results are in {output}".strip())
