"""GenBank flat files, which hold both letters and genes."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from gibbsite.errors import InputError
from gibbsite.read.fasta import Block, blocks_from
from gibbsite.read.text import TextFile

LIKE_GENBANK = r"\s*LOCUS {2,}\S"


def genbank_records(texts: Iterable[str], source: str) -> Iterator[Any]:
    from Bio import SeqIO

    records = SeqIO.parse(TextFile(texts), "genbank")
    while True:
        try:
            with warnings.catch_warnings(action="ignore"):  # about the layout of other programs
                warnings.filterwarnings("error", "Premature end|Expected sequence length")
                record = next(records, None)
        except InputError:
            raise
        except (ValueError, AssertionError, IndexError, Warning) as error:
            raise InputError(f"{source}: damaged GenBank: {str(error)[:120]}") from None
        if record is None:
            return
        yield record


def genbank_blocks(texts: Iterable[str], source: str, genome: bool) -> Iterator[Block]:
    def named(record: Any) -> tuple[str, Any]:
        if not record.seq.defined:
            raise InputError(f"{source}: {record.id} has no letters; get the 'full' GenBank file")
        return record.id, record.seq

    return blocks_from(map(named, genbank_records(texts, source)), source)
