"""`scan`: every match of some motifs."""

import itertools
import logging
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from gibbsite.alphabet import Alphabet, detect
from gibbsite.compiled.threads import using_threads
from gibbsite.errors import InputError, OptionError, some
from gibbsite.genome.regions import Regions
from gibbsite.genome.source import GenomeOptions
from gibbsite.model.markov import count_words, markov_from
from gibbsite.model.priors import protein_frequencies
from gibbsite.motif import Motif
from gibbsite.provenance import taken_from
from gibbsite.read.background import read_word_frequencies
from gibbsite.read.fasta import Block
from gibbsite.read.library import MotifSource, motifs_from
from gibbsite.read.sequences import SequenceSource, blocks_of, describe, is_path
from gibbsite.scanning.forms import Forms
from gibbsite.scanning.refine import best_hits, with_q_values
from gibbsite.scanning.scanner import Scanner
from gibbsite.scanning.stream import batches_of
from gibbsite.table import Labels, Table
from gibbsite.write.stream import check_inputs_survive, choose_format, write_stream
from gibbsite.write.tables import bed_chunks, gff_chunks, tsv_chunks

log = logging.getLogger(__name__)


class Hits(Table):
    """What `scan` returns. `background` has the letter frequencies behind its p-values."""

    background: np.ndarray


def scan(motifs: MotifSource, sequences: SequenceSource | None = None, **options: Any) -> Hits:
    """All hits, in memory. The arguments are those of `Scan`, which streams them instead."""
    stream = Scan(motifs, sequences, **options)
    hits = Hits.concatenate(list(stream))
    hits.background = stream.background
    return hits


class Scan:
    """Iterate once, for tables of hits in order of sequence, start, motif and strand.

    Args:
        motifs: A motif file, `Motif`s, a `FindResult`, or a name in the bundled JASPAR.
        sequences: As for `find`. Or give `genome`, and any other field of `GenomeOptions`.
        p_value: Report sites whose p-value is at most this.
        background: "motifs" (theirs if they have one, else uniform; for protein, typical
            frequencies), "uniform", "sequences", a MEME background file, or letter frequencies.
        strand: "both" or "forward". By default both for DNA, unless a motif's file says otherwise.
        q_values: Add each motif's Benjamini-Hochberg q-values. Hits then come only at the end.
        best: Keep only each motif's best hit in each sequence.
    """

    def __init__(
        self,
        motifs: MotifSource,
        sequences: SequenceSource | None = None,
        *,
        p_value: float = 1e-4,
        background: Any = "motifs",
        strand: str | None = None,
        q_values: bool = False,
        best: bool = False,
        mask_lowercase: bool = False,
        threads: int | None = None,
        **genome: Any,
    ) -> None:
        if not 0 < p_value <= 1:
            raise OptionError(f"p_value must be above 0 and at most 1, not {p_value}")
        chosen, place = motifs_from(motifs), taken_from(genome, GenomeOptions)
        if genome:
            raise TypeError(f"scan() has no option {min(genome)!r}")
        source, _ = place.resolve(sequences, mask_lowercase)
        self._regions = source if isinstance(source, Regions) else None
        self._q_values, self._best, self._threads = q_values, best, threads

        self._blocks, sample = _peek(blocks_of(source, mask_lowercase))
        self.alphabet = _alphabet(chosen, sample, describe(source))
        strands = self.alphabet.strands(strand, any(motif.two_sided for motif in chosen))
        self._names = [motif.name or motif.id for motif in chosen]
        self._inputs = [motifs, sequences, background, *genome.values()]
        if strand is None and self.alphabet.name == "dna" and not all(m.two_sided for m in chosen):
            log.info(
                "Motifs of one strand are scanned for on that one; --strand both adds the other."
            )
        if isinstance(background, str) and background == "sequences":
            background = self._letter_counts(source, mask_lowercase) + 1
        self.background = background_frequencies(background, chosen[0], strands)
        forms = self._forms = Forms(chosen, self.background)
        self._strands = np.array([strands if strand or m.two_sided else 1 for m in forms.motifs])
        with using_threads(threads):
            cutoffs = p_value * forms.shares
            self._scanner = Scanner(forms.motifs, self.alphabet, self.background, strands, cutoffs)
        log.info(f"Background: {background_text(self.alphabet, self.background)}")
        _warn_about(chosen, np.bincount(forms.owners, self._scanner.scores.limits >= 0), p_value)

    def __iter__(self) -> Iterator[Table]:
        """There is always at least one table, which may be empty."""
        scores = self._scanner.scores
        tested = np.zeros(len(scores.widths), np.int64)
        tables = self._all_hits(tested)
        if self._q_values:
            tables = with_q_values(tables, scores, tested)
        tables = map(self._forms.as_given, tables)
        for table in best_hits(tables) if self._best else tables:
            public = Table({k: v for k, v in table.stored.items() if k not in ("record", "rank")})
            placed = self._regions.place(public) if self._regions else public
            named = Table(
                placed.stored | {"name": Labels(self._names, table.stored["motif"].index)}
            )
            yield named.with_last("gap")

    def write(self, path: str | os.PathLike | None = None, format: str | None = None) -> None:
        """Stream the hits to a file, or to standard output.

        `format` is "tsv", "bed" or "gff3". By default it follows the file's ending, or is "tsv".
        """
        format = choose_format(format, path, {"tsv": (), "bed": (), "gff3": ("gff",)})
        check_inputs_survive([path], self._inputs)
        with using_threads(self._threads):
            write_stream(path, self._chunks(format))

    def _chunks(self, format: str) -> Iterator[Any]:
        for index, table in enumerate(self):
            if format == "tsv":
                yield from tsv_chunks(table, header=index == 0)
            elif format == "bed":
                yield from bed_chunks(table, -10 * np.log10(table["p_value"]))
            else:
                if index == 0:
                    background = background_text(self.alphabet, self.background)
                    yield f"##gff-version 3\n# background: {background}\n"
                kind = "nucleotide_motif" if self.alphabet.is_nucleic else "polypeptide_motif"
                yield from gff_chunks(table, kind)

    def _all_hits(self, tested: np.ndarray) -> Iterator[Table]:
        for batch in batches_of(self._blocks):
            if self._q_values:
                tested += self._strands * self._scanner.windows_tested(batch)
            tables = self._scanner.hits(batch)
            while True:
                with using_threads(self._threads):
                    table = next(tables, None)
                if table is None:
                    break
                if self._strands.min() < self._scanner.strands:
                    motifs, strands = (table.stored[name].index for name in ("motif", "strand"))
                    table = table.select(strands < self._strands[motifs])
                yield table
        yield self._scanner.table(np.zeros(0, np.int64), batch)

    def _letter_counts(self, source: Any, mask_lowercase: bool) -> np.ndarray:
        if not is_path(source):
            blocks = self._blocks = list(self._blocks)
        elif os.path.isfile(source):
            blocks = blocks_of(source, mask_lowercase)  # type: ignore[assignment]
        else:
            raise OptionError("the background 'sequences' needs a file that can be read twice")
        counts = np.zeros(self.alphabet.size, np.int64)
        for codes in (self.alphabet.encode(block.text) for block in blocks):
            counts += count_words(codes, np.array([0, len(codes)]), len(counts), 1)[0]
        return counts


