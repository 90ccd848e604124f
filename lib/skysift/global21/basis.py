"""A component's modes under a given noise, and the prior that its curves imply."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skysift.arrays import Floats
from skysift.global21.channels import Channels
from skysift.global21.component import Component
from skysift.global21.factorise import MOST_MODES, leading_range, left_svd
from skysift.global21.precision import resolution, rounding_error

NEGLIGIBLE = 0.01
"""A mode whose typical weight is below this share of the noise cannot move a fit."""


@dataclass(frozen=True)
class Prior:
    """The Gaussian with the mean and covariance of the training coefficients (Section 2.3).

    Those coefficients are orthogonal, so their covariance Λ is a diagonal matrix less one of rank
    one, and is often singular to round-off. For the first n modes, exactly,

        (x - μ)ᵀ Λ⁻¹ (x - μ) = Σ (x / spread)² + (direction · x - target)² / slack[n - 1] - target².

    That is a prior with zero mean and no correlations, and one extra measurement. The form needs
    no inverse, and only `slack` depends on n.
    """

    spread: Floats
    direction: Floats
    target: float
    slack: Floats


class Basis:
    """The modes of a training set, strongest first: a noise-weighted SVD of its curves.

    Attributes
    ----------
    modes
        In kelvin, one a row, and orthonormal under C⁻¹. A fixed component's are its own curves.
    singular_values
        Of the curves in units of the noise.
    resolved
        The number of modes that stand above the curves' rounding errors, up to 128.
    precision
        The relative size of those errors, or 0 if the curves have all their digits.
    offset
        The mean curve if the set is centred, and otherwise zero.
    """

    def __init__(self, component: Component, channels: Channels, centre: bool) -> None:
        self.component = component
        self.channels = channels
        self.centred = centre
        curves = component.curves
        self.offset = curves.mean(axis=0) if centre else np.zeros(curves.shape[1])
        self._count = len(curves)
        if centre:
            curves = curves - self.offset
        span = leading_range(curves, self._scales)
        compressed = span.T @ curves
        weighted = self._weigh(compressed)
        vectors, values = left_svd(weighted)
        kept = min(int(np.count_nonzero(values)), MOST_MODES)
        self._vectors, self.singular_values = span @ vectors[:, :kept], values[:kept]
        # Each mode is a sum of curves, so it has a value in flagged channels too.
        trained = (vectors[:, :kept] / self.singular_values).T @ compressed
        self.modes = curves if component.is_fixed else trained

        offset_norm = np.sqrt(self._count) * np.linalg.norm(self._weigh(self.offset[None]))
        norm = np.hypot(np.linalg.norm(values), offset_norm)
        stated = component.precision
        self.precision = rounding_error(component.curves) if stated is None else stated
        floor = norm * resolution(curves.shape, self.precision)
        self.resolved = int(np.count_nonzero(self.singular_values > floor))
        self._drop_rounding = self.precision > 0 and self.resolved < kept

    @property
    def coefficients(self) -> Floats:
        """The weights of the modes in each training curve, of shape (curves, modes)."""
        return self._vectors * self.singular_values

    @property
    def strengths(self) -> Floats:
        """The rms weight of each mode in the training curves, in units of the noise."""
        return self.singular_values / np.sqrt(self._count)

    def modes_above(self, level: float) -> int:
        """Count the resolved modes whose rms weight in the curves is over `level` σ."""
        return int(np.count_nonzero(self.strengths[: self.resolved] > level))

    @cached_property
    def clean_curves(self) -> Floats:
        """The training curves less their rounding errors, which real data do not have."""
        if not self._drop_rounding:
            return self.component.curves
        return self.offset + self.coefficients[:, : self.resolved] @ self.modes[: self.resolved]

    @cached_property
    def prior(self) -> Prior:
        """The prior on the modes' weights."""
        count = self._count
        spread = self.singular_values / np.sqrt(count - 1)
        sums = self._vectors.sum(axis=0)
        # The slack is what the modes leave of a vector of ones: as 1 - Σ sums² it would cancel.
        left_over = 1 - np.cumsum(self._vectors * sums, axis=1)
        return Prior(
            spread=spread,
            direction=sums / np.sqrt(count) / spread,
            target=np.sqrt((count - 1) / count),
            slack=np.mean(left_over**2, axis=0),
        )

    @cached_property
    def _scales(self) -> Floats:
        """The square root of the diagonal of Ψᵀ C⁻¹ Ψ."""
        weights, expansion = 1 / self.channels.noise, self.component.expansion
        return weights if expansion is None else np.sqrt(weights**2 @ expansion.power(2))

    def _weigh(self, curves: Floats) -> Floats:
        """Return rows whose dot products are those of the expanded curves under C⁻¹."""
        expansion = self.component.expansion
        if expansion is None or np.diff(expansion.indptr).max() <= 1:
            return curves * self._scales  # no channel mixes columns, so Ψᵀ C⁻¹ Ψ is diagonal
        return self.channels.whiten(self.component.expand(curves))
