"""The records that `enrich` scans, and how they are compared."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gibbsite.compare.axes import Axis, Outcome, axes_of
from gibbsite.compare.strata import stratify, traits_of
from gibbsite.errors import InputError
from gibbsite.model.corpus import plain_corpus
from gibbsite.model.duplicates import later_copies
from gibbsite.model.shuffle import shuffled
from gibbsite.sequences import Sequences, joined

_SHARED = 50  # a stretch this long that occurs twice counts once
_SHUFFLED_LETTERS = 400_000


class Design(NamedTuple):
    data: Sequences
    axes: list[Axis]
    notes: list[str]


def along_table(data: Sequences, outcome: Outcome, strands: int) -> Design:
    """Scores are adjusted for the traits of whole records, which are what they could follow."""
    masked, notes = _without_copies(data, strands, len(data))
    whole, left = (
        traits_of(each.codes, data.offsets, data.alphabet.size) for each in (data, masked)
    )
    axes = axes_of(outcome, left if outcome.scores is None else whole)
    axes = [axis._replace(strata=np.where(left[:, 0] > 0, axis.strata, -1)) for axis in axes]
    return Design(masked, axes, notes)


def against_control(parts: list[Sequences], strands: int, rng: np.random.Generator) -> Design:
    """`parts` has the input and, if there is one, a control that holds none of its records."""
    data, chosen = joined(parts), np.repeat([1, 0][: len(parts)], list(map(len, parts)))
    data, notes = _without_copies(data, strands, len(parts[0]))
    strata, matched = stratify(traits_of(data.codes, data.offsets, data.alphabet.size), chosen)
    alone = np.flatnonzero((chosen == 1) & ~matched & (strata >= 0))
    if len(parts) > 1 and len(alone):
        notes.append(
            f"{len(alone):,} sequences resemble no control in length and composition, "
            "and are compared with their own shuffles."
        )
    kept, orphans = np.flatnonzero(matched), data.select(alone)
    if not len(kept) and not len(alone):
        raise InputError("the sequences have no known letters")
    copies = int(np.clip(_SHUFFLED_LETTERS // max(len(orphans.codes), 1), 1, 10))
    own = strata[alone] + strata.max() + 1
    shuffles = [shuffled(orphans, rng) for _ in range(copies)]
    everything = joined([data.select(kept), orphans, *shuffles])
    _, strata = np.unique(np.append(strata[kept], np.tile(own, copies + 1)), return_inverse=True)
    sides = np.concatenate([chosen[kept], np.repeat([1, 0], [len(alone), copies * len(alone)])])
    return Design(everything, [Axis("", sides, strata)], notes)


def _without_copies(data: Sequences, strands: int, own: int) -> tuple[Sequences, list[str]]:
    """With a note on the first `own` records."""
    codes, _, fresh = later_copies(plain_corpus(data, strands), _SHARED)
    copied = (data.lengths - fresh)[:own]
    whole = np.count_nonzero((copied > 0) & (fresh[:own] == 0))
    note = (
        f"Left out {whole:,} sequences that are copies of others, and {copied.sum():,} copied "
        "letters in all. `scan` reports sites in every copy."
    )
    return replace(data, codes=codes), [note] * bool(copied.any())
