"""The figures that the report shows for one motif."""

import html
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from gibbsite.errors import some
from gibbsite.motif import Motif
from gibbsite.report import charts
from gibbsite.report.rows import Positions, Row, framed, positions, shares_in, thumbnail
from gibbsite.table import greatest

if TYPE_CHECKING:
    from gibbsite.discovery.result import Findings, FoundMotif

_DRAWN_CHAINS, _LONGEST_CELL = 16, 80
_FIRST_COLUMNS = "symbol", "nearest_gene", "gene", "region"


@dataclass
class Card:
    result: "Findings"
    motif: "FoundMotif"
    listed: int  # sites, at most

    def __post_init__(self) -> None:
        motif = self.motif
        self.logos = {"forward": Markup(motif.logo())}
        if motif.alphabet.name == "dna":
            self.logos["reverse"] = Markup(motif.reverse_complement().logo())
        self.lined_up = self._lined_up()
        likeliest = greatest(motif.sites["probability"], self.listed)
        self.sites, columns = motif.sites.select(likeliest).compacted(), motif.sites.columns[1:]
        columns = [name for name in columns if name != "gap" or motif.spacer]
        self.columns = [*dict.fromkeys([*(c for c in _FIRST_COLUMNS if c in columns), *columns])]

    @property
    def site_rows(self) -> Markup:
        """A template would take longer over these than over the rest of the page."""
        cells = []
        for name in self.columns:
            values = self.sites[name].tolist()
            texts = map("{:.2f}".format if name == "probability" else str, values)
            cells.append([html.escape(text[:_LONGEST_CELL]) for text in texts])
        return Markup("".join(f"<tr><td>{'<td>'.join(row)}\n" for row in zip(*cells, strict=True)))

    def _lined_up(self) -> list[Markup]:
        placed: list[tuple[Motif, int]] = [(self.motif, 0)]
        placed += [
            (match.known.reverse_complement() if match.reverse else match.known, match.offset)
            for match in self.motif.matches
        ]
        first = min(offset for _, offset in placed)
        columns = max(offset + motif.width for motif, offset in placed) - first
        return [framed(m, f"{m.id}, aligned", offset - first, columns) for m, offset in placed]

    @cached_property
    def _positions(self) -> Positions:
        sites, inputs, place = self.motif.sites, self.result.inputs, self.motif.place
        if inputs.regions:
            label = positions(inputs, np.zeros(0, int), np.zeros(0, int), "")
            return label._replace(values=sites["distance"] + self.motif.width // 2)
        middles, anchor = (sites["start"] + sites["end"]) // 2, place.anchor if place else "centre"
        return positions(inputs, sites.stored["sequence"].index, middles, anchor)

    @property
    def positions(self) -> Markup:
        return charts.histogram(*self._positions)

    @property
    def row(self) -> Row:
        motif, table = self.motif, self.result.differences
        shares, note = (motif.sequence_share, motif.control_share), str(motif.place or "")
        if table:
            own = table.select(table["motif"] == motif.id)
            rows = (row for row in own if row.get("group") == motif.groups[0])
            shares = shares_in(next(chain(rows, own)))  # or else where it differs most
            note = some(list(motif.groups)) + " scores" * ("group" not in table.columns)
        verdict, chart = (motif.log10_p, motif.significant), charts.spark(*self._positions)
        return Row(
            thumbnail(motif), motif.id, motif.known_as, *verdict, shares, chart, note, motif.id
        )

    @property
    def traces(self) -> Markup:
        chains = self.motif.convergence
        shown = slice(None, None, -(-len(chains.scores) // _DRAWN_CHAINS))
        colours = np.where(chains.seeded[shown], charts.BLUE, charts.ORANGE).tolist()
        return charts.traces(chains.trace[:, shown], colours, "fit to this motif, bits")
