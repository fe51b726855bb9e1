"""Small charts as SVG. Their text is ours or is escaped."""

import math
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup, escape

_LEFT, _TOP, _RIGHT, _BOTTOM = 46, 8, 14, 36
BLUE, ORANGE = "#1f66ad", "#d9822b"


class _Frame:
    """Axes, and the mapping from data to the drawing."""

    def __init__(
        self, x: tuple[float, float], y: tuple[float, float], size: tuple[int, int] = (360, 190)
    ):
        self.ranges = [
            (low, high) if high != low else (low - 0.5, low + 0.5) for low, high in (x, y)
        ]
        self.width, self.height = size

    def x(self, values: np.ndarray | float) -> np.ndarray:
        low, high = self.ranges[0]
        return _LEFT + (np.asarray(values) - low) / (high - low) * (self.width - _LEFT - _RIGHT)

    def y(self, values: np.ndarray | float) -> np.ndarray:
        low, high = self.ranges[1]
        return _TOP + (high - np.asarray(values)) / (high - low) * (self.height - _TOP - _BOTTOM)

    def around(self, marks: Sequence[str], x_label: str, y_label: str) -> Markup:
        floor, right = self.height - _BOTTOM, self.width - _RIGHT
        parts = [
            f'<path d="M{_LEFT} {self.y(tick):.1f}H{right}" stroke="#e6e9ed"/>'
            f'<text x="{_LEFT - 5}" y="{self.y(tick) + 4:.1f}" text-anchor="end">{tick:g}</text>'
            for tick in _ticks(*self.ranges[1])
        ]
        parts += [
            f'<path d="M{self.x(tick):.1f} {floor}v4" stroke="#7a838f"/>'
            f'<text x="{self.x(tick):.1f}" y="{floor + 16}">{tick:g}</text>'
            for tick in _ticks(*self.ranges[0])
        ]
        return Markup(
            f'<svg viewBox="0 0 {self.width} {self.height}" role="img" '
            'font-size="11" fill="#4a535e" '
            f'text-anchor="middle" aria-label="{escape(y_label)} by {escape(x_label)}">'
            f'{"".join([*parts, *marks])}<path d="M{_LEFT} {floor}H{right}" stroke="#7a838f"/>'
            f'<text x="{(_LEFT + right) / 2}" y="{self.height - 4}">{escape(x_label)}</text>'
            f'<text transform="translate(10 {(_TOP + floor) / 2}) rotate(-90)">'
            f"{escape(y_label)}</text></svg>"
        )


def _ticks(first: float, last: float) -> list[float]:
    low, high = sorted((first, last))
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(m * power for m in (1, 2, 5, 10) if (high - low) / (m * power) <= 5.5)
    return [round(k * step, 10) for k in range(math.ceil(low / step), math.floor(high / step) + 1)]


def traces(draws: np.ndarray, colours: Sequence[str], label: str) -> Markup:
    """A line for each chain of `draws[draw, chain]`."""
    steps = np.arange(len(draws))[:: -(-len(draws) // 200)]
    frame, lines = _Frame((1, len(draws)), (draws.min(), draws.max())), []
    xs = frame.x(steps + 1).round(1).tolist()
    for ys, colour in zip(frame.y(draws[steps].T).round(1).tolist(), colours, strict=True):
        points = " ".join(map("{},{}".format, xs, ys))
        lines.append(f'<polyline points="{points}" fill="none" stroke="{colour}" opacity=".55"/>')
    return frame.around(lines[::-1], "draw", label)


def histogram(values: np.ndarray, span: tuple[float, float], label: str) -> Markup:
    bins = int(np.clip(2 * math.sqrt(len(values)), 8, 40))
    size = max(1, math.ceil((span[1] - span[0] + 1) / bins))  # whole letters, or bars would alias
    counts, edges = np.histogram(values, np.arange(span[0], span[1] + size + 1, size))
    frame = _Frame((edges[0], edges[-1]), (0, max(counts.max(), 5)))
    xs, floor = frame.x(edges), frame.y(0)
    bars = [
        f'<rect x="{left:.1f}" y="{top:.1f}" width="{right - left - 0.8:.1f}" '
        f'height="{floor - top:.1f}" fill="{BLUE}"/>'
        for left, right, top in zip(xs, xs[1:], frame.y(counts), strict=False)
    ]
    return frame.around(bars, label, "sites")


def spark(values: np.ndarray, span: tuple[float, float], label: str) -> Markup:
    """A histogram without axes. A line marks 0."""
    bins = int(min(24, span[1] - span[0] + 1))
    counts, _ = np.histogram(values, bins, (span[0], span[1] + 1))
    heights = (26 * counts / max(counts.max(), 3)).round().astype(int)
    bars = "".join(f"V{27 - height}h{96 / bins:.2f}" for height in heights)
    zero = np.clip(96 * -span[0] / (span[1] + 1 - span[0]), 0.5, 95.5)
    return Markup(
        f'<svg viewBox="0 0 96 28" width="96" height="28" role="img"><title>Sites, {span[0]:+,} '
        f'to {span[1]:+,} {escape(label)}</title><path d="M0 28{bars}V28z" fill="{BLUE}"/>'
        f'<path d="M{zero:.1f} 0v28" stroke="{ORANGE}"/></svg>'
    )


def heat_map(
    rows: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    shape: tuple[int, int],
    labels: Sequence[str],
) -> Markup:
    """Sparse values from 0 to 1, on axes that count from 1. A bin shows its greatest value."""
    frame, size = (
        _Frame((0.5, shape[1] + 0.5), (shape[0] + 0.5, 0.5), (540, 520)),
        -(-max(shape) // 400),
    )
    grid = np.zeros((-(-shape[0] // size), -(-shape[1] // size)))
    np.maximum.at(grid, (rows // size, columns // size), values)
    width, height = max(frame.x(size) - frame.x(0), 1), max(frame.y(size) - frame.y(0), 1)
    i, j = np.nonzero(grid >= 0.004)
    cells = [
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.2f}" height="{height:.2f}" '
        f'opacity="{shade:.2f}"/>'
        for x, y, shade in zip(
            frame.x(j * size + 0.5), frame.y(i * size + 0.5), np.sqrt(grid[i, j]), strict=True
        )
    ]
    return frame.around([f'<g fill="#08306b">{"".join(cells)}</g>'], labels[1][:60], labels[0][:60])
