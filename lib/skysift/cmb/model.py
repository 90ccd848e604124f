"""What the Gibbs steps share: the fixed parts of the posterior, and the point that they move."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skysift.arrays import Floats
from skysift.cmb.binning import Bins
from skysift.cmb.sky import Sky, SkyPosterior


@dataclass(frozen=True, eq=False)
class Point:
    """Values of all the unknowns. `sources` is the flat C_l of unresolved point sources, in µK²."""

    sky: Sky
    amplitudes: Floats
    alpha: Floats
    sources: float


@dataclass(frozen=True, eq=False)
class Model:
    """The joint posterior P(s, C_l, α | d) of Groeneboom Eq. 2."""

    sky: SkyPosterior
    bins: Bins
    alpha_prior_sd: float
    fixed_alpha: float | None

    def variance(self, point: Point) -> Floats:
        """Give the C_l of all the sky, over the fiducial, for each multipole."""
        return self.bins.per_degree(point.amplitudes) + point.sources * self.sky.source_shape


@dataclass(frozen=True, eq=False)
class Context:
    """What a step may use beside the point.

    Attributes
    ----------
    anchor
        A spectrum and noise scales near the posterior's peak, with their Wiener filter.
    warming_up
        True during burn-in, whose draws are thrown away.
    """

    model: Model
    anchor: Point
    warming_up: bool
    rng: np.random.Generator


Step = Callable[[Point, Context], Point]
"""A move that leaves the posterior unchanged."""
