"""`match`: which known motifs does this one resemble?

Motifs are ranked by the cosine of their departures from equal frequencies, at the best offset and
strand. As in Tomtom (Gupta et al. 2007), the null is a motif of random JASPAR columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from gibbsite.compiled.threads import using_threads
from gibbsite.errors import InputError, check_range
from gibbsite.limits import MAX_LIBRARY
from gibbsite.model.similarity import Packed, overlaps
from gibbsite.motif import Motif
from gibbsite.read.jaspar import jaspar_core
from gibbsite.read.library import MotifSource, motifs_from
from gibbsite.table import Table, greatest, labels, strand_column

_CONFIDENT = 0.05
_NULL_COLUMNS = 500
_TILTS = np.geomspace(0.3, 60, 24)


@dataclass(frozen=True)
class Match:
    """
    Attributes:
        known: The library's motif.
        family: Its factor's family, if JASPAR gives one.
        taxon: Its JASPAR group, such as "fungi", or "".
        offset: The query's column at which `known` begins.
        reverse: Whether it is the reverse complement of `known` that fits.
        similarity: The cosine, at most 1.
        e_value: A bound on how many of the library's motifs would fit as well by chance.
    """

    known: Motif
    family: str
    taxon: str
    offset: int
    reverse: bool
    similarity: float
    e_value: float

    @property
    def confident(self) -> bool:
        return self.e_value <= _CONFIDENT

    @property
    def name(self) -> str:
        return self.known.name or self.known.id

    @property
    def label(self) -> str:
        return marked(self.name, self.confident)


def marked(name: str, confident: bool) -> str:
    """A known motif's name, with a question mark if the match could be chance."""
    return name if confident else f"{name}?"


def match(
    motifs: MotifSource,
    library: MotifSource = "jaspar",
    *,
    top: int = 3,
    threads: int | None = None,
) -> Table:
    """The `top` closest motifs of the library for each of these, closest first."""
    check_range("top", top, 1, MAX_LIBRARY)
    queries = motifs_from(motifs)
    with using_threads(threads):
        found = closest(queries, motifs_from(library), top)
    rows = [(query, hit) for query, hits in zip(queries, found, strict=True) for hit in hits]
    hits = [hit for _, hit in rows]
    return Table(
        {
            "motif": labels([query.id for query, _ in rows]),
            "match": labels([hit.known.id for hit in hits]),
            "name": labels([hit.name for hit in hits]),
            "family": labels([hit.family for hit in hits]),
            "taxon": labels([hit.taxon for hit in hits]),
            "offset": np.array([hit.offset for hit in hits]),
            "strand": strand_column(np.array([hit.reverse for hit in hits])),
            "similarity": np.array([hit.similarity for hit in hits]),
            "e_value": np.array([hit.e_value for hit in hits]),
            "confident": labels(["yes" if hit.confident else "no" for hit in hits]),
        }
    )


def closest(queries: Sequence[Motif], library: list[Motif], top: int) -> list[list[Match]]:
    if not (queries[0].alphabet.is_nucleic and library[0].alphabet.is_nucleic):
        raise InputError("only DNA and RNA motifs can be matched to a library")
    known = Packed.of([motif.probabilities for motif in library])
    known.rows[:] -= 0.25
    notes, found = _notes(), []
    for query in queries:
        matrix, strands = query.probabilities - 0.25, query.alphabet.strands(None)
        fit, cumulants, matches = overlaps(matrix, known, strands), _cumulants(matrix), []
        for index in greatest(fit.likeness, top):
            motif, shift, flipped = library[index], int(fit.shift[index]), bool(fit.flipped[index])
            other = (motif.reverse_complement() if flipped else motif).probabilities - 0.25
            low, high = max(shift, 0), min(query.width, shift + motif.width)
            distance = ((matrix[low:high] - other[low - shift : high - shift]) ** 2).sum()
            # Chernoff's bound on random columns coming as close, times the tries that they get.
            log_p = (cumulants[low:high].sum(axis=0) + _TILTS * distance).min()
            tries = strands * (len(known.rows) + len(library) * (query.width - 1))
            e_value = min(tries * float(np.exp(log_p)), len(library))
            family, taxon = notes.get(motif, ("", ""))
            matches.append(
                Match(motif, family, taxon, shift, flipped, float(fit.likeness[index]), e_value)
            )
        found.append(matches)
    return found


def _cumulants(matrix: np.ndarray) -> np.ndarray:
    """[column, tilt]: log E exp(-tilt * squared distance to a random library column)."""
    null = _null_columns()
    distances = (matrix**2).sum(axis=1)[:, None] - 2 * matrix @ null.T + (null**2).sum(axis=1)
    distances = np.maximum(distances, 0).astype(np.float32)
    tilted = np.exp(-distances[:, None] * _TILTS[:, None].astype(np.float32))
    return np.log((tilted.sum(axis=2) + 1) / (distances.shape[1] + 1))


@cache
def _null_columns() -> np.ndarray:
    columns = np.concatenate([entry.motif.probabilities for entry in jaspar_core()]) - 0.25
    columns = columns[:: len(columns) // _NULL_COLUMNS]
    return np.concatenate([columns, columns[:, ::-1]])


@cache
def _notes() -> dict[Motif, tuple[str, str]]:
    return {entry.motif: (entry.family, entry.taxon) for entry in jaspar_core()}