def background_text(alphabet: Alphabet, frequencies: np.ndarray) -> str:
    shares = zip(alphabet.letters, frequencies, strict=True)
    return " ".join(f"{letter} {share:.6g}" for letter, share in shares)


def background_frequencies(background: Any, motif: Motif, strands: int) -> np.ndarray:
    """On two strands, a letter and its complement are given the mean of their frequencies."""
    size = motif.alphabet.size
    if not is_path(background):
        given = np.asarray(background, np.float64)
        if given.shape != (size,) or not (np.all(given >= 0) and 0 < given.sum() < np.inf):
            raise OptionError(f"background needs {size} frequencies, none negative")
    elif background == "motifs" and motif.background is not None:
        given = motif.background
    elif background in ("motifs", "uniform"):
        given = protein_frequencies() if background == "motifs" and size > 4 else np.ones(size)
    else:
        given, *higher = read_word_frequencies(background, motif.alphabet)
        if higher:
            log.info(f"Scanning uses only the letter frequencies of {background}.")
    return markov_from([given], strands).frequencies


def _peek(blocks: Iterator[Block]) -> tuple[Iterable[Block], bytes]:
    """The same blocks, and their first letters."""
    seen: list[Block] = []
    for block in blocks:
        seen.append(block)
        if letters := block.letters:
            break
    return itertools.chain(seen, blocks), letters


def _alphabet(motifs: list[Motif], sample: bytes, source: str) -> Alphabet:
    """The motifs' alphabet, spelled with T or U as the sequences are."""
    found, wanted = detect(sample), motifs[0].alphabet
    if found.is_nucleic == wanted.is_nucleic:
        return found
    may_be_a_peptide = len(sample.upper().translate(None, b"NX*")) <= 50
    if wanted.is_nucleic or not may_be_a_peptide:
        raise InputError(f"{source}: the sequences are {found.name}, but the motifs {wanted.name}")
    return wanted


def _warn_about(motifs: list[Motif], reachable: np.ndarray, p_value: float) -> None:
    if short := [motif.id for motif, can in zip(motifs, reachable, strict=True) if not can]:
        log.warning(
            f"No site of {some(short, 20)} can reach p <= {p_value:g}: "
            "short motifs need a looser cutoff."
        )
    if doubtful := [m.id for m in motifs if m.log10_p is not None and not m.significant]:
        log.warning(
            f"Not significant when found, yet scanned for: {some(doubtful, 20)}. "
            f"To pick motifs, add their IDs to the file's name, as in FILE:{motifs[0].id}."
        )
