"""The figures that the report shows for one motif."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from gibbsite.logo import logo
from gibbsite.motif import Motif
from gibbsite.report import charts
from gibbsite.table import greatest

if TYPE_CHECKING:
    from gibbsite.discovery.result import FindResult, FoundMotif

_LISTED_SITES, _DRAWN_CHAINS = 100, 32


def _framed(motif: Motif, title: str, offset: int, columns: int) -> Markup:
    return Markup(logo(motif.probabilities, motif.alphabet, title, frame=(offset, columns)))


def thumbnail(motif: Motif) -> Markup:
    return _framed(motif, motif.consensus, 0, motif.width)


@dataclass
class Card:
    result: "FindResult"
    motif: "FoundMotif"

    def __post_init__(self) -> None:
        motif = self.motif
        self.logos = {"forward": Markup(motif.logo())}
        if motif.alphabet.name == "dna":
            self.logos["reverse"] = Markup(motif.reverse_complement().logo())
        self.lined_up = self._lined_up()
        likeliest = greatest(motif.sites["probability"], _LISTED_SITES)
        self.sites: list[dict[str, Any]] = list(motif.sites.select(likeliest).compacted())

    def _lined_up(self) -> list[Markup]:
        placed: list[tuple[Motif, int]] = [(self.motif, 0)]
        placed += [
            (match.known.reverse_complement() if match.reverse else match.known, match.offset)
            for match in self.motif.matches
        ]
        first = min(offset for _, offset in placed)
        columns = max(offset + motif.width for motif, offset in placed) - first
        return [_framed(m, f"{m.id}, aligned", offset - first, columns) for m, offset in placed]

    @property
    def positions(self) -> Markup:
        sites, regions = self.motif.sites, self.result.regions
        if regions:
            anchor = "the gene's start" if regions.kind == "gene" else "the peak's centre"
            middles = sites["distance"] + self.motif.width // 2
            return charts.histogram(middles, regions.reach, f"bases from {anchor}")
        lengths, place = self.result.sequences.lengths, self.motif.place
        anchor = place.anchor if place else "centre"
        points = {"start": 0 * lengths, "centre": lengths // 2, "end": lengths}[anchor]
        offsets = (sites["start"] + sites["end"]) // 2 - points[sites.stored["sequence"].index]
        low = min(-int(points.mean()), offsets.min(initial=0))
        high = max(int((lengths - points).mean()), offsets.max(initial=1))
        return charts.histogram(offsets, (low, high), f"letters from the sequence's {anchor}")

    @property
    def traces(self) -> Markup:
        chains = self.motif.convergence
        shown = slice(None, None, -(-len(chains.scores) // _DRAWN_CHAINS))
        colours = np.where(chains.seeded[shown], charts.BLUE, charts.ORANGE).tolist()
        return charts.traces(chains.trace[:, shown], colours, "fit to this motif, bits")
