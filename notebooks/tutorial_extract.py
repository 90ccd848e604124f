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
#       realisations: 500
# ---

# %% [markdown]
# (tutorial-extract)=
# # Tutorial: the signal in your spectra
#
# This tutorial extracts the global 21-cm signal from a file of spectra, and asks whether the training sets are good enough
# to believe it, as `skysift extract` does. With no files of yours, it uses a simulated observation from
# {ref}`the last tutorial's antenna <tutorial-foregrounds>`. {ref}`The manual <manual-extract>` describes the files and options.

# %% tags=["hide-input"]
import tempfile
from pathlib import Path

import numpy as np

from skysift.compendium.page import progress_bar, show_figure, show_table
from skysift.compendium.parameters import OptionalPath, SampleSize, Seed, check_parameters
from skysift.io.instrument import EXAMPLES
from skysift.io.radio_results import read_summary
from skysift.plots.extraction import mode_counts_figure
from skysift.workflows.extract import extract
from skysift.workflows.extract_report import fits_table, headline, signal_picture
from skysift.workflows.foregrounds import make_foregrounds

# %% tags=["parameters"]
data: OptionalPath = ""  # your spectra, or "" for a simulated observation
foreground: OptionalPath = ""  # your foreground training set, which your spectra need
signal: OptionalPath = ""  # your signal training set, or "" for skysift's
temperature_column: str = ""  # its name, if that is not a usual one
infer_noise: bool = False  # fit a factor on sigma; data with only weights always do
prior: bool = True  # repeat the fit with priors if it passes
realisations: SampleSize = 5000  # in the reference
out: str = ""  # a folder in which to keep the report, or "" to keep none
seed: Seed = 0  # fixes every draw

# %% tags=["remove-cell"]
check_parameters()

# %% [markdown]
# ## The files
#
# The data have a row for each channel, with units in the header. A training set has a curve in each row.

# %%
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)
if not data:
    data, example = folder / "mock.csv", folder / "foregrounds.npz"
    make_foregrounds(EXAMPLES / "ground.toml", example, mock=data, seed=seed)
    foreground = foreground or example
    print(data.read_text().splitlines()[1])

# %% [markdown]
# ## Extract
#
# The fit is made without priors first, and judged against fits to data simulated from the training sets. Only if it passes
# are priors tried.

# %% tags=["nbval-ignore-output"]
results = Path(out or folder / "results")
found = extract(
    data,
    results,
    foreground=foreground or None,
    signal=signal or None,
    columns={"temperature": temperature_column} if temperature_column else {},
    noise_scale="infer" if infer_noise else None,
    prior=prior,
    realisations=realisations,
    seed=seed,
    bars=progress_bar,
)
print(headline(found), *found.warnings, sep="\n")

# %% tags=["hide-input", "nbval-ignore-output"]
show_table(fits_table(found))

# %% [markdown]
# Read the verdict before the signal. A χ² near 1 proves little, since enough modes fit anything. The test is whether these
# data need more modes than the training sets' own curves do. Adequate sets fail it one time in twenty.

# %% tags=["remove-output"]
plain = found.analysis.plain
show_figure(
    "tutorial_modes", mode_counts_figure(plain.reference, plain.fit, simulated=found.is_simulated)
)
show_figure("tutorial_signal", signal_picture(found, found.signal_stage).figure)

# %% [markdown]
# ```{glue:figure} tutorial_modes
# :name: tutorial-modes
# :alt: Histograms of the numbers of foreground and signal modes in the reference, each with an upright line at the number that the data need.
#
# **The modes that the data need, on the reference.** A line far to the right names the training set to mend.
# ```
#
# ```{glue:figure} tutorial_signal
# :name: tutorial-signal
# :alt: The extracted signal against frequency, inside its 68% and 95% bands.
#
# **The signal, with calibrated bands.** They hold only if the training sets pass.
# ```
#
# ## What is saved
#
# `report.html` holds all of this for a colleague, `signal.csv` the curves, and `summary.json` the numbers.

# %%
summary = read_summary(results / "summary.json")
print(f"{summary['channels_used']:,} of {summary['channels']:,} channels were used.")
print(*found.signal_table(), sep=", ")

# %% [markdown]
# ## Next
#
# Run this notebook on your own files:
#
# ```text
# skysift run tutorial_extract -p data spectra.csv -p foreground antenna/foregrounds.npz -p out results
# ```
#
# If the foreground's set fails, widen its ranges or add the physics that it lacks. If the signal's fails, you may have found
# something, or your receiver may have {ref}`a ripple <beyond-components>`.

# %% tags=["remove-cell"]
assert summary["accepted"] == found.accepted
assert np.all(np.diff(found.signal_stage.band(0.95), axis=0) > 0)
scratch.cleanup()
