import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plain_global21 import small_problem
from radio_files import (
    as_text,
    assert_same_spectra,
    clean_columns,
    reordered,
    write_csv,
    write_text,
)
from skysift.io.errors import InputError
from skysift.io.spectra import MOST_CHANNELS, read_spectra

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)
PER_MHZ = {"Hz": 1e6, "kHz": 1e3, "MHz": 1, "GHz": 1e-3}
PER_KELVIN = {"K": 1, "mK": 1e3, "µK": 1e6}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("spectra")


@pytest.fixture(scope="module")
def clean(folder):
    return read_spectra(write_csv(folder / "clean.csv", clean_columns()))


def test_a_clean_table(clean):
    np.testing.assert_array_equal(clean.temperature, clean_columns()["temperature [K]"])
    np.testing.assert_array_equal(clean.noise, small_problem().noise)
    assert (clean.expansion != small_problem().survey.expansion).nnz == 0
    assert (clean.noise_source, clean.series[-1], clean.true_signal) == ("sigma", 15, None)


@seeded
@given(*(st.sampled_from(list(u)) for u in (PER_MHZ, PER_KELVIN, PER_KELVIN)), st.booleans())
def test_units_leave_no_trace(folder, clean, hertz, kelvin, sigma, in_header):
    spectrum, stokes, *numbers = clean_columns().values()
    units = {"frequency": hertz, "temperature": kelvin, "sigma": sigma}
    columns = {"spectrum": spectrum, "stokes": stokes} | {
        f"{name} [{unit}]" if in_header else name: values * (PER_MHZ | PER_KELVIN)[unit]
        for (name, unit), values in zip(units.items(), numbers, strict=True)
    }
    found = read_spectra(write_csv(folder / "u.csv", columns), units={} if in_header else units)
    assert_same_spectra(found, clean)
    np.testing.assert_array_equal(found.frequency, clean.frequency)


@seeded
@given(st.integers(0, 2**32), st.permutations(list(clean_columns())))
def test_the_order_of_rows_and_columns_leaves_no_trace(folder, clean, seed, names):
    order = np.random.default_rng(seed).permutation(clean.rows.size)
    columns = reordered({name: clean_columns()[name] for name in names}, order)
    found = read_spectra(write_csv(folder / "o.csv", columns))
    assert_same_spectra(found, clean)
    np.testing.assert_array_equal(order[found.rows], clean.rows)


FLAGS = [
    ("weight", 0),
    ("weight", ""),
    ("flag", 1),
    ("temperature [K]", "nan"),
    ("temperature [K]", ""),
    ("temperature [K]", "-inf"),
    ("sigma [K]", "inf"),
    ("sigma [K]", "NaN"),
    ("sigma [K]", 0),
    ("sigma [K]", ""),
]


@seeded
@given(st.dictionaries(st.integers(0, 655), st.sampled_from(FLAGS), min_size=1, max_size=60))
def test_every_kind_of_flag_leaves_a_gap(folder, clean, flags):
    columns = clean_columns() | {"weight": np.ones(656), "flag": np.zeros(656)}
    columns = {name: cells.astype(object) for name, cells in columns.items()}
    for row, (name, value) in flags.items():
        columns["temperature [K]"][row] = 1e30
        columns[name][row] = value
    found = read_spectra(write_csv(folder / "f.csv", columns))
    assert np.flatnonzero(~found.used).tolist() == sorted(flags)
    np.testing.assert_array_equal(found.noise[found.used], clean.noise[found.used])
    np.testing.assert_array_equal(found.temperature[found.used], clean.temperature[found.used])


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "  "),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "A title\n# a comment\n" + text.upper(),
        str.lower,
    ],
)
def test_other_spellings(folder, clean, respell):
    path = write_text(folder / "s.txt", respell(as_text(clean_columns())))
    assert_same_spectra(read_spectra(path), clean)


def test_arrays_flat_or_with_a_row_for_each_spectrum(folder, clean):
    np.savez(folder / "flat.npz", **clean_columns())
    assert_same_spectra(read_spectra(folder / "flat.npz"), clean)
    with h5py.File(folder / "rows.h5", "w") as file:
        file["freq"] = (1e6 * clean.frequency[:41]).astype(">f8")
        file["freq"].attrs["units"] = np.bytes_("Hz")
        file["temperature"] = clean.temperature.reshape(16, 41)
        file["sigma"] = clean.noise.reshape(16, 41)
        file["stokes"] = [b"I", b"Q", b"U", b"V"] * 4
        file["spectrum"] = np.repeat([2, 9, 10, 11], 4)
    assert_same_spectra(read_spectra(folder / "rows.h5"), clean)


def test_rows_with_no_labels_are_numbered_like_a_simulated_set(folder):
    np.savez(folder / "rows.npz", frequency=[50, 51], temperature=np.ones((2, 2)))
    assert read_spectra(folder / "rows.npz").spectrum.tolist() == ["1", "1", "2", "2"]


def test_weights_a_band_and_columns_by_number(folder):
    path = write_text(folder / "w.txt", "52 30 4\n51 20 0.25\n50 10 1\n")
    found = read_spectra(
        path, columns={"frequency": "1", "temperature": "2", "weight": "3"}, band=(51, 60)
    )
    assert (found.noise.tolist(), found.noise_source) == ([np.inf, 2, 0.5], "weight")
    assert found.signal_frequencies.tolist() == [51, 52]


def test_sigma_with_no_unit_has_the_temperatures(folder):
    path = write_text(folder / "k.csv", "freq,T [mK],sigma\n50,1000,2\n51,900,3\n")
    np.testing.assert_allclose(read_spectra(path).noise, [2e-3, 3e-3])


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("freq,power\n50,1\n51,2\n", {}, "no column is named temperature. It has 'freq', 'power'"),
        ("freq,T\n50,1\n51,2\n", {"columns": {"sigma": "rms"}}, "no column 'rms'"),
        ("freq,T [dBm]\n50,1\n51,2\n", {}, "'dBm' is not a unit of temperature"),
        (
            "freq,T [K]\n50,1\n51,2\n",
            {"units": {"temperature": "mK"}},
            "in K, but --unit temperature says mK",
        ),
        ("freq,T\n5e7,1\n6e7,2\n", {}, "Is its unit right"),
        ("freq,T\n50,1\n,2\n", {}, "frequency number 2 is missing"),
        ("freq,T\n50,1\n50,2\n", {}, "50 MHz is twice"),
        ("freq,T,sigma\n50,1,1\n51,2,-1\n", {}, "sigma is negative at 51 MHz"),
        ("freq,T,weight\n50,1,0\n51,2,0\n", {}, "no total-power channel"),
        ("freq,T,stokes\n50,1,XX\n51,2,XX\n", {}, "I, Q, U or V, not 'XX'"),
    ],
)
def test_refusals(folder, text, options, cause):
    with pytest.raises(InputError, match=f"bad.csv: .*{cause}"):
        read_spectra(write_text(folder / "bad.csv", text), **options)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"temperature": np.ones(3)}, r"frequency has shape \(2,\), but temperature has \(3,\)"),
        ({"temperature": np.ones(2, complex)}, "not real numbers"),
        ({"temperature": np.array([1, None])}, "allow_pickle"),
        ({"temperature": np.ones(MOST_CHANNELS + 1)}, "up to 262,144 channels"),
    ],
)
def test_refusals_of_arrays(folder, arrays, cause):
    np.savez(folder / "bad.npz", frequency=[50, 51], **arrays)
    with pytest.raises(InputError, match=cause):
        read_spectra(folder / "bad.npz")
