"""Many independent chains of one width: the Python face of the sampling kernels."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from gibbsite import gibbs
from gibbsite.compiled.lanes import LANES
from gibbsite.compiled.memory import aligned
from gibbsite.compiled.threads import thread_count
from gibbsite.model.windows import Windows
from gibbsite.sample.blocked import draw_frequencies, draw_starts
from gibbsite.sample.collapsed import Mixing, collapsed_steps
from gibbsite.sample.shift import shift_phase
from gibbsite.sample.state import NO_SITE, NO_SYMMETRY, Model, by_chain, by_group, new_state

_WINDOWS_PER_TASK = 2048
_WINDOWS_PER_CALL = 50_000_000  # a kernel cannot be interrupted, so no call may take long


class Chains:
    """Chains begin with no sites: call `start_from`, then `run`."""

    def __init__(self, windows: Windows, model: Model, count: int, rng: np.random.Generator):
        self.windows, self.model, self.count = windows, model, count
        self.groups = -(-count // LANES)
        self.state = new_state(windows, len(model.frequencies), self.groups, rng)
        self._mixed_counts = self.state.counts
        # Rough costs in nanoseconds, which decide whether threads are worth waking.
        self._matrix_work = self.state.counts.size * 20
        self._sweep_work = self.groups * len(windows.weights) * windows.lookups // 3

    @property
    def starts(self) -> np.ndarray:
        """[chain, site_index]"""
        return by_chain(self.state.starts)[: self.count]

    @property
    def counts(self) -> np.ndarray:
        """[chain, column, letter]"""
        return by_chain(self.state.counts)[: self.count]

    def load(self, counts: np.ndarray, symmetry_axes: np.ndarray | int = NO_SYMMETRY) -> None:
        """Set the letter counts that the next frequencies come from; the starts do not follow."""
        self.state.counts[:] = by_group(counts, self.groups)
        self.state.symmetry_axes[:] = by_group(np.atleast_1d(symmetry_axes), self.groups)

    def start_from(self, counts: np.ndarray, symmetry_axes: np.ndarray | int = NO_SYMMETRY) -> None:
        """Draw starts under the mean motif of `counts`. With no counts, they are random."""
        self.load(counts, symmetry_axes)
        self.draw_frequencies(mean=True)
        self.draw_starts()

    def run(
        self,
        sampler: str,
        *,
        shifts: bool = True,
        observe: Callable[[], Mapping[str, Any]] = dict,
        **schedule: Any,
    ) -> dict[str, np.ndarray]:
        """Run on the general Gibbs loop, which `schedule` is passed to."""
        steps: dict[str, Callable[[], Any]] = (
            {"frequencies": self.draw_frequencies, "starts": self.draw_starts}
            if sampler == "blocked"
            else {"starts": self.collapsed_sweep}
        )
        if shifts:
            steps["phase"] = self.shift_phase
        # The kernels update the state in place, from their own random streams.
        return gibbs.sample(
            {},
            {name: lambda *_, step=step: step() for name, step in steps.items()},  # type: ignore[misc]
            log_density=lambda _: self._log_start_weights(),
            observe=lambda _: observe(),
            **schedule,
        )

    def draw_frequencies(self, mean: bool = False) -> None:
        arguments = self.windows, self.model, self.state, mean
        draw_frequencies(self.groups, *arguments, work=self._matrix_work)

    def draw_starts(self) -> None:
        blocks, partial = self._blocks, self._partial_counts
        partial.fill(0)
        arguments = self.windows, self.state, blocks, partial
        draw_starts((len(blocks) - 1) * self.groups, *arguments, work=self._sweep_work)
        partial.sum(axis=0, out=self.state.counts)

    def collapsed_sweep(self) -> None:
        """As many collapsed steps as there are records."""
        records = len(self.windows.usable)
        self._mixing.steps_left[(self.state.counts != self._mixed_counts).any(axis=(1, 2, 3))] = 0
        per_call = max(1, _WINDOWS_PER_CALL * records // (self.groups * len(self.windows.weights)))
        for done in range(0, records, per_call):
            steps = min(per_call, records - done)
            arguments = self.windows, self.model, self.state, self._mixing, steps
            collapsed_steps(self.groups, *arguments, work=self._sweep_work + self._matrix_work)
        self._mixed_counts = self.state.counts.copy()

    def shift_phase(self) -> None:
        arguments = self.windows, self.model, self.state, *self._spares
        shift_phase(self.groups, *arguments, work=self._matrix_work + self.state.starts.size)

    def _log_start_weights(self) -> float:
        starts = self.state.starts
        return 0.0 if self.windows.weights[starts[starts != NO_SITE]].all() else -np.inf

    @cached_property
    def _blocks(self) -> np.ndarray:
        return split_records(self.windows, self.groups, thread_count())

    @cached_property
    def _partial_counts(self) -> np.ndarray:
        return aligned((len(self._blocks) - 1, *self.state.counts.shape), np.int32)

    @cached_property
    def _mixing(self) -> Mixing:
        shape = self.groups, self.windows.width, len(self.model.columns.rows), LANES
        return Mixing(aligned(shape, np.float32), aligned((self.groups, LANES), np.int32))

    @cached_property
    def _spares(self) -> tuple[np.ndarray, np.ndarray]:
        starts, counts = self.state.starts, self.state.counts
        return aligned(starts.shape, np.int32), aligned(counts.shape, np.int32)


def split_records(windows: Windows, groups: int, threads: int) -> np.ndarray:
    """Edges of blocks of records, such that (group, block) tasks keep the threads equally busy."""
    size = windows.bounds[-1]
    blocks = 1 if groups % threads == 0 or groups > 8 * threads else threads
    blocks = max(1, min(blocks, size // _WINDOWS_PER_TASK))
    return np.searchsorted(windows.bounds, np.arange(blocks + 1) * size // blocks)
