# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   skysift:
#     quick:
#       channel_width: 2.0
#       curves: 300
#       draws: 500
#       nside: 16
#       realisations: 200
#       sets: 1
#       step_draws: 40
#       steps: 3
#     slow: true
# ---

# %% [markdown]
# (global21-validation)=
# # How often is the 21-cm test wrong?
#
# A test that says whether a result can be trusted must have known error rates of its own. This chapter measures them on
# simulations whose truth we know, at the size of [the paper's experiment](global21-method). Each check has a *control*: a
# plausible but wrong way to do the same job, which the check must catch. Every observation here is a fresh draw. Its
# foreground and its signal are in no training set.

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np

from skysift.compendium.page import progress_bar, quote, record_claims, show_figure, show_table
from skysift.compendium.parameters import Count, Nside, Positive, SampleSize, Seed, check_parameters
from skysift.global21.reference import CURVES_PER_MODE
from skysift.papers.bassett import calibration, checks, power
from skysift.papers.bassett.analysis import analyse
from skysift.papers.bassett.claims import edge_claim, judged
from skysift.papers.bassett.examples import examples
from skysift.papers.bassett.experiment import Experiment
from skysift.papers.tables import Table

# %% tags=["parameters"]
seed: Seed = 2021  # fixes the training sets and all noise
curves: SampleSize = 1000  # in each training set
realisations: SampleSize = 5000  # simulated fits in each reference, 100 or more
draws: SampleSize = 20000  # fresh observations for each rate, shared among the sets
sets: Count = 5  # independent training sets for each rate; twice as many of 100 curves
steps: Count = 7  # points on each power curve
step_draws: SampleSize = 200  # noise draws at each point
channel_width: Positive = 0.5  # MHz
nside: Nside = 64  # the sky map's resolution

# %% tags=["remove-cell"]
check_parameters()

# %% [markdown]
# ## False alarms
#
# When the training sets are right, a test at the 5% level should reject 5% of observations. The library's verdict takes one
# p-value for each thing that it looks at: each component's number of modes without priors, and $\chi^2$ and $\psi^2$ with
# them. It then ranks the smallest among the smallest of the reference's own fits, which pays for having looked more than once.
#
# Each trial draws new training sets, takes its noise level from a new sky, and makes its own reference.

