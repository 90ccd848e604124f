"""The three conditional draws of the Gibbs sampler (Groeneboom Section 2)."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtr, chdtri, ndtr, ndtri

from skysift.arrays import Floats
from skysift.cmb import harmonics
from skysift.cmb.model import Context, Point
from skysift.cmb.noise_conditional import NoiseConditional

_MOST_OFFSET = 0.47  # gives a correlation of -0.89, which still forgets within ten draws
_FARTHEST_SCORE = 6.0
_INHERITED_PER_FITTED = 7  # more would slow the mixing of α's spread; less, that of its mean


def draw_sky(point: Point, context: Context) -> Point:
    """Draw s from P(s | C_l, α, d): a constrained realisation."""
    model = context.model
    sky = model.sky.draw(context.anchor.sky, model.variance(point), point.alpha, context.rng)
    return replace(point, sky=sky)


def draw_spectrum(point: Point, context: Context) -> Point:
    """Draw each bin's amplitude from P(C_l | s).

    With a power-law prior and no point sources, that is an inverse gamma distribution. The draw
    uses the nearest such distribution, and a Metropolis test corrects the small difference.
    """
    model, bins = context.model, context.model.bins
    modes, power = harmonics.multiplicity(bins.lmax), harmonics.degree_sums(point.sky.modes**2)
    slope = 1 / (1 + bins.noise) if bins.prior == "jeffreys" else 0.0
    freedom, bin_power = bins.modes - 2 + 2 * slope, bins.sums(power)
    floor = point.sources * bins.sums(modes * model.sky.source_shape) / bins.modes

    def log_exact_over_nearest(amplitudes: Floats) -> Floats:
        variance = model.variance(replace(point, amplitudes=amplitudes))
        exact = (
            bins.log_prior(amplitudes) - bins.sums(modes * np.log(variance) + power / variance) / 2
        )
        level = amplitudes + floor
        return exact + (freedom / 2 + 1) * np.log(level) + bin_power / level / 2

    current = chdtr(freedom, bin_power / (point.amplitudes + floor))
    share = _over_relaxed(current, 1 - bins.from_data, context)
    proposed = bin_power / chdtri(freedom, 1 - share) - floor
    proposed = np.where(proposed > 0, proposed, point.amplitudes)
    log_ratio = log_exact_over_nearest(proposed) - log_exact_over_nearest(point.amplitudes)
    accepted = -context.rng.exponential(size=log_ratio.size) < log_ratio
    return replace(point, amplitudes=np.where(accepted, proposed, point.amplitudes))


def draw_noise_scale(point: Point, context: Context) -> Point:
    """Draw each map's α from P(α | s, d), unless it is fixed."""
    model, anchor = context.model, context.anchor
    if model.fixed_alpha:
        return point
    alpha = np.empty_like(point.alpha)
    for index, term in enumerate(model.sky.maps):
        count = term.degrees_of_freedom
        conditional = NoiseConditional(point.sky.misfits[index], count, model.alpha_prior_sd)
        # The Wiener filter fits part of the noise, and each new sky puts that part back at the
        # old α. The noisy bins of the spectrum, which lag behind, pass on several times as much.
        fitted = 1 - anchor.sky.misfits[index] / (anchor.alpha[index] * count)
        current = conditional.cumulative(point.alpha[index])
        share = _over_relaxed(current, _INHERITED_PER_FITTED * fitted, context)
        alpha[index] = conditional.quantile(share)
    return replace(point, alpha=alpha)


def _over_relaxed(share: Floats, inherited: Floats, context: Context) -> Floats:
    """Draw the next place in a conditional distribution, from the present one (Adler 1981).

    A parameter inherits a correlation with its last value through the sky. A negative correlation
    between normal scores offsets that, and leaves the distribution unchanged.
    """
    score = ndtri(share)
    settled = (np.abs(score) < _FARTHEST_SCORE) & (not context.warming_up)
    inherited = np.clip(inherited, 0, _MOST_OFFSET)
    correlation = np.where(settled, -inherited / (1 - inherited), 0)
    fresh = np.sqrt(1 - correlation**2) * context.rng.standard_normal(np.shape(score))
    return ndtr(correlation * np.nan_to_num(score) + fresh)
