"""Gibbs chains on disk: as a checkpoint, and as netCDF that ArviZ opens."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5netcdf
import numpy as np

from skysift.cmb import Chain, State
from skysift.cmb.binning import Bins
from skysift.cmb.chain import DRAWN
from skysift.io.outputs import replacing
from skysift.io.stored import Format

CHAIN = Format("skysift-chain", 2)
CHECKPOINT = Format("skysift-checkpoint", 2)

_DRAW = ("chain", "draw")
_DIMENSIONS = {
    "noise_scales": (*_DRAW, "map"),
    "amplitudes": (*_DRAW, "bin"),
    "sources": _DRAW,
    "misfits": (*_DRAW, "map"),
    "sky_power": (*_DRAW, "bin"),
    "fiducial": ("multipole",),
    "bin_starts": ("bin",),
    "bin_noise": ("bin",),
    "information": ("sampled_multipole",),
    "degrees_of_freedom": ("map",),
    "seeds": ("chain",),
    "iterations": ("chain",),
    "values": ("chain", "parameter"),
    "anchors": ("chain", "parameter"),
    "marks": ("chain", "mark"),
}


def write_checkpoint(path: Path, chain: Chain, run: Mapping[str, Any]) -> None:
    """Save a chain with `run`, the inputs and parameters that it belongs to."""
    CHECKPOINT.write_arrays(path, {**_priors(chain), "run": run}, _arrays(chain))


def read_checkpoint(path: Path) -> tuple[Chain, dict[str, Any]]:
    """Read what `write_checkpoint` wrote."""
    header, arrays = CHECKPOINT.read_arrays(path)
    try:
        return _chain(header, arrays), header["run"]
    except KeyError as error:
        raise CHECKPOINT.damaged(path, error) from None


def write_chain(path: Path, chain: Chain) -> None:
    """Save a chain as netCDF, with a ``posterior`` group for ArviZ and the whole in ``skysift``."""
    bins = chain.bins
    widths = bins.sums(np.ones(bins.lmax + 1))
    posterior = {
        "alpha": (_DIMENSIONS["noise_scales"][: chain.alpha.ndim], chain.alpha),
        "cl": (
            (*_DRAW, "bin"),
            chain.amplitudes * bins.sums(chain.fiducial[: bins.lmax + 1]) / widths,
        ),
        "chain": (("chain",), np.arange(len(chain.state))),
        "draw": (("draw",), np.arange(chain.draws)),
        "bin": (("bin",), bins.starts),
    }
    if chain.sources.any():
        posterior["point_sources"] = _DRAW, chain.sources
    whole = {name: (_DIMENSIONS[name], values) for name, values in _arrays(chain).items()}
    content = io.BytesIO()  # HDF5 crashes the process if a write of its own fails
    with h5netcdf.File(content, "w") as file:
        file.attrs["header"] = json.dumps({**CHAIN.stamp(), **_priors(chain)})
        for name, variables in {"posterior": posterior, "skysift": whole}.items():
            group = file.create_group(name)
            for dimensions, values in variables.values():
                for dimension, length in zip(dimensions, values.shape, strict=True):
                    group.dimensions.setdefault(dimension, length)
            for key, (dimensions, values) in variables.items():
                group.create_variable(key, dimensions, data=values, fletcher32=True)
    with replacing(path) as scratch:
        scratch.write_bytes(content.getbuffer())


def read_chain(path: Path | str) -> Chain:
    """Read a ``chain.nc`` whole, so that its estimates can be remade or its run carried on."""
    path = Path(path)
    try:
        with h5netcdf.File(path, "r") as file:
            header = json.loads(file.attrs.get("header", "null"))
            CHAIN.check(path, header)
            return _chain(header, {name: v[...] for name, v in file["skysift"].variables.items()})
    except (OSError, KeyError, RuntimeError, json.JSONDecodeError) as error:
        raise CHAIN.damaged(path, error) from None


def _priors(chain: Chain) -> dict[str, Any]:
    width = chain.alpha_prior_sd
    return {"cl_prior": chain.bins.prior, "alpha_prior_sd": width if np.isfinite(width) else None}


def _arrays(chain: Chain) -> dict[str, Any]:
    return {
        **{name: getattr(chain, name) for name in DRAWN},
        "fiducial": chain.fiducial,
        "bin_starts": chain.bins.starts,
        "bin_noise": chain.bins.noise,
        "information": chain.bins.information,
        "degrees_of_freedom": np.array(chain.degrees_of_freedom),
        "seeds": np.array([state.seed for state in chain.state]),
        "iterations": np.array([state.iteration for state in chain.state]),
        "values": np.array([state.values for state in chain.state]),
        "anchors": np.array([state.anchor for state in chain.state]),
        "marks": np.array([state.marks for state in chain.state]),
    }


def _chain(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Chain:
    if header["format_version"] == 1:
        arrays = {**arrays, "marks": np.full((len(arrays["seeds"]), 1), np.nan)}
    keys = "seeds", "iterations", "values", "anchors", "marks"
    states = zip(*(arrays[key] for key in keys), strict=True)
    return Chain(
        **{name: arrays[name] for name in DRAWN},
        fiducial=arrays["fiducial"],
        bins=Bins(
            arrays["bin_starts"], arrays["bin_noise"], arrays["information"], header["cl_prior"]
        ),
        degrees_of_freedom=tuple(arrays["degrees_of_freedom"].tolist()),
        alpha_prior_sd=header["alpha_prior_sd"] or np.inf,
        state=tuple(State(int(seed), int(iteration), *rest) for seed, iteration, *rest in states),
    )
