"""Least squares for every count of one component's modes, from one factorisation.

With the other components' counts held, a QR factorisation turns the data into independent terms,
one for each mode. Using a mode removes its term from χ², so no count needs a fit of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from skysift.arrays import Floats, Ints
from skysift.global21.basis import Prior

_DEGENERATE = 1e-11  # the least share of a mode that must lie outside the modes before it


@dataclass(frozen=True)
class Block:
    """The columns of the design that belong to one component, and its prior if it has one."""

    columns: Ints
    prior: Prior | None

    def first(self, count: int) -> Block:
        """Keep the leading modes."""
        return Block(self.columns[:count], self.prior)


class NestedFits:
    """The fits that use all columns of the earlier blocks, and 1, 2, ... of the last.

    Arrays over counts are indexed by the last block's count less one.
    """

    def __init__(self, design: Floats, blocks: Sequence[Block]) -> None:
        self.columns = np.concatenate([block.columns for block in blocks])
        width, last = len(self.columns), len(blocks[-1].columns)
        self._held = width - last
        self._used = np.tri(last, width, self._held, dtype=bool)

        spread = np.full(width, np.inf)
        ends = np.cumsum([len(block.columns) for block in blocks])
        priors = [(block, end) for block, end in zip(blocks, ends, strict=True) if block.prior]
        directions = np.zeros((width, len(priors)))
        self._targets, self._slack = np.zeros(len(priors)), np.zeros((last, len(priors)))
        for index, (block, end) in enumerate(priors):
            assert block.prior
            size = len(block.columns)
            spread[end - size : end] = block.prior.spread[:size]
            directions[end - size : end, index] = block.prior.direction[:size]
            self._targets[index] = block.prior.target
            self._slack[:, index] = block.prior.slack[slice(size) if end == width else size - 1]
        self._spread, self._has_prior = spread, np.isfinite(spread)

        stacked = np.vstack([design[:, self.columns], np.diag(1 / spread)[self._has_prior]])
        orthogonal, triangle = linalg.qr(stacked, check_finite=False)
        self._rotation = np.ascontiguousarray(orthogonal[: len(design)].T)
        self._pivots = np.abs(triangle.diagonal())
        lost = np.cumsum(self._pivots <= _DEGENERATE * np.linalg.norm(stacked, axis=0)) > 0
        self._usable = ~lost[self._held :]
        self._triangle = triangle[:width]
        self._triangle[lost, lost] = self._pivots[lost] = 1  # no usable count reads these

        # Each prior's extra measurement, as a sum of the independent terms.
        self._measured = linalg.solve_triangular(self._triangle, directions, trans="T")
        self._whitener = np.linalg.inv(np.linalg.cholesky(self._scatter(self._used)))
        self._inverse: Floats | None = None

    def misfit_terms(self) -> tuple[Floats, Floats]:
        """Return the linear maps from ``[data, 1]`` to terms whose squares sum to each misfit.

        The misfit is χ² plus the priors' quadratic form, at the best fit. The first map has a row
        for each of the last block's modes, which counts while that mode is unused, and then rows
        that always count. The second, of shape (counts, priors, ...), has each count's own.
        """
        shared = np.pad(self._rotation[self._held :], [(0, 0), (0, 1)])
        rotation = self._rotation[: len(self.columns)]
        predicted = np.cumsum(self._measured[:, :, None] * rotation[:, None], axis=0)[self._held :]
        targets = np.broadcast_to(self._targets[:, None], (*predicted.shape[:2], 1))
        return shared, self._whitener @ np.concatenate([-predicted, targets], axis=2)

    def penalty(self) -> Floats:
        """Return what each count adds to its misfit: 2 a mode (Eq. 1), or an Occam factor.

        With priors the sum is -2 ln Z (Eq. 6), less the likelihood's normalisation. Modes without
        a prior that follow those with one are charged 2 each. Degenerate fits cost infinity.
        """
        volumes = np.log(
            self._pivots * self._spread, where=self._has_prior, out=np.ones(self._pivots.size)
        )
        marginalised = np.cumsum(self._has_prior[::-1])[::-1] > 0
        measurements = np.linalg.slogdet(self._scatter(self._used & marginalised))[1]
        total = 2 * self._used @ volumes + measurements - np.sum(self._targets**2)
        return np.where(self._usable, total, np.inf)

    def solve(self, data: Floats, counts: Ints) -> tuple[Floats, Floats]:
        """Return the best weights of `columns` for each row of data, and the fit they give."""
        rotation, used = self._rotation[: len(self.columns)], self._used[counts - 1]
        terms = (data @ rotation.T) * used
        if self._targets.size:
            whitener = self._whitener[counts - 1]
            surprise = whitener @ (self._targets - terms @ self._measured)[..., None]
            terms += ((whitener.mT @ surprise)[..., 0] @ self._measured.T) * used
        return terms @ self.inverse.T, terms @ rotation

    def variances(self, functions: Floats) -> Floats:
        """Return the variance, at each count, of each row of `functions` times the weights."""
        terms = self.inverse.T @ functions.T
        variances = np.cumsum(terms**2, axis=0)[self._held :]
        if self._targets.size:
            covariances = (self._used[:, None] * self._measured.T) @ terms
            variances -= np.sum((self._whitener @ covariances) ** 2, axis=1)
        return np.maximum(variances, 0)

    @property
    def inverse(self) -> Floats:
        """The inverse of the triangular factor, whose leading blocks serve every count."""
        if self._inverse is None:
            self._inverse = linalg.solve_triangular(self._triangle, np.eye(len(self.columns)))
        return self._inverse

    def _scatter(self, used: Floats) -> Floats:
        """Give the covariance of the priors' extra measurements, for each row of used columns."""
        predicted = (used[:, None] * self._measured.T) @ self._measured
        return predicted + self._slack[:, None] * np.eye(self._targets.size)
