"""What `enrich` returns, and its motifs grouped by likeness."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gibbsite.compare.overlap import shared_records
from gibbsite.genome.inputs import Inputs
from gibbsite.model.corpus import plain_corpus
from gibbsite.model.duplicates import fingerprints
from gibbsite.model.similarity import all_overlaps
from gibbsite.motif import SIGNIFICANCE, Motif
from gibbsite.read.sequences import blocks_of
from gibbsite.scanning.design import against_control, along_table
from gibbsite.scanning.presence import compare_motifs
from gibbsite.scanning.scan import background_frequencies, background_text
from gibbsite.scanning.scanner import Scanner
from gibbsite.scanning.stream import batches_of
from gibbsite.table import Labels, Table, labels

_LOG_TINY = -690  # a p-value below this is written as 0, beside its logarithm
_FEWEST_GROUPED, _MOST_GROUPED = 30, 600
_ALIKE, _PART = 0.7, 0.88  # the likeness, or else the containment, that puts a motif with a better


class Family(NamedTuple):
    row: int  # of the best member
    members: list[Motif]  # best first


class MotifTests(Table):
    """A `Table`. `grouped` has one row for each family of similar motifs."""

    library: Sequence[Motif]
    inputs: Inputs
    background: np.ndarray
    strands: int
    notes: list[str]

    @cached_property
    def families(self) -> list[Family]:
        """Of the significant motifs, and of a few more."""
        indices = self.stored["motif"].index
        rows = np.sort(np.unique(indices, return_index=True)[1])
        count = np.count_nonzero(self["adjusted_p_value"][rows] <= SIGNIFICANCE)
        rows = rows[: np.clip(count, _FEWEST_GROUPED, _MOST_GROUPED)]
        motifs = [self.library[index] for index in indices[rows]]
        cells = [motif.probabilities - 1 / motif.alphabet.size for motif in motifs]
        families, free = [], np.ones(len(rows), np.bool_)
        while free.any():
            rest = np.flatnonzero(free)
            fit = all_overlaps([cells[rest[0]]], [cells[other] for other in rest], self.strands)
            alike = (fit.likeness[0] >= _ALIKE) | (fit.containment[0] >= _PART) | (rest == rest[0])
            families.append(Family(int(rows[rest[0]]), [motifs[other] for other in rest[alike]]))
            free[rest[alike]] = False
        return families

    @property
    def grouped(self) -> Table:
        """The row of each family's best member, with the names of all."""
        best = self.select(np.array([family.row for family in self.families]))
        names = (dict.fromkeys(m.name or m.id for m in family.members) for family in self.families)
        return Table(best.stored | {"members": labels(list(map(",".join, names)))})

    def sites(self, rows: np.ndarray) -> Table:
        """In the input, of the motifs in these rows, each at its row's cutoff."""
        motifs, data = (
            [self.library[index] for index in self.stored["motif"].index[rows]],
            self.inputs.sequences,
        )
        scanner = Scanner(
            motifs, data.alphabet, self.background, self.strands, self["site_p_value"][rows]
        )
        parts: list[Table] = []
        for batch in batches_of(blocks_of(data)):
            parts += scanner.hits(batch)
        return Table.concatenate([*parts, scanner.table(np.zeros(0, np.int64), batch)])


def enrichment_of(library: Sequence[Motif], inputs: Inputs, strands: int, seed: int) -> MotifTests:
    parts = [inputs.sequences]
    if inputs.control is not None:
        prints = [fingerprints(part, strands) for part in (inputs.sequences, inputs.control)]
        shared = shared_records(prints[0], prints[1], notice=inputs.noticing)
        parts += [inputs.control.select(np.flatnonzero(~shared))] * (not shared.all())
    if inputs.outcome:
        data, axes, notes = along_table(inputs.sequences, inputs.outcome, strands)
    else:
        data, axes, notes = against_control(parts, strands, np.random.default_rng(seed))
    composition = plain_corpus(data, strands).composition + 1
    background = background_frequencies(composition, library[0], strands)
    tests = compare_motifs(library, data, axes, background, strands)
    order = np.argsort(tests.log_p, axis=None, kind="stable")
    (motifs, along), log_ps = np.divmod(order, len(axes)), tests.log_p.ravel()[order]
    p_values = np.exp(log_ps) * (log_ps > _LOG_TINY)
    columns: dict[str, Any] = {
        "motif": Labels([motif.id for motif in library], motifs),
        "name": Labels([motif.name or motif.consensus for motif in library], motifs),
        "sequences": tests.sequences.ravel()[order].astype(np.int64),
        "with_site": tests.with_site.ravel()[order].astype(np.int64),
        "expected": tests.expected.ravel()[order],
        "odds_ratio": tests.odds_ratio.ravel()[order],
        "site_p_value": tests.cutoff.ravel()[order],
        "p_value": p_values,
        "adjusted_p_value": np.minimum(p_values * len(order), 1),
        "log10_p_value": log_ps / math.log(10),
    }
    if inputs.outcome:
        columns["direction"] = Labels(
            axes[0].directions, tests.direction.ravel()[order].astype(int)
        )
    if inputs.outcome and inputs.outcome.groups:
        columns["group"] = Labels([axis.name for axis in axes], along)
    found = MotifTests(columns)
    found.library, found.inputs, found.background, found.strands = (
        library,
        inputs,
        background,
        strands,
    )
    found.notes = [
        *notes,
        f"Background, from these sequences: {background_text(data.alphabet, background)}",
    ]
    return found
