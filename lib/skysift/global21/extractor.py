"""The joint fit of several components, each with modes from its own training set."""

import copy
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from skysift.arrays import Bools, Floats, as_floats, in_unit
from skysift.global21.basis import Basis
from skysift.global21.channels import Channels
from skysift.global21.component import Component
from skysift.global21.fit import Fit
from skysift.global21.reference import CURVES_PER_MODE, Reference, simulate_reference
from skysift.global21.search import Search, Solution
from skysift.parallel import Progress, single_threaded_blas


class Extractor:
    """Fits data as a sum of components, and chooses how many modes each one needs.

    Without priors the choice minimises the DIC (Eq. 1), and with them it maximises the evidence
    (Eq. 6). If only some components have priors, those are marginalised and the modes of the
    others are charged as in the DIC.

    Parameters
    ----------
    components
        The parts of the data, by name.
    noise
        The standard deviation of each channel in kelvin, or infinite or masked to flag it. The
        modes depend on it, so use the noise of the very data that are to be fitted.
    prior
        Whether the mean and covariance of the training curves' weights are a Gaussian prior.
    centre
        Whether each set's mean curve is removed before its SVD and added back to its fits.
    noise_scale
        "infer" takes `noise` as known only up to a factor, and fits that too.

    Raises
    ------
    ValueError
        If a component does not match the noise, or has nothing to fit with.
    """

    def __init__(
        self,
        components: Mapping[str, Component],
        noise: ArrayLike,
        *,
        prior: bool = False,
        centre: bool = False,
        noise_scale: Literal["fixed", "infer"] = "fixed",
    ) -> None:
        if not components:
            raise ValueError("An extractor needs at least one component.")
        if noise_scale not in ("fixed", "infer"):
            raise ValueError(f"noise_scale must be 'fixed' or 'infer', not {noise_scale!r}.")
        self.components = dict(components)
        channels = Channels(_flagged_where_masked(noise, self.components))
        self.noise = channels.noise
        priors = [prior if part.prior is None else part.prior for part in components.values()]
        if any(priors) and noise_scale == "infer":
            raise ValueError(
                "A prior needs a known noise level. Infer the scale without priors, and then "
                "give noise * fit.noise_scale."
            )
        self.bases = {
            name: _basis(name, part, channels, has_prior, centre)
            for (name, part), has_prior in zip(components.items(), priors, strict=True)
        }
        self.search = Search(list(self.bases.values()), priors, noise_scale == "infer")
        offsets = [part.expand(self.bases[name].offset) for name, part in components.items()]
        self._offset = channels.whiten(np.sum(offsets, axis=0)) if np.any(offsets) else None

    @property
    def has_priors(self) -> bool:
        """Whether any component has a prior."""
        return any(self.search.priors)

    @property
    def most_modes(self) -> dict[str, int]:
        """The most modes that a fit can give each component."""
        return dict(zip(self.components, self.search.limits.tolist(), strict=True))

    @cached_property
    def without_priors(self) -> Extractor:
        """The extractor that has the same modes and no priors."""
        if not self.has_priors:
            return self
        plain = copy.copy(self)
        plain.search = Search(self.search.bases, [False] * len(self.bases), infer_noise=False)
        return plain

    @property
    def batch_size(self) -> int:
        """How many data vectors are fitted together, enough to keep matrix products fast."""
        return 256 if self.noise.size <= 4096 else int(np.clip(2**23 // self.noise.size, 4, 64))

    def fit(self, data: ArrayLike, *, exhaustive: bool = False) -> Fit:
        """Fit one data vector of shape (channels,), or n of them as (n, channels), in kelvin.

        Each vector's fit is independent of the others. Flagged channels may hold anything.
        Masked data flag further channels, which changes the modes: the fit then has an
        `extractor` of its own, whose reference judges it.
        `exhaustive` scores every cell up to `most_modes`, as a check on the usual search, which
        is the one that a reference uses.
        """
        vectors, masked = self._checked(data)
        if masked.any():
            return self._flagging(masked).fit(data, exhaustive=exhaustive)
        solve = self.search.solve_exhaustively if exhaustive else self.search.solve
        residuals = np.empty(vectors.shape, dtype=np.float32)
        residuals[:, ~self.search.channels.used] = np.nan
        solutions = []
        for start in range(0, len(vectors), self.batch_size):
            rows = slice(start, start + self.batch_size)
            whitened = self._whiten(vectors[rows])
            solutions.append(solve(whitened))
            residuals[rows, self.search.channels.selection] = whitened
        return Fit(self, Solution.joined(solutions), residuals, single=np.ndim(data) == 1)

    def criterion(self, data: ArrayLike) -> Floats:
        """Return the DIC, or -2 ln Z less Σ ln 2πσ², on the grid where the search starts.

        There is an axis for each component, whose index is its mode count less one (a fixed
        component's has length 1). For n data vectors an axis of length n comes first.
        """
        vectors, masked = self._checked(data)
        if masked.any():
            return self._flagging(masked).criterion(data)
        grid, whitened = self.search.first_grid, self._whiten(vectors)
        reduced = whitened @ grid.axes
        places = grid.table.cells - grid.table.cells.min(axis=0)
        table = np.empty((len(whitened), *(places.max(axis=0) + 1)))
        outside = grid.outside(whitened, reduced)
        table[:, *places.T] = self.search.scores(grid.table, reduced, outside).T
        return table[0] if np.ndim(data) == 1 else table

    def reference(
        self,
        realisations: int = 5000,
        *,
        rng: np.random.Generator,
        noise_scale: float = 1.0,
        curves_per_mode: float = CURVES_PER_MODE,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> Reference:
        """Fit data simulated from the training sets, to learn what an adequate fit looks like.

        Parameters
        ----------
        realisations
            How many to simulate: each is a random curve from every set, plus noise. The curves
            are cross-validated, so that the modes fit them no better than they fit fresh ones.
        rng
            The source of randomness. The result does not depend on the executor.
        noise_scale
            The factor on the simulated noise. If the extractor infers it, give `Fit.noise_scale`.
        curves_per_mode
            The fewest curves that a set needs for each of its modes that stands above the noise.
        executor, progress
            As in `skysift.parallel.map_tasks`.

        Raises
        ------
        TooFewCurvesError
            If a training set is too small to support a verdict.
        """
        return simulate_reference(
            self, realisations, rng, noise_scale, curves_per_mode, executor, progress
        )

    def _checked(self, data: ArrayLike) -> tuple[Floats, Bools]:
        """Give the data vectors as rows, and the unflagged channels in which they are masked."""
        given = in_unit(data, "K", "data")
        vectors = np.asarray(given)
        if vectors.ndim not in (1, 2) or vectors.shape[-1] != self.noise.size or not vectors.size:
            raise ValueError(
                f"Data must have shape ({self.noise.size},) or (n, {self.noise.size}) to match "
                f"the noise, not {vectors.shape}."
            )
        masked = np.atleast_2d(np.ma.getmask(given) & self.search.channels.used)
        if np.any(masked != masked[0]):
            raise ValueError("The data vectors are masked in different channels. Fit them apart.")
        return np.atleast_2d(vectors), masked[0]

    def _flagging(self, channels: Bools) -> Extractor:
        components = {
            name: replace(basis.component, prior=prior, centre=basis.centred)
            for (name, basis), prior in zip(self.bases.items(), self.search.priors, strict=True)
        }
        noise = np.where(channels, np.inf, self.noise)
        return Extractor(
            components, noise, noise_scale="infer" if self.search.infer_noise else "fixed"
        )

    def _whiten(self, vectors: Floats) -> Floats:
        whitened = self.search.channels.whiten(vectors)
        if self._offset is not None:
            whitened -= self._offset
        return whitened


def _flagged_where_masked(noise: ArrayLike, components: Mapping[str, Component]) -> Floats:
    levels = as_floats(noise, "K", "noise", masked=np.inf)
    for part in components.values():
        if part.masked is not None and levels.shape == (part.channels,):
            levels = np.where(part.channels_of(part.masked), np.inf, levels)
    return levels


def _basis(name: str, component: Component, channels: Channels, prior: bool, centre: bool) -> Basis:
    if component.channels != channels.noise.size:
        raise ValueError(
            f"Component {name!r} has curves of shape {component.curves.shape}, which cover "
            f"{component.channels} channels, but the noise has {channels.noise.size}."
        )
    if prior and len(component.curves) < 2:
        raise ValueError(f"Component {name!r} needs two curves or more for a prior.")
    with single_threaded_blas():
        basis = Basis(component, channels, centre if component.centre is None else component.centre)
    if not basis.resolved:
        raise ValueError(
            f"Component {name!r} has no modes: in the unflagged channels its curves are all "
            f"{'the same' if basis.centred else 'zero'}."
        )
    return basis
