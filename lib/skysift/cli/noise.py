"""Commands for CMB maps."""

from pathlib import Path
from typing import Any

import click

from skysift.cli.cluster import executor_for, scheduler_option

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_PER_MAP = ("sigma0", "hits", "rms", "beam", "fwhm")


@click.command()
@click.argument("maps", metavar="MAP...", nargs=-1, required=True, type=_FILE)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the results.",
)
@click.option("--sigma0", multiple=True, help="The noise of one hit, such as 6.926mK.")
@click.option("--hits", multiple=True, type=_FILE, help="Hit counts, if the map's file has none.")
@click.option(
    "--rms", multiple=True, type=_FILE, help="Each pixel's rms, variance or inverse variance."
)
@click.option("--beam", multiple=True, type=_FILE, help="A table of l and b_l.")
@click.option("--fwhm", multiple=True, help="The width of a Gaussian beam, such as 12.6arcmin.")
@click.option("--mask", type=_FILE, help="1 in the pixels to use, and 0 elsewhere.")
@click.option("--cl", type=_FILE, help="A fiducial spectrum as C_l.  [default: WMAP's best fit]")
@click.option("--dl", type=_FILE, help="A fiducial spectrum as D_l = l (l + 1) C_l / 2 pi.")
@click.option(
    "--lmax", type=int, help="The sky's last multipole.  [default: the smallest safe one]"
)
@click.option(
    "--template",
    "templates",
    multiple=True,
    type=_FILE,
    help="A foreground map, whose amplitude is marginalised.",
)
@click.option("--point-sources", is_flag=True, help="Also sample a flat spectrum of point sources.")
@click.option(
    "--pixel-window/--no-pixel-window",
    default=True,
    help="Whether to multiply the beam by the pixel window.  [default: yes]",
)
@click.option("--draws", type=int, help="The draws in each chain.  [default: until converged]")
@click.option("--chains", type=int, default=2, show_default=True, help="Independent chains.")
@click.option("--seed", type=int, default=0, show_default=True, help="Fixes the chains.")
@click.option("--unit", help="The map's unit, if its header has none: K, mK or uK.")
@click.option(
    "--rms-unit", help="The same for --rms. A squared unit, such as K^2, means a variance."
)
@click.option("--cl-unit", help="The same for --cl or --dl, such as K^2.  [default: uK^2]")
@click.option(
    "--ordering",
    type=click.Choice(["RING", "NESTED"], case_sensitive=False),
    help="For files whose header does not say.",
)
@click.option("--column", help="The column of the temperature.")
@click.option("--noise-column", help="The column of the hit counts, rms or variance.")
@click.option("--mask-column", help="The column of the mask.")
@click.option("--mask-threshold", type=float, help="For an apodised mask, the least value kept.")
@scheduler_option
def noise(
    maps: tuple[Path, ...], out: Path, draws: int | None, scheduler: str | None, **options: Any
) -> None:
    """Measure the white noise level of a HEALPix map (temperature only).

    Several maps of one sky are analysed together. Give the options for noise and beam once for all
    of them, or once for each, in order. The same command resumes a run that was interrupted.
    """
    from skysift.progress import progress_bar
    from skysift.workflows.noise import MapInput, NoiseJob, measure_noise

    inputs: list[dict[str, Any]] = [{} for _ in maps]
    for name in _PER_MAP:
        values = options.pop(name)
        if len(values) not in (0, 1, len(maps)):
            raise click.UsageError(f"Give --{name} once, or once for each of the {len(maps)} maps.")
        for item, value in zip(inputs, values * len(maps), strict=False):
            item[name] = value
    job = NoiseJob(
        maps=[MapInput(m, **item) for m, item in zip(maps, inputs, strict=True)], **options
    )
    with executor_for(scheduler) as executor, progress_bar("Sampling") as progress:
        result = measure_noise(job, out, draws=draws, executor=executor, progress=progress)
    click.echo(result.report.provenance.describe_columns(), nl=False, err=True)
    click.echo(
        "\n".join([result.report.headline, *result.report.notes, f"Report: {out / 'report.html'}"])
    )


@click.command()
@click.argument("dataset", type=click.Choice(["wmap5"]))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="wmap5",
    show_default=True,
    help="The folder for the files.",
)
@click.option("--archive", metavar="URL", help="A mirror of the archive's five-year folder.")
def fetch(dataset: str, out: Path, archive: str | None) -> None:
    """Download WMAP's five-year maps, mask and beams (about 480 MB)."""
    from skysift.io.download import ARCHIVE, fetch_wmap
    from skysift.io.wmap import file_names
    from skysift.papers.groeneboom.published import rows

    fetch_wmap(file_names([(row.assembly, row.reduced) for row in rows()]), out, archive or ARCHIVE)
    click.echo(f"All files are in {out}. Next: skysift book --wmap {out}")
