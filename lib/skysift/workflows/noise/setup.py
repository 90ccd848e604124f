"""Choosing lmax for a user's maps, and preparing their sampler."""

from collections.abc import Sequence

import numpy as np

from skysift.arrays import Floats
from skysift.cmb import Observation, Sampler, UnresolvedNoiseError
from skysift.cmb.leakage import LmaxTooLowError, expected_leak
from skysift.cmb.pilot import rough_levels
from skysift.cmb.whitening import WhitenedMap
from skysift.io.errors import InputError
from skysift.workflows.noise.inputs import LoadedMap, NoiseJob


def prepare(
    job: NoiseJob, maps: Sequence[LoadedMap], spectrum: Floats
) -> tuple[list[Observation], Sampler]:
    """Give the observations at the job's lmax or the smallest safe one, and their sampler.

    Raises
    ------
    InputError
        If a map's sky cannot be told from its noise.
    """
    cl = spectrum.clip(0)  # a measured one scatters about zero where its beam has left no sky
    try:
        ends = [job.lmax or _safe_lmax(loaded, cl, job.point_sources) for loaded in maps]
        return _prepare_from(ends, job, maps, spectrum)
    except UnresolvedNoiseError as error:
        raise InputError(", ".join(str(loaded.file.path) for loaded in maps), str(error)) from None


def _prepare_from(
    ends: list[int], job: NoiseJob, maps: Sequence[LoadedMap], cl: Floats
) -> tuple[list[Observation], Sampler]:
    source, lmax = job.cl or job.dl or "The packaged spectrum", max(ends)
    if lmax >= len(cl):
        raise InputError(source, f"it ends at l = {len(cl) - 1}, short of lmax = {lmax}.")
    if (negative := np.flatnonzero(cl[: lmax + 1] < 0)).size:
        raise InputError(
            source, f"it is negative at l = {negative[0]}, within lmax = {lmax}. Give a smooth one."
        )
    observations = [loaded.observation(end) for loaded, end in zip(maps, ends, strict=True)]
    try:
        return observations, Sampler(observations, cl.clip(0), point_sources=job.point_sources)
    except LmaxTooLowError as error:
        if job.lmax:
            raise
        # The rough α was too high, as it is where a mask scatters a strong sky. lmax only rises.
        ends = [error.safe_lmax if o is error.observation else o.lmax for o in observations]
    return _prepare_from(ends, job, maps, cl)


def _safe_lmax(loaded: LoadedMap, cl: Floats, point_sources: bool) -> int:
    trial = min(5 * loaded.file.nside // 2, len(loaded.beam) - 1, len(cl) - 1)
    whitened = WhitenedMap.of(loaded.observation(trial))
    alpha, amplitude, sources = rough_levels(whitened, cl, point_sources)
    return expected_leak(
        whitened, amplitude * cl + sources, loaded.beam, alpha
    ).smallest_safe_lmax()
