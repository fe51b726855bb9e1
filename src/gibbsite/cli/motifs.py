"""`gibbsite match` and `gibbsite convert`."""

from typing import Annotated

from typer import Option

import gibbsite
from gibbsite.cli import common


def match(
    motifs: common.Motifs,
    output: common.Output = None,
    library: Annotated[
        str, Option(metavar="MOTIFS", help="A file, or jaspar:fungi ...")
    ] = "jaspar",
    top: Annotated[int, Option(help="Matches to list for each motif.")] = 3,
    threads: common.Threads = None,
    quiet: common.Quiet = False,
) -> None:
    """Name motifs by their closest known ones."""
    common.write_table(output, gibbsite.match, common.passed_on(locals(), "output"))


def convert(
    motifs: common.Motifs,
    output: common.Output = None,
    format: Annotated[
        str | None,
        Option(
            metavar="meme|jaspar|transfac|homer", help="[default: by the output's name, else meme]"
        ),
    ] = None,
    quiet: common.Quiet = False,
) -> None:
    """Write motifs in another format."""
    gibbsite.write_motifs(path=output, **common.passed_on(locals(), "output"))
