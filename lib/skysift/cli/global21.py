"""Commands for a user's own 21-cm instrument and data."""

from pathlib import Path
from typing import Any

import click

from skysift.cli.cluster import executor_for, scheduler_option
from skysift.io.locations import DATA

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_NEW_FILE = click.Path(dir_okay=False, path_type=Path)
_seed = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Fixes every draw."
)


def _print_example(context: click.Context, _: click.Parameter, name: str | None) -> None:
    if name:
        click.echo((DATA / "examples" / f"{name}.toml").read_bytes(), nl=False)
        context.exit()


def _by_name(_: click.Context, __: click.Parameter, pairs: Any) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise click.BadParameter("a name is given twice.")
    return dict(pairs)


@click.command()
@click.argument("instrument", type=_FILE)
@click.option("--out", type=_NEW_FILE, help="Write the training set, as .npz.")
@click.option("--mock", type=_NEW_FILE, help="Write a mock observation, as .csv.")
@_seed
@click.option(
    "--example",
    type=click.Choice(["ground", "space"]),
    is_eager=True,
    expose_value=False,
    callback=_print_example,
    help="Print an instrument file to start from, and exit.",
)
def foregrounds(instrument: Path, out: Path | None, mock: Path | None, seed: int) -> None:
    """Simulate a foreground training set for the instrument in a TOML file."""
    from skysift.progress import progress_bar
    from skysift.workflows.foregrounds import make_foregrounds

    if not (out or mock):
        raise click.UsageError("Give --out, --mock or both.")
    with progress_bar("Foregrounds") as progress:
        made = make_foregrounds(instrument, out, mock=mock, seed=seed, progress=progress)
    click.echo(made.provenance.describe_columns(), nl=False, err=True)
    if out:
        click.echo(f"{out}: {len(made.curves):,} curves of {made.survey.channels:,} channels")
    if mock:
        click.echo(f"{mock}: a simulated observation")


@click.command()
@click.argument("data", type=_FILE)
@click.option("--foreground", type=_FILE, help="The foreground training set.")
@click.option(
    "--polynomial",
    type=int,
    metavar="N",
    help="In its place, a power law times N terms in ln ν for each spectrum.",
)
@click.option("--signal", type=_FILE, help="The signal training set.  [default: skysift's own]")
@click.option(
    "--component",
    "components",
    type=(str, _FILE),
    multiple=True,
    callback=_by_name,
    metavar="NAME FILE",
    help="A further training set, such as of a receiver's ripple.",
)
@click.option("--prior", is_flag=True, help="If the fit passes, repeat it with priors.")
@click.option(
    "--noise-scale",
    type=click.Choice(["fixed", "infer"]),
    help="Trust sigma, or fit a factor on it.  [default: infer if there are only weights]",
)
@click.option(
    "--signal-model",
    metavar="NAME",
    help="Also sample the parameters of a model, such as flattened-gaussian.",
)
@click.option(
    "--column",
    "columns",
    type=(str, str),
    multiple=True,
    callback=_by_name,
    metavar="KIND NAME",
    help="The name or number of the frequency, temperature, sigma, weight, flag, keep, spectrum "
    "or stokes column, or none.",
)
@click.option(
    "--unit",
    "units",
    type=(str, str),
    multiple=True,
    callback=_by_name,
    metavar="KIND UNIT",
    help="The unit of frequency, temperature, sigma or a training set, if its file gives none.",
)
@click.option("--band", type=(float, float), metavar="LOW HIGH", help="Use only these MHz.")
@click.option("--max-modes", type=int, help="End the grid here.  [default: as the data need]")
@click.option("--realisations", default=5000, show_default=True, help="Fits in the reference.")
@click.option("--significance", default=0.05, show_default=True, help="The rate of false alarms.")
@click.option("--reference", type=_FILE, help="Reuse the reference.npz of an earlier run.")
@_seed
@scheduler_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder for the report, the summary and the signal.",
)
def extract(data: Path, out: Path, scheduler: str | None, **options: Any) -> None:
    """Extract the global 21-cm signal from spectra, and test the training sets."""
    from skysift.progress import progress_bar
    from skysift.workflows.extract import extract as extract_signal
    from skysift.workflows.extract_report import headline

    with executor_for(scheduler) as executor:
        extraction = extract_signal(data, out, executor=executor, bars=progress_bar, **options)
    click.echo(extraction.provenance.describe_columns(), nl=False, err=True)
    for warning in extraction.warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(headline(extraction))
    click.echo(out / "report.html")
