"""Whole-sky maps in the Mollweide projection."""

from collections.abc import Mapping

import healpy as hp
import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from skysift.arrays import Floats
from skysift.plots.style import new_figure, styled

_IMAGE_WIDTH = 600


@styled
def sky_maps(maps: Mapping[str, Floats], unit: str, *, simulated: bool) -> Figure:
    """Draw RING maps, two to a row, on one colour scale. NaN pixels are grey."""
    columns = min(len(maps), 2)
    rows = -(-len(maps) // columns)
    figure = new_figure(0.9 + rows * (2.2 if columns == 2 else 3.2), simulated=simulated)
    grid = figure.subplots(rows, columns, squeeze=False)
    limit = float(np.nanpercentile(np.abs(next(iter(maps.values()))), 99))
    colours = mpl.colormaps["RdBu_r"].resampled(63).with_extremes(bad="#b0b0b0")
    projection = hp.projector.MollweideProj(xsize=_IMAGE_WIDTH * (3 - columns))
    for axes in grid.flat:
        axes.set_axis_off()
    for axes, (title, values) in zip(grid.flat, maps.items(), strict=False):
        nside = hp.npix2nside(values.size)
        image = projection.projmap(values, lambda x, y, z, n=nside: hp.vec2pix(n, x, y, z))
        outside = np.isneginf(image)
        pixels = colours(np.where(outside, 0, image) / (2 * limit) + 0.5)
        pixels[outside] = 1
        axes.imshow(pixels, origin="lower", interpolation="nearest")
        axes.set(title=title)
    scale = mpl.cm.ScalarMappable(mpl.colors.Normalize(-limit, limit), colours)
    figure.colorbar(scale, ax=grid, location="bottom", shrink=0.5, aspect=35, label=unit)
    return figure