# %% tags=["nbval-ignore-output"]
experiment = Experiment(seed, curves, channel_width=channel_width, nside=nside)
families = {"beams": "beam set", "indices": "index set"}
rough = {"realisations": max(100, realisations // 5), "draws": draws // 10, "sets": sets}

groups = {}
for family in families:
    groups[family, curves] = calibration.trials(family, curves, realisations, draws, sets)
    groups[family, "small"] = calibration.trials(family, 100, realisations, draws, 2 * sets)
    groups[family, "mismatched"] = calibration.trials(
        family, curves, **rough, mismatched_noise=True
    )
for few in (10, 20):
    groups["beams", f"{few} curves"] = calibration.trials("beams", few, **rough)
with progress_bar("Trials") as progress:
    rates = calibration.measure_rates(experiment, groups, progress=progress)


# %% tags=["hide-input", "nbval-ignore-output"]
def percent(shares):
    return [f"{share:.1%}" for share in np.ravel(shares)]


rows = [["The verdict: target 3.5% to 6.5%"]]
rows += [
    [label, *percent(rates[family, curves].false_alarms)] for family, label in families.items()
]
rows += [["The paper's p-values, rejecting if any is below 0.05"]]
rows += [
    [label, *percent(rates[family, curves].paper_false_alarms)]
    for family, label in families.items()
]
rows += [["Control: one noise level for every sky"]]
rows += [
    [label, *percent(rates[family, "mismatched"].false_alarms)]
    for family, label in families.items()
]
title = f"False alarms on simulated data, with training sets of {curves:,} curves"
show_table(Table(title, ["Foreground set", "Without priors", "With priors"], rows))

# %% tags=["remove-cell", "nbval-ignore-output"]
alarm_error = np.sqrt(0.05 * 0.95 * (1 / draws + 1 / (sets * realisations)))
coverage_error = np.sqrt(
    0.68 * 0.32 * (1 / draws + 1 / (sets * realisations) + 1 / (sets * curves))
)
quote(
    validation_draws=f"{draws:,}",
    validation_sets=f"{sets}",
    validation_small_sets=f"{2 * sets}",
    validation_alarm_error=f"{100 * alarm_error:.1f}",
    validation_coverage_error=f"{100 * coverage_error:.1f}",
    validation_curves_per_mode=f"{CURVES_PER_MODE:g}",
)

# %% [markdown]
# Each rate of the first two groups rests on {glue:text}`validation_draws` observations and {glue:text}`validation_sets`
# training sets, so its Monte Carlo error is about {glue:text}`validation_alarm_error` points. The paper's rule runs high for
# two reasons. Without priors a sparse cell of the histogram counts its own members, so the reference looks more typical than
# a newcomer does. With priors there are two chances to fail.
#
# The control fits every sky with the noise level of one. A brighter sky is noisier and a fainter one quieter, so
# the rate is anything but 5%. A fit that gets no verdict, as a much quieter one does, counts here as a false alarm. **Build the
# extractor with the noise of the data that it is to judge.**
#
# ## Small training sets
#
# The reference is made from the very curves that made the modes, and the modes fit those a little better than any others.
# Left alone, that makes fresh data look abnormal. So the library cross-validates: it measures each curve along the axes of a
# set that leaves it out, and simulates with those weights. With very few curves even that fails, so it gives no verdict
# unless a set has {glue:text}`validation_curves_per_mode` curves for each of its modes above the noise. The control
# overrides that refusal.


# %% tags=["hide-input", "nbval-ignore-output"]
def small_row(label, measured):
    return [label, *percent(measured.false_alarms), f"{measured.refused:.0%}"]


rows = [[f"100 curves, averaged over {2 * sets} sets: target under 7%"]]
rows += [small_row(label, rates[family, "small"]) for family, label in families.items()]
rows += [["Control: a verdict forced from fewer"]]
rows += [
    small_row(f"beam set, {size}", rates["beams", size]) for size in ("20 curves", "10 curves")
]
header = ["Training sets", "Without priors", "With priors", "Sets that the library refuses"]
show_table(Table("False alarms from small training sets, on simulated data", header, rows))

# %% [markdown]
# ## Do the bands hold their level?
#
# A band *holds* if the rms over frequency of the signal's error, in units of the band's half-width, is below 1. That is the
# sense in which the paper calibrates it: it is neither a pointwise nor a simultaneous interval. The control uses the
# posterior's own 1σ and 2σ.

# %% tags=["hide-input", "nbval-ignore-output"]
rows = [["Calibrated bands: target within 2 points of the level"]]
rows += [[label, *percent(rates[family, curves].coverage)] for family, label in families.items()]
rows += [["Control: the posterior's 1σ and 2σ"]]
rows += [
    [label, *percent(rates[family, curves].raw_coverage)] for family, label in families.items()
]
header = [
    f"{level:.0%} band, {kind}" for kind in ("no priors", "priors") for level in calibration.LEVELS
]
show_table(Table("How often a band holds, on simulated data", ["Foreground set", *header], rows))

# %% [markdown]
# The Monte Carlo error of a 68% entry is about {glue:text}`validation_coverage_error` points.
#
# ## Power
#
# Now we make a training set wrong by degrees. The truth starts at a typical curve and moves in a straight line to
# [the green example](global21-cases), in the beam's coefficients, the index's parameters or the signal itself. The control is
# an experiment with a single total-power spectrum, in which the foreground's modes can absorb almost any smooth change.

# %% tags=["nbval-ignore-output"]
settings = {"realisations": max(100, realisations // 2), "draws": step_draws, "grid_end": None}
single = replace(experiment, pointings=experiment.pointings[:1], angles=(0.0,), stokes="I")
with progress_bar("Power curves") as progress:
    departed = analyse(
        experiment, power.departures(experiment, steps), **settings, progress=progress
    )
    departed_single = analyse(single, power.departures(single, steps, ["beams"]), **settings)

# %% tags=["remove-output"]
show_figure("global21_power", power.power_figure(departed, departed_single))

# %% [markdown]
# ```{glue:figure} global21_power
# :name: global21-power
# :alt: For wrong beams, indices and signals, the chance of rejection rises from 5% to 100% with distance. The bias stays at a few millikelvin without priors and grows steeply with them. With a single spectrum a wrong beam is never noticed.
#
# **Power and bias against distance from the training set.** The grey line is the significance level. Where a bias has
# grown, look above it: the test is useful if it is rejecting by then.
# ```
#
# A rejection should also name the right set, and that set alone. We count the rejected fits of all distances, apart from
# those that ran to the grid's end. Near the training set some rejections are false alarms, which name either set. Without
# priors, those are all that the control has.


# %% tags=["hide-input", "nbval-ignore-output"]
def naming_row(label, outcomes, case):
    shares_and_counts = (power.naming_rate(outcomes, case, table) for table in (1, 2))
    return [label, *(f"{share:.1%} of {count:,}" for share, count in shares_and_counts)]


rows = [["The paper's experiment: target 90% or more"]]
rows += [naming_row(f"wrong {case}", departed, case) for case in power.CULPRITS]
rows += [["Control: one total-power spectrum"], naming_row("wrong beams", departed_single, "beams")]
title = "Rejected fits that name the right training set, on simulated data"
show_table(Table(title, ["Departure", "Without priors", "With priors"], rows))

# %% [markdown]
# ## The end of the grid
#
# The paper warns of one true failure: a grid with fewer modes than the data need gives a wrong signal with a narrow band.
# We provoke it, by fitting the green beam with at most 16 modes of each component.

# %% tags=["hide-input", "nbval-ignore-output"]
green = [examples(experiment)["beams", "green"]]
(cramped,) = analyse(experiment, green, **settings | {"grid_end": 16}).values()
roomy = power.along(departed, "beams", 1)[-1]
rows = [
    [label, *percent([fits.at_edge.mean(), 1 - fits.accepted.mean()])]
    + [f"{fits.typical(column):.1f}" for column in ("uncertainty_mK", "bias_mK")]
    for label, fits in (("the default grid", roomy), ("control: 16 modes at most", cramped.plain))
]
header = ["Grid", "At the edge", "Rejected", "Uncertainty [mK]", "Bias [mK]"]
show_table(Table("The green beam without priors, on simulated data", header, rows))

# %% [markdown]
# ## Independent checks
#
# Last, four pieces of the calculation against something that shares no code with them.
#
# - For $N$ channels of white noise, $\psi^2$ should have mean 1 and variance $12.84 / N$, which is the
#   [exact form](global21-psi-variance) of the paper's $14 / N$. The control's noise has a correlation of 0.4 between
#   neighbouring channels.
# - The Stokes parameters' noise should match the scatter of products of random voltages, for a strongly polarised source. The
#   control leaves out the factor 2 in $2\,\Delta\nu\,\Delta t$.
# - The foreground should match a plain sum over pixels. The control turns the antennas the other way.
# - Our signal modes should describe the signals of ARES {cite:p}`mirocha2014`, which the paper uses. We take ten; the
#   control takes ten terms of a polynomial.

# %% tags=["hide-input", "nbval-ignore-output"]
independent = checks.independent_checks(experiment, draws // 2)
rows = [
    [c.name, f"{c.low:.4g} to {c.high:.4g}", f"{c.value:#.4g}", f"{c.control:.3g}"]
    for c in independent
]
show_table(Table("Independent checks", ["Quantity", "Allowed", "Measured", "Control"], rows))

# %% [markdown]
# The test suite adds a fifth: on a small problem the fits match those of the authors' own code, pylinex
# {cite:p}`tauscher2018`, to a part in a million.
#
# ## Summary
#
# - The verdict and the bands keep their stated levels on fresh data, if the extractor has the data's own noise.
# - A training set too small for that gets no verdict.
# - Without priors the test needs several spectra: one alone cannot reveal a wrong beam.
#
# To rerun this chapter with other training sets:
#
# ```console
# skysift run global21_validation -p seed 1
# ```

# %% tags=["remove-cell", "nbval-ignore-output"]
full = [rates[family, curves] for family in families]
paper_alarms = np.ravel([each.paper_false_alarms for each in full])
coverage = np.array([each.coverage for each in full])
claims = [
    judged(
        "The bias statistic calibrates the bands",
        "68% and 95%",
        " and ".join(percent(coverage.mean(axis=(0, 1)))),
        np.abs(coverage - calibration.LEVELS).max() < 0.02,
        "each set's band holds within 2 points of its level, on fresh data",
    ),
    judged(
        "The chance that the paper's p-values reject adequate training sets",
        "5%",
        f"{paper_alarms.min():.1%} to {paper_alarms.max():.1%}",
        np.abs(paper_alarms - 0.05).max() < 0.015,
        "it is from 3.5% to 6.5% for each set, with and without priors",
        "With priors there are two p-values, and so two chances to fail. "
        "The library's verdict allows for that.",
    ),
    edge_claim(cramped.plain),
]
record_claims("bassett", claims)

# %% tags=["hide-cell"]
# Small reruns are noisy, so each limit is its target or four Monte Carlo errors if that is more.
for family in families:
    measured = rates[family, curves]
    assert np.abs(measured.false_alarms - 0.05).max() < max(0.015, 4 * alarm_error + 1.5 / curves)
    assert rates[family, "small"].false_alarms.max() < max(0.07, 0.065 + 4 * alarm_error)
    assert np.abs(measured.coverage - calibration.LEVELS).max() < max(0.02, 4 * coverage_error)
    assert np.all(measured.raw_coverage[:, 0] < 0.6)
assert rates["indices", "mismatched"].false_alarms.max() > 0.15
assert rates["beams", "10 curves"].false_alarms.max() > 0.1
assert rates["beams", "10 curves"].refused == 1
for case in power.CULPRITS:
    share, count = power.naming_rate(departed, case)
    assert count == 0 or share > 0.9 - 2 / np.sqrt(count)
    assert power.along(departed, case, 1)[-1].accepted.mean() < 0.1
assert power.along(departed_single, "beams", 1)[-1].accepted.mean() > 0.5
assert not cramped.plain.accepted.any()
for check in independent:
    assert check.passes
    assert check.control_fails
    print(f"{check.name}: passes, and its control fails")
