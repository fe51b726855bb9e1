"""From batches of text to hits, in a fixed order and in bounded memory."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gibbsite.alphabet import Alphabet
from gibbsite.compiled.jit import parallel
from gibbsite.compiled.threads import thread_count
from gibbsite.model.markov import record_at
from gibbsite.motif import Motif
from gibbsite.scanning.filter import PAD, TILE, Text, Tiles, build_filter, find_hits, unpack
from gibbsite.scanning.scores import Scores, scores_for
from gibbsite.scanning.stream import Batch
from gibbsite.table import Labels, Table, strand_column

_HITS_PER_TASK = 1 << 18  # at most
_LEAST_ROOM = 1 << 13  # beyond the hits that one start could have
_HITS_PER_TABLE = 1 << 18
_HITS_AT_A_TIME = 1024


class Scanner:
    def __init__(
        self,
        motifs: Sequence[Motif],
        alphabet: Alphabet,
        background: np.ndarray,
        strands: int,
        p_value: float | np.ndarray,
        coarse: bool = False,
    ) -> None:
        self.ids, self.alphabet, self.strands = [motif.id for motif in motifs], alphabet, strands
        self.scores = scores_for(motifs, background, strands, p_value, coarse)
        self._filter = build_filter(self.scores)
        self._codes = alphabet.encode(bytes(range(256)))
        self._spellings = alphabet.spell(np.stack([self._codes, self._codes ^ 3]))
        expected = len(motifs) * strands * float(np.mean(p_value))
        self._room = int(
            min(max(4 * expected * TILE, _LEAST_ROOM + 2 * len(motifs)), _HITS_PER_TASK)
        )
        self._tile = int(np.clip(self._room / 4 / expected, 1, TILE))

    def hits(self, batch: Batch) -> Iterator[Table]:
        """In order of start, motif and strand. `record` and `rank` are for the callers' use."""
        for tiles in self.tiles(batch):
            rows = [row[:count] for row, count in zip(tiles.hits, tiles.counts[:, 0], strict=False)]
            for row in rows:
                row.sort()
            hits = np.concatenate(rows)
            for first in range(0, len(hits), _HITS_PER_TABLE):
                yield self.table(hits[first : first + _HITS_PER_TABLE], batch)

    def tiles(self, batch: Batch) -> Iterator[Tiles]:
        """Their hits are in no order, and last only until the next are made."""
        text, low, end = Text(batch.ascii, self._codes), PAD, len(batch.ascii) - PAD
        threads = thread_count()
        found = np.empty((max(16, 2 * threads), self._room), np.int64)
        while low < end:
            tasks = min(len(found), 2 * threads * -(-(end - low) // (2 * threads * self._tile)))
            high = min(end, low + tasks * self._tile)
            edges = low + np.arange(tasks + 1) * (high - low) // tasks
            tiles = Tiles(edges, found, np.empty((tasks, 8), np.int64))
            work = (high - low) * len(self._filter.lookups) / 4
            find_hits(tasks, self.scores, self._filter, text, tiles, work=work)
            # Tiles shrink where hits are dense, as in a repeat, and grow again after it.
            most = max(tiles.counts[:, 0].max(), 1)
            if most > self._room or high < end:
                self._tile = int(np.clip((high - low) / tasks * self._room / 2 / most, 1, TILE))
            if most <= self._room:
                yield tiles
                low = high

    def table(self, hits: np.ndarray, batch: Batch) -> Table:
        count, widest = len(hits), self.scores.widths.max()
        kinds = np.int32, np.int32, np.uint8, int, int, float, float, int
        sites = np.zeros((count, widest), np.uint8)
        out = _Columns._make([*(np.empty(count, kind) for kind in kinds), sites])
        source = _Source(batch.ascii, self._spellings, batch.origins, hits)
        _fill_columns(-(-count // _HITS_AT_A_TIME), self.scores, source, out, work=30 * count)
        return Table(
            {
                "motif": Labels(self.ids, out.motif),
                "sequence": Labels(batch.names, out.record),
                "start": out.start,
                "end": out.end,
                "strand": strand_column(out.reverse),
                "score": out.score,
                "p_value": out.p_value,
                "site": out.site.view(f"S{widest}").ravel(),
                "record": out.record + batch.first_record,
                "rank": out.rank,
            }
        )

    def windows_tested(self, batch: Batch) -> np.ndarray:
        """For each motif, the batch's windows that hold only known letters, on one strand."""
        unknown = np.flatnonzero(self._codes[batch.ascii[PAD:]] == self.alphabet.size)
        owned = len(batch.ascii) - 2 * PAD
        firsts, ends = np.append(0, unknown + 1), np.append(unknown, owned + PAD)
        firsts, ends = firsts[firsts < ends], ends[firsts < ends]
        widths, kinds = np.unique(self.scores.widths, return_inverse=True)
        counts = [np.maximum(np.minimum(ends - w + 1, owned) - firsts, 0).sum() for w in widths]
        return np.array(counts)[kinds]


class _Source(NamedTuple):
    ascii: np.ndarray
    spellings: np.ndarray  # [strand, ASCII value]: the letter to show
    origins: np.ndarray
    hits: np.ndarray


class _Columns(NamedTuple):
    motif: np.ndarray
    record: np.ndarray
    reverse: np.ndarray
    start: np.ndarray
    end: np.ndarray
    score: np.ndarray
    p_value: np.ndarray
    rank: np.ndarray  # the place of its p-value in `Scores.p_values`
    site: np.ndarray


@parallel
def _fill_columns(task: int, scores: Scores, source: _Source, out: _Columns) -> None:
    first, origins = task * _HITS_AT_A_TIME, source.origins
    record = record_at(origins, unpack(source.hits[first])[0])
    for row in range(first, min(first + _HITS_AT_A_TIME, len(source.hits))):
        at, motif, reverse, loss = unpack(source.hits[row])
        while record + 1 < len(origins) and origins[record + 1] <= at:
            record += 1
        width = scores.widths[motif]
        out.motif[row], out.record[row], out.reverse[row] = motif, record, reverse
        out.start[row], out.end[row] = at - origins[record], at - origins[record] + width
        out.score[row] = scores.best[motif] - loss * scores.steps[motif]
        out.rank[row] = scores.offsets[motif] + loss
        out.p_value[row] = scores.p_values[scores.offsets[motif] + loss]
        site, spelling, step = out.site[row], source.spellings[reverse], 1 - 2 * reverse
        at += reverse * (width - 1)
        for column in range(width):
            site[column] = spelling[source.ascii[np.uint64(at + step * column)]]
