"""Panels for figures of 21-cm fits. Examples are keyed by colour, and signals are in kelvin."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from skysift.arrays import Floats, Ints
from skysift.global21.basis import Basis
from skysift.plots.style import COLOURS, LINES, MARKERS

FREQUENCY = "Frequency [MHz]"
SIGNAL = "Signal [mK]"
SHADES = ("blue", "orange", "red", "purple", "green")

_CHI2, _PSI2 = r"$\chi^2_\mathrm{red}$", r"$\psi^2_\mathrm{red}$"
_ENCLOSED = (0.997, 0.95, 0.68)
_LINEAR = (0.8, 1.2)


def draw_training_set(
    axes: Axes, places: Floats, curves: Floats, examples: Mapping[str, Floats]
) -> None:
    """Draw a training set in blue and examples over it, in black if they are all the same."""
    if len(curves) > 1:
        lines = np.stack(np.broadcast_arrays(places, curves), axis=-1)
        faint = to_rgba(COLOURS["blue"], min(0.3, 40 / len(curves)))
        axes.add_collection(LineCollection(list(lines), colors=[faint], linewidths=0.7))
    for colour, curve in _distinct(examples).items():
        axes.plot(places, curve, color="white", linewidth=2.6)
        axes.plot(places, curve, color=COLOURS[colour], linestyle=LINES[colour], zorder=3)
    axes.margins(x=0)


def draw_strengths(axes: Axes, bases: Mapping[str, Basis]) -> None:
    """Draw how far the first modes of each labelled basis stand above the noise."""
    for (label, basis), colour in zip(bases.items(), SHADES, strict=False):
        strengths = basis.strengths[: min(basis.resolved, 50)]
        places, style = np.arange(1, strengths.size + 1), MARKERS[colour] + LINES[colour]
        axes.semilogy(places, strengths, style, color=COLOURS[colour], markersize=3, label=label)
    axes.axhline(1, color=COLOURS["grey"], linewidth=0.8, label="noise")
    axes.set(xlabel="Mode", ylabel="Rms weight / noise", title="Strength of each mode")


def draw_residuals(axes: Axes, residuals: Floats, chi2_red: float, psi2_red: float) -> None:
    """Draw a fit's residuals in units of the noise, under its two statistics."""
    size = np.clip(3000 / residuals.size, 0.5, 8)
    axes.scatter(np.arange(residuals.size), residuals, size, COLOURS["black"], linewidths=0)
    label = f"{_CHI2} = {chi2_red:.3f}    {_PSI2} = {psi2_red:.3f}"
    axes.text(0.5, 1, label, transform=axes.transAxes, ha="center", va="top")
    axes.set(xlabel="Channel number", ylabel="Residual / noise")
    axes.margins(x=0, y=0.25)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=(1, 2, 5, 10)))


def draw_signal(
    axes: Axes,
    frequencies: Floats,
    mean: Floats,
    bands: Mapping[float, tuple[Floats, Floats]],
    truth: Floats | None = None,
) -> None:
    """Draw one extracted signal with its bands, which are keyed by their level."""
    blue = COLOURS["blue"]
    for rank, (level, (low, high)) in enumerate(sorted(bands.items(), reverse=True), start=1):
        shade = to_rgba(blue, 0.2 * rank)
        axes.fill_between(
            frequencies, 1e3 * low, 1e3 * high, facecolor=shade, label=f"{level:.0%} band"
        )
    axes.plot(frequencies, 1e3 * mean, color=blue, label="extracted")
    if truth is not None:
        axes.plot(frequencies, 1e3 * truth, "--", color=COLOURS["black"], label="input")
    axes.set(xlabel=FREQUENCY, ylabel=SIGNAL)
    axes.margins(x=0)


def draw_bands(
    axes: Axes,
    frequencies: Floats,
    bands: Mapping[str, tuple[Floats, Floats]],
    truths: Mapping[str, Floats],
) -> None:
    """Draw several examples' bands, the widest at the back, and their true signals in black."""
    for colour, (low, high) in sorted(
        bands.items(), key=lambda band: np.mean(np.subtract(*band[1]))
    ):
        axes.fill_between(
            frequencies,
            1e3 * low,
            1e3 * high,
            facecolor=to_rgba(COLOURS[colour], 0.35),
            edgecolor=COLOURS[colour],
            linestyle=LINES[colour],
            linewidth=1.1,
        )
    lines = [
        axes.plot(frequencies, 1e3 * truth, color=COLOURS["black"], linewidth=0.6)[0]
        for truth in _distinct(truths).values()
    ]
    axes.legend(lines[:1], ["input"])
    axes.set(xlabel=FREQUENCY, ylabel=SIGNAL)
    axes.margins(x=0)


