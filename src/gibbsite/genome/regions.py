"""Stretches of a genome, and how sites in them go back to its coordinates."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gibbsite.table import Labels, Table, strand_column


class Region(NamedTuple):
    """0-based and half-open. Distances count from `anchor`, a gene's first base or a summit."""

    name: str
    contig: str
    start: int
    end: int
    reverse: bool
    anchor: int
    symbol: str = ""
    circumference: int = 0  # of its contig, if that is circular
    letters: bytes = b""  # in the region's direction, once it is cut out

    @property
    def header(self) -> str:
        place = f"{self.contig}:{self.start}-{self.end}({'-' if self.reverse else '+'})"
        return " ".join([self.name, *self.symbol.split(), place])


@dataclass(frozen=True, eq=False, repr=False)
class Regions:
    """Promoters or peaks. `items()` gives each one's name and letters, as for a dict."""

    rows: list[Region]
    kind: str  # "gene" or "region"

    def __len__(self) -> int:
        return len(self.rows)

    def items(self) -> list[tuple[str, str]]:
        return [(region.name, region.letters.decode()) for region in self.rows]

    @cached_property
    def reach(self) -> tuple[int, int]:
        """The least and the greatest distance from an anchor."""
        starts, ends, _, _ = self._numbers.T
        return int(self._firsts.min()), int((self._firsts + ends - starts).max())

    @property
    def anchors(self) -> np.ndarray:
        """Where in its own letters each region's anchor lies, or would lie."""
        return -self._firsts

    def place(self, sites: Table, symbols: bool = False) -> Table:
        """Sites within these regions, in genome coordinates, with their region and distance.

        The distance is from the anchor to the site's first base, in the region's direction.
        """
        names = sites.stored["sequence"].compacted()
        rows = np.array([self._row_of[name] for name in names.names], np.int64)[names.index]
        starts, ends, reverse, _ = self._numbers[rows].T
        first, last = sites["start"], sites["end"]
        begins = np.where(reverse, ends - last, starts + first) % self._circumferences[rows]
        placed = {
            "sequence": Labels(self._contigs, rows),
            "start": begins,
            "end": begins + last - first,
            "strand": strand_column(sites.stored["strand"].index % 2 != reverse),
            self.kind: names,
            "distance": first + self._firsts[rows],
        }
        return Table(sites.stored | placed | (self.symbols(rows) if symbols else {}))

    def symbols(self, rows: np.ndarray) -> dict[str, Labels]:
        """A column of these genes' symbols, or these peaks' nearest genes, if there are any."""
        title = "symbol" if self.kind == "gene" else "nearest_gene"
        return {title: Labels(self._symbols, rows)} if any(self._symbols) else {}

    @cached_property
    def _symbols(self) -> list[str]:
        return [region.symbol for region in self.rows]

    @cached_property
    def _firsts(self) -> np.ndarray:
        starts, ends, reverse, anchors = self._numbers.T
        return np.where(reverse, anchors + 1 - ends, starts - anchors)

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {region.name: row for row, region in enumerate(self.rows)}

    @cached_property
    def _circumferences(self) -> np.ndarray:
        return np.array([region.circumference or 2**62 for region in self.rows])

    @cached_property
    def _contigs(self) -> list[str]:
        return [region.contig for region in self.rows]

    @cached_property
    def _numbers(self) -> np.ndarray:
        return np.array([(r.start, r.end, r.reverse, r.anchor) for r in self.rows], np.int64)
