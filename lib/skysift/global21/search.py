"""The one rule that chooses the numbers of modes, for a user's data and the reference alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from skysift.arrays import Bools, Floats, Ints
from skysift.global21.basis import NEGLIGIBLE, Basis
from skysift.global21.descent import descend
from skysift.global21.factorise import MOST_MODES
from skysift.global21.grid import Grid, ScoreTable, rows_alike
from skysift.parallel import single_threaded_blas

_MARGIN = 5  # the grid doubles while the best cell is this close to its end
_FIRST_CELLS = 32**2
_LARGEST_TABLE = 2**24  # numbers in a grid's table of terms, to within a small factor
_MOST_FACTORISATIONS = 40**2  # about a second's work
_SPARE_CHANNELS = 3


@dataclass(frozen=True)
class Solution:
    """The chosen cell of each data vector, one a row, and its best fit there."""

    counts: Ints  # (vectors, components)
    ends: Ints  # of the grid on which the search stopped
    weights: Floats  # (vectors, modes), in that grid's order and then zeros
    chi2: Floats

    @classmethod
    def joined(cls, parts: Sequence[Solution]) -> Solution:
        """Put the solutions of several batches end to end."""
        width = max(part.weights.shape[1] for part in parts)
        return cls(
            np.concatenate([part.counts for part in parts]),
            np.concatenate([part.ends for part in parts]),
            np.concatenate([_widened(part.weights, width) for part in parts]),
            np.concatenate([part.chi2 for part in parts]),
        )

    def take(self, rows: Ints | slice) -> Solution:
        """Keep some of the data vectors."""
        return Solution(self.counts[rows], self.ends[rows], self.weights[rows], self.chi2[rows])


class Search:
    """Finds each data vector's best cell on a grid that doubles as far as that vector needs.

    Every cell of a small grid is scored, and with two components all grids are small. A large
    one is searched by descent, from the best cell of the grid before it.
    """

    def __init__(self, bases: Sequence[Basis], priors: Sequence[bool], infer_noise: bool) -> None:
        self.bases, self.priors, self.infer_noise = bases, priors, infer_noise
        self.channels = bases[0].channels
        self._fixed = np.array([basis.component.is_fixed for basis in bases])
        automatic = ~self._fixed & [basis.component.max_modes is None for basis in bases]
        wanted = np.array([_most_modes(*both) for both in zip(bases, priors, strict=True)])
        self.limits = self._shortened(wanted, self._leaves_channels)
        # Where a prior ends the grid, further modes would change nothing: that end is no edge.
        influential = np.array([basis.modes_above(NEGLIGIBLE) for basis in bases])
        ended_by_prior = (self.limits >= influential) & (influential < MOST_MODES) & priors
        self._has_edge = ~self._fixed & ~ended_by_prior
        first = round(_FIRST_CELLS ** (1 / max(2, int(np.sum(~self._fixed)))))
        grows = automatic & ~np.array(priors)
        self._grids: dict[tuple[int, ...], Grid] = {}
        first_ends = np.where(grows, np.minimum(self.limits, first), self.limits)
        self.first_grid = self.grid(self._shortened(first_ends, self._is_small))
        if np.isinf(self.first_grid.table.penalties).all():
            raise ValueError("The components' first modes are degenerate: no fit can part them.")

    @cached_property
    def fingerprint(self) -> tuple[object, ...]:
        """A value that is equal for searches with the same modes, noise and settings."""
        strengths = [basis.singular_values.tobytes() for basis in self.bases]
        grids = self.first_grid.ends.tolist(), self.limits.tolist()
        return self.channels.noise.tobytes(), strengths, grids, self.priors, self.infer_noise

    def grid(self, ends: Ints) -> Grid:
        """Return the grid with these ends, factorising it on first use."""
        key = tuple(ends.tolist())
        if key not in self._grids:
            with single_threaded_blas():
                self._grids[key] = Grid(self.bases, self.priors, key)
        return self._grids[key]

    def at_edge(self, counts: Ints) -> Bools:
        """Tell for each component whether a fit used the last mode that it was allowed."""
        return (counts == self.limits) & self._has_edge

    def scores(self, table: ScoreTable, reduced: Floats, outside: Floats) -> Floats:
        """Return the criterion as (cells, data vectors), given the χ² outside the grid's axes."""
        misfits = table.misfits(reduced)
        if outside.any():
            misfits += outside
        if not self.infer_noise:
            return np.add(misfits, table.penalties[:, None], out=misfits)
        # The DIC's counterpart for an unknown noise level (Hurvich & Tsai 1989).
        channels, modes = self.channels.count, table.cells.sum(axis=1)
        penalties = (table.penalties + 2) * channels / (channels - modes - 2)
        variances = np.maximum(misfits / channels, np.finfo(float).tiny)
        return channels * np.log(variances) + penalties[:, None]

    def solve(self, data: Floats, ends: Ints | None = None, start: Ints | None = None) -> Solution:
        """Fit whitened data vectors, one a row, and leave their residuals in their place.

        The search begins on the grid with these `ends`. It scores every cell, unless it is given
        a cell for each vector to `start` from.
        """
        grid = self.first_grid if ends is None else self.grid(ends)
        reduced = data @ grid.axes
        if not np.isfinite(reduced).all():
            raise ValueError("The data hold NaN or infinity. To flag a channel, give it noise inf.")
        # With a known noise level this adds the same to every cell, and is not worth its cost.
        outside = grid.outside(data, reduced) if self.infer_noise else np.zeros(len(data))

        def line(rows: Ints, cell: Ints, axis: int) -> Floats:
            return self.scores(grid.line(cell, axis), reduced[rows], outside[rows])

        if start is None:
            counts = grid.table.cells[self.scores(grid.table, reduced, outside).argmin(axis=0)]
        else:
            with single_threaded_blas():
                counts = descend(start, np.flatnonzero(~self._fixed).tolist(), line)
        next_ends = self._next_ends(grid.ends, counts)
        growing = np.flatnonzero((next_ends > grid.ends).any(axis=1))
        postponed = [(rows, data[rows]) for rows in rows_alike(next_ends, growing)]

        weights, model = grid.solve(reduced, counts)
        data -= model
        final_ends = np.tile(grid.ends, (len(data), 1))
        for rows, vectors in postponed:
            ends = next_ends[rows[0]]
            wider = self.solve(vectors, ends, None if self._is_small(ends) else counts[rows])
            weights = _widened(weights, wider.weights.shape[1])
            weights[rows] = _widened(wider.weights, weights.shape[1])
            counts[rows], final_ends[rows], data[rows] = wider.counts, wider.ends, vectors
        return Solution(counts, final_ends, weights, np.vecdot(data, data))

    def solve_exhaustively(self, data: Floats) -> Solution:
        """Do as `solve`, but score every cell up to the limits."""
        if self._table_size(self.limits)[1] > _LARGEST_TABLE:
            raise ValueError(
                f"A grid of {' × '.join(map(str, self.limits))} modes has too many cells to score "
                "them all. Give the components a smaller max_modes."
            )
        return self.solve(data, self.limits)

    def means(self, component: int, solution: Solution) -> Floats:
        """Return a component's best curve for each data vector."""
        offset = self.bases[component].offset
        means = np.empty((len(solution.counts), offset.size))
        for rows in rows_alike(solution.ends):
            grid = self.grid(solution.ends[rows[0]])
            weights = solution.weights[rows[:, None], grid.columns[component]]
            means[rows] = weights @ grid.modes[component] + offset
        return means

    def errors(self, component: int, solution: Solution) -> Floats:
        """Return the posterior standard deviation of those curves."""
        variances = np.empty((len(solution.counts), self.bases[component].offset.size))
        for rows in rows_alike(solution.ends):
            grid = self.grid(solution.ends[rows[0]])
            variances[rows] = grid.variances(component, solution.counts[rows])
        return np.sqrt(variances, out=variances) * self.noise_scales(solution)[:, None]

    def degrees_of_freedom(self, solution: Solution) -> Ints:
        """Return the unflagged channels less the modes used."""
        return self.channels.count - solution.counts.sum(axis=1)

    def noise_scales(self, solution: Solution) -> Floats:
        """Return the factor on the stated noise that each fit assumes."""
        if not self.infer_noise:
            return np.ones(len(solution.counts))
        return np.sqrt(solution.chi2 / self.degrees_of_freedom(solution))

    def _next_ends(self, ends: Ints, counts: Ints) -> Ints:
        """Double each axis that a fit comes near the end of."""
        wanted = np.where(counts >= ends - _MARGIN, np.minimum(2 * ends, self.limits), ends)
        for rows in rows_alike(wanted, np.flatnonzero((wanted > ends).any(axis=1))):
            if not self._is_small(wanted[rows[0]]):  # few large grids then serve all vectors
                wanted[rows] = self._capped(self.limits, wanted[rows[0], ~self._fixed].max())
        return wanted

    def _table_size(self, ends: Ints) -> tuple[int, int]:
        """Bound the factorisations that scoring every cell takes, and the numbers that it keeps."""
        searched = ends[~self._fixed].tolist()
        factorisations = prod(searched) // min(searched, default=1)
        return factorisations, factorisations * int(ends.sum()) ** 2

    def _is_small(self, ends: Ints) -> bool:
        factorisations, numbers = self._table_size(ends)
        return factorisations <= _MOST_FACTORISATIONS and numbers <= _LARGEST_TABLE

    def _leaves_channels(self, ends: Ints) -> bool:
        return bool(ends.sum() + _SPARE_CHANNELS <= self.channels.count)

    def _capped(self, ends: Ints, most: int) -> Ints:
        return np.where(self._fixed, ends, np.minimum(ends, most))

    def _shortened(self, wanted: Ints, allowed: Callable[[Ints], bool]) -> Ints:
        """Shorten the longest axes until the grid is allowed."""
        for most in range(MOST_MODES, 0, -1):
            if allowed(ends := self._capped(wanted, most)):
                return ends
        raise ValueError(
            f"The smallest fit has {ends.sum()} modes, too many for {self.channels.count} "
            f"unflagged channels or for the limit of {int(_LARGEST_TABLE**0.5)} modes."
        )


def _most_modes(basis: Basis, prior: bool) -> int:
    curves, asked = len(basis.component.curves), basis.component.max_modes
    if basis.component.is_fixed:
        return curves
    if asked is None:
        asked = max(1, basis.modes_above(NEGLIGIBLE)) if prior else basis.resolved
    # n curves have a mean and a covariance in n - 1 modes at most.
    return min(asked, len(basis.singular_values), curves - (prior or basis.centred))


def _widened(weights: Floats, width: int) -> Floats:
    missing = width - weights.shape[1]
    return np.pad(weights, [(0, 0), (0, missing)]) if missing > 0 else weights