def draw_mode_counts(
    axes: Axes,
    reference: Ints,
    examples: Mapping[str, Sequence[float]],
    names: Sequence[str] = ("Foreground", "Signal"),
) -> None:
    """Draw contours round 68, 95 and 99.7% of a reference's mode counts, and examples as points."""
    populations = np.zeros(reference.max(axis=0)[::-1] + 2)
    np.add.at(populations, (reference[:, 1], reference[:, 0]), 1)
    ranked = np.sort(populations, axis=None)[::-1]
    for share in _ENCLOSED:
        least = ranked[np.searchsorted(ranked.cumsum(), share * len(reference))]
        inside = (populations >= least).astype(float)
        axes.contourf(inside, levels=(0.5, 1.5), colors=[to_rgba(COLOURS["blue"], 0.28)])
    for colour, counts in examples.items():
        axes.plot(
            *counts,
            marker=MARKERS[colour],
            color=COLOURS[colour],
            markeredgecolor=COLOURS["black"],
            markeredgewidth=0.6,
            alpha=0.85,
            markersize=7,
        )
    end = 1.08 * np.max([reference.max(), *map(max, examples.values())])
    axes.set(xlabel=f"{names[0]} modes", ylabel=f"{names[1]} modes", xlim=(0, end), ylim=(0, end))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=(1, 2, 5, 10)))


def draw_statistics(
    axes: Axes, chi2_red: Floats, psi2_red: Floats, examples: Mapping[str, Sequence[float]]
) -> None:
    """Draw a reference's χ² and ψ², and each example's pair as upright lines.

    The axis is linear from 0.8 to 1.2, which takes half its length, and logarithmic above.
    """
    for sample, line, label in (chi2_red, "-", _CHI2), (psi2_red, "--", _PSI2):
        density, edges = np.histogram(sample, bins=20, density=True)
        axes.stairs(density, edges, fill=True, color=to_rgba(COLOURS["blue"], 0.25))
        axes.stairs(density, edges, color=COLOURS["blue"], linestyle=line, label=label)
    for rank, (colour, values) in enumerate(examples.items()):
        for value, line in zip(values, ("-", "--"), strict=True):
            axes.axvline(
                value,
                ymax=0.78 - 0.07 * rank,
                color=COLOURS[colour],
                linestyle=line,
                linewidth=1.1,
                marker=MARKERS[colour],
                markersize=5,
                markevery=[1],
            )
    _linear_then_logarithmic(axes, max(map(max, examples.values())))
    axes.set(xlabel=f"{_CHI2} or {_PSI2}", ylabel="Probability density")
    axes.margins(y=0.3)
    axes.legend(loc="upper right", ncols=2, columnspacing=1, borderpad=0)


def add_key(figure: Figure, labels: Mapping[str, str]) -> None:
    """Say below a figure which line and marker stand for each example."""
    axes = figure.axes[0]
    keys = [
        axes.plot([], [], MARKERS[colour] + LINES[colour], color=COLOURS[colour], label=label)[0]
        for colour, label in labels.items()
    ]
    keys += axes.plot([], [], color=COLOURS["blue"], linewidth=6, alpha=0.4, label="training sets")
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), handlelength=3.5)


def _linear_then_logarithmic(axes: Axes, largest: float) -> None:
    start, bend = _LINEAR
    step = int(np.ceil(np.log10(max(10, 3 * largest)) / 2))
    end = 10.0 ** (2 * step)
    slope = (bend - start) / np.log(end / bend)

    def forward(x: Floats) -> Floats:
        return np.minimum(x, bend) + slope * np.log(np.maximum(x, bend) / bend)

    def inverse(x: Floats) -> Floats:
        return np.minimum(x, bend) * np.exp(np.maximum(x - bend, 0) / slope)

    axes.set_xscale("function", functions=(forward, inverse))
    axes.set_xlim(start, end)
    labels = ["0.8", "1", "1.2", f"$10^{{{step}}}$", f"$10^{{{2 * step}}}$"]
    axes.set_xticks([start, 1, bend, 10.0**step, end], labels)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.axvline(bend, ymax=0.85, color=COLOURS["grey"], linewidth=0.5, zorder=0)


def _distinct(curves: Mapping[str, Floats]) -> Mapping[str, Floats]:
    first, *others = curves.values()
    return {"black": first} if all(np.array_equal(first, other) for other in others) else curves
