"""Sequences one to a line, as peptides often come."""

import logging
import re
from collections.abc import Iterable, Iterator

from gibbsite.errors import InputError
from gibbsite.read.fasta import Block, blocks_from

log = logging.getLogger(__name__)

_TITLE = re.compile(r"([a-z]+[ _.])*(peptide|sequence|seq|site|window|epitope)s?|x", re.IGNORECASE)
_SHORTEST, _WRAPPED = 6, 50  # the usual line of a gene list is shorter; that of FASTA is no shorter


def line_blocks(texts: Iterable[str], source: str, genome: bool) -> Iterator[Block]:
    lines = [line.strip().strip('"') for line in "".join(texts).split("\n")]
    lines = [line for line in lines if line and not line.startswith("#")]
    lines = lines[1:] if lines and _TITLE.fullmatch(lines[0]) else lines
    lengths = list(map(len, lines)) or [0]
    wrapped = (
        lengths[0] >= _WRAPPED and set(lengths[:-1]) == {lengths[0]} and lengths[-1] <= lengths[0]
    )
    short = sorted(lengths)[len(lengths) // 2] < _SHORTEST
    if genome or short or wrapped or not re.fullmatch(r"[A-Za-z*_.-]*", "".join(lines)):
        hint = ", and its lines could be one sequence or many" * wrapped
        raise InputError(f"{source}: not FASTA: it has no '>' header line at its start{hint}")
    log.info(f"{source}: took each of {len(lines):,} lines as a sequence.")
    return blocks_from(((f"seq{number}", line) for number, line in enumerate(lines, 1)), source)
