"""Measures of a fit's quality, and p-values from a sample of them."""

import numpy as np
from ducc0 import fft
from numpy.typing import ArrayLike

from skysift.arrays import Bools, Floats, Ints, in_unit

PSI2_VARIANCE = 26 - 4 * np.pi**2 / 3
"""N times the variance of ψ²_red for white noise, as N grows. The book's errata derive it."""

_ROWS_AT_ONCE = 16  # few enough to stay in the cache


def psi_squared(residuals: ArrayLike, used: Bools | None = None) -> Floats:
    """Return ψ²_red, which measures correlations between the channels of a residual (Eqs. 4-5).

    ψ²_red is the mean over lags q of ρ_q² / Var ρ_q, where ρ_q is the mean product of residuals q
    channels apart. For N channels of white noise its mean is 1, and its variance tends to
    `PSI2_VARIANCE` / N, a little below the paper's 14 / N.

    Parameters
    ----------
    residuals
        In units of the noise, with channels along the last axis.
    used
        False for flagged channels. They stay as gaps, like masked ones, and each lag counts the
        pairs that it has.
    """
    given = in_unit(residuals, "", "residual")
    values = np.asarray(given)
    rows = values.reshape(-1, values.shape[-1])
    if np.ma.is_masked(given):
        used = ~given.mask.reshape(rows.shape).any(axis=0) & (True if used is None else used)
    channels = rows.shape[1]
    if used is None or used.all():
        used, pairs = None, np.arange(channels - 1, 0, -1.0)
    else:
        pairs = np.rint(_lagged_sums(used[None].astype(float))[0])
    if not pairs.any():
        raise ValueError("ψ² needs two unflagged channels or more.")
    weights = np.divide(1, pairs, out=np.zeros_like(pairs), where=pairs > 0) / np.sum(pairs > 0)

    psi2 = np.empty(len(rows))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        block = rows[part] if used is None else np.where(used, rows[part], 0)
        # Single precision gives seven digits at twice the speed, if scaled so as not to overflow.
        scale = np.maximum(np.abs(block).max(axis=1), np.finfo(np.float32).tiny)
        sums = _lagged_sums((block / scale[:, None]).astype(np.float32, copy=False))
        psi2[part] = np.square(sums, dtype=float) @ weights * scale.astype(float) ** 4
    return psi2.reshape(values.shape[:-1])[()]


def bias_statistic(error: Floats, std: Floats) -> Floats:
    """Return ε, the rms along the last axis of a curve's error in units of `std` (Eq. 2)."""
    error, std = in_unit(error, "K", "error"), in_unit(std, "K", "std")
    ratios = np.divide(error, std, out=np.zeros(np.broadcast(error, std).shape), where=std > 0)
    return np.sqrt(np.mean(ratios**2, axis=-1))


def upper_tail(ordered: Floats, values: Floats, *, members: bool = False) -> Floats:
    """Return the share of a sorted sample that is at least as large as each value.

    A value that is not one of the sample's `members` is counted in, so that p is never 0 and is
    no more likely to be small than it claims.
    """
    newcomer = 0 if members else 1
    return (len(ordered) - np.searchsorted(ordered, values) + newcomer) / (len(ordered) + newcomer)


def two_sided_p_value(sample: Floats, values: ArrayLike) -> Floats:
    """Return twice the share of a sample in the nearer tail beyond each value, as in Table 2."""
    below = np.searchsorted(np.sort(sample), values) / len(sample)
    return 2 * np.minimum(below, 1 - below)


def histogram_p_value(sample: Ints, counts: ArrayLike) -> Floats:
    """Return the share of a sample in cells no more populated than each fit's, as in Table 1.

    Both arguments have a component's mode count in each column.
    """
    cells, populations = np.unique(sample, axis=0, return_counts=True)
    own = (np.asarray(counts)[..., None, :] == cells).all(axis=-1) @ populations
    return (populations <= np.expand_dims(own, -1)) @ populations / len(sample)


def unit_noise(rng: np.random.Generator, rows: int, columns: int) -> Floats:
    """Draw standard normal float32 numbers, by the Box-Muller transform.

    It vectorises, so is three times as fast as NumPy's own method, which would otherwise be the
    slowest step of a reference. Its tails end at 5.8σ.
    """
    noise = rng.random((2, (rows * columns + 1) // 2), dtype=np.float32)
    radii, angles = np.sqrt(-2 * np.log(1 - noise[0])), 2 * np.pi * noise[1]
    np.cos(angles, out=noise[0])
    np.sin(angles, out=noise[1])
    noise *= radii
    return noise.ravel()[: rows * columns].reshape(rows, columns)


def _lagged_sums(rows: Floats) -> Floats:
    """Sum the products of each row with itself at lags 1, 2, ..., through its power spectrum.

    At frequencies half a step off the usual ones, three cosine and sine transforms as long as the
    row do the work of two Fourier transforms of twice its length.
    """
    channels = rows.shape[1]
    length = 2 * fft.good_size((channels + 1) // 2, True)
    sines = np.zeros((len(rows), length), rows.dtype)
    sines[:, :channels] = rows
    power = np.square(fft.dct(sines, 4, axes=(1,)))
    power += np.square(fft.dst(sines, 4, axes=(1,), out=sines), out=sines)
    return fft.dct(power, 2, axes=(1,), inorm=2, out=power)[:, 1:channels] / 4
