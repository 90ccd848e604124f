"""One additive part of the data, described by examples of what it may look like."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from skysift.arrays import Bools, Floats, as_floats, in_unit
from skysift.global21.factorise import MOST_MODES


@dataclass(frozen=True, eq=False)
class Component:
    """A training set, and the way in which its curves enter the data.

    The curves are not copied, so leave them unchanged while an extractor uses them.

    Parameters
    ----------
    curves
        Noise-free examples, one a row, in kelvin. A masked value flags the channels of its column.
    expansion
        The matrix Ψ of shape (channels, columns of `curves`), dense or sparse, that places a
        curve in the data. By default each column is a channel.
    max_modes
        The end of the grid of mode counts, up to 128, even past the modes that the curves
        resolve. By default the grid grows as far as the data need, up to the last resolved mode.
        Either way it ends sooner if there are too few curves or channels: see
        `Extractor.most_modes`.
    prior, centre
        Override the extractor's settings for this component.
    precision
        The relative rounding error of the curves, below which modes are not resolved. By default
        it is read from their digits; give it if they have been rescaled since they were rounded.

    Raises
    ------
    ValueError
        If the curves are not a finite matrix, or the expansion does not match them.
    """

    curves: Floats
    expansion: Any = None
    max_modes: int | None = field(default=None, kw_only=True)
    prior: bool | None = field(default=None, kw_only=True)
    centre: bool | None = field(default=None, kw_only=True)
    precision: float | None = field(default=None, kw_only=True)
    is_fixed: bool = field(default=False, kw_only=True, repr=False)
    masked: Bools | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        curves = in_unit(self.curves, "K", "training set")
        object.__setattr__(self, "curves", _checked_curves(curves))
        if np.ma.is_masked(curves):
            object.__setattr__(self, "masked", curves.mask.any(axis=0))
        if self.expansion is not None:
            expansion = _checked_expansion(self.expansion, self.curves.shape[1])
            object.__setattr__(self, "expansion", expansion)
        most = self.max_modes
        if most is not None and not (isinstance(most, Integral) and 1 <= most <= MOST_MODES):
            raise ValueError(f"max_modes must be an integer from 1 to {MOST_MODES}, not {most!r}.")
        if self.precision is not None and not 0 <= self.precision < 1:
            raise ValueError(f"precision must be from 0 to below 1, not {self.precision!r}.")

    @classmethod
    def fixed(cls, basis: ArrayLike, expansion: Any = None) -> Component:
        """Make a component that uses every row of `basis`, with no prior: a polynomial, say."""
        return cls(
            in_unit(basis, "K", "basis"), expansion, prior=False, centre=False, is_fixed=True
        )

    @property
    def channels(self) -> int:
        """The number of channels in the data that this component describes."""
        return self.curves.shape[1] if self.expansion is None else self.expansion.shape[0]

    def channels_of(self, columns: Bools) -> Bools:
        """Mark the channels in which some of the curves' columns are placed."""
        return columns if self.expansion is None else abs(self.expansion) @ columns > 0

    def expand(self, curves: Floats) -> Floats:
        """Place curves, one a row, in the data's channels."""
        return curves if self.expansion is None else (self.expansion @ curves.T).T


def _checked_curves(given: ArrayLike) -> Floats:
    curves = as_floats(given, "K", "training set", masked=0)
    if curves.ndim != 2 or not curves.size:
        raise ValueError(
            f"Curves must be a matrix with one curve a row, not of shape {curves.shape}."
        )
    broken = np.flatnonzero(~np.isfinite(curves.sum(axis=1)))
    if broken.size:
        raise ValueError(f"Curve {broken[0]} (counting from 0) holds NaN or infinity.")
    return curves


def _checked_expansion(given: Any, columns: int) -> sparse.csr_array:
    if np.ndim(given) != 2 or np.shape(given)[1] != columns:
        raise ValueError(
            f"Curves of {columns} columns need an expansion of shape (channels, {columns}), "
            f"not {np.shape(given)}."
        )
    expansion = sparse.csr_array(given, dtype=float)
    if not np.isfinite(expansion.data).all():
        raise ValueError("The expansion holds NaN or infinity.")
    return expansion
