"""The result of fitting one data vector, or many."""

from __future__ import annotations  # or help() would look for Extractor

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from skysift.arrays import Bools, Floats, Ints
from skysift.global21.search import Solution
from skysift.global21.statistics import psi_squared

if TYPE_CHECKING:
    from skysift.global21.extractor import Extractor


class Fit:
    """The chosen numbers of modes, each component's curve, and the quality of the fit.

    After fitting n data vectors every value has a first axis of length n, and indexing the
    fit picks some of them. Curves and ψ² are computed when they are first read.
    """

    def __init__(
        self, extractor: Extractor, solution: Solution, residuals: Floats, *, single: bool
    ) -> None:
        self.extractor = extractor
        self.solution = solution
        self.single = single
        self._residuals = residuals
        self._search = extractor.search
        self._names = list(extractor.components)

    def __getitem__(self, index: int | slice | Ints | Bools) -> Fit:
        chosen = np.arange(len(self._residuals))[index]
        rows, single = np.atleast_1d(chosen), np.ndim(chosen) == 0
        return Fit(self.extractor, self.solution.take(rows), self._residuals[rows], single=single)

    def __repr__(self) -> str:
        if not self.single:
            return f"<Fit of {len(self._residuals)} data vectors>"
        return f"<Fit with modes {self.modes} and reduced χ² {self.chi2_red:.3f}>"

    @property
    def modes(self) -> dict[str, Any]:
        """The number of modes that each component uses."""
        return dict(zip(self._names, map(self.shaped, self.solution.counts.T), strict=True))

    @cached_property
    def mean(self) -> Mapping[str, Floats]:
        """Each component's best curve in kelvin, in the columns of its training set."""
        return _OnDemand(self._names, self._search.means, self.solution, self.single)

    @cached_property
    def std(self) -> Mapping[str, Floats]:
        """The posterior's 1σ on those curves. It is too small, so quote `Reference.band`."""
        return _OnDemand(self._names, self._search.errors, self.solution, self.single)

    @property
    def model(self) -> Floats:
        """The sum of the components in the data's channels, in kelvin."""
        return sum(  # type: ignore[return-value]
            component.expand(self.mean[name])
            for name, component in self.extractor.components.items()
        )

    @property
    def residuals(self) -> Floats:
        """Data less model in units of the stated noise, as float32; NaN in flagged channels."""
        return self.shaped(self._residuals)

    @property
    def noise_scale(self) -> Any:
        """The factor on the stated noise, which is 1 unless the extractor infers it."""
        return self.shaped(self._search.noise_scales(self.solution))

    @property
    def chi2_red(self) -> Any:
        """χ² for each degree of freedom (Eq. 3). It is 1 if the noise scale is inferred."""
        per_degree = self.solution.chi2 / self._search.degrees_of_freedom(self.solution)
        return self.shaped(np.ones_like(per_degree) if self._search.infer_noise else per_degree)

    @cached_property
    def psi2_red(self) -> Any:
        """ψ², the strength of correlations in the residuals (Eq. 5)."""
        psi2 = psi_squared(self._residuals, self._search.channels.used)
        return self.shaped(psi2 / self._search.noise_scales(self.solution) ** 4)

    @property
    def at_edge(self) -> Any:
        """Whether any component used its last allowed mode, and so may need more."""
        return self.shaped(self._search.at_edge(self.solution.counts).any(axis=1))

    def without_priors(self) -> Fit:
        """Fit the same data with no priors."""
        return self.extractor.without_priors.fit(self.model + self.residuals * self.extractor.noise)

    def shaped(self, values: Any) -> Any:
        """Drop the first axis of values that have a row a data vector, if only one was given."""
        if not self.single:
            return values
        return values[0].item() if isinstance(values[0], np.generic) else values[0]


class _OnDemand(Mapping[str, Floats]):
    """Curves by component. A foreground's are as large as the data, and seldom wanted."""

    def __init__(
        self,
        names: Sequence[str],
        compute: Callable[[int, Solution], Floats],
        solution: Solution,
        single: bool,
    ) -> None:
        self._indices = {name: index for index, name in enumerate(names)}
        self._compute, self._solution, self._single = compute, solution, single
        self._known: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._known:
            curves = self._compute(self._indices[name], self._solution)
            self._known[name] = curves[0] if self._single else curves
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._indices)

    def __len__(self) -> int:
        return len(self._indices)
