import h5py
import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from hypothesis import given, settings
from hypothesis import strategies as st

from plain_global21 import small_problem
from radio_files import clean_columns, reordered, write_csv
from skysift.io.errors import InputError
from skysift.io.spectra import read_spectra
from skysift.io.training_sets import read_training_set

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=15)
FOREGROUNDS, SIGNALS = small_problem().foregrounds[:8], small_problem().signals[:8]
FREQUENCIES = small_problem().survey.frequencies


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sets")


@pytest.fixture(scope="module")
def spectra(folder):
    return read_spectra(write_csv(folder / "data.csv", clean_columns()))


def saved(folder, curves, **labels):
    np.savez(folder / "set.npz", curves=curves, **labels)
    return read_training_set(folder / "set.npz")


@seeded
@given(st.integers(0, 2**32))
def test_bare_columns_follow_the_rows_of_the_data(folder, seed):
    order = np.random.default_rng(seed).permutation(656)
    spectra = read_spectra(write_csv(folder / "mixed.csv", reordered(clean_columns(), order)))
    found = saved(folder, FOREGROUNDS[:, order]).in_each_channel(spectra)
    np.testing.assert_array_equal(found.curves, FOREGROUNDS)
    by_appearance = list(dict.fromkeys(order % 41))
    found = saved(folder, SIGNALS[:, by_appearance]).in_total_power(spectra)
    np.testing.assert_array_equal(found.curves, SIGNALS)


@seeded
@given(st.integers(0, 2**32))
def test_labelled_columns_are_matched_in_any_order_and_may_be_more(folder, seed):
    rng = np.random.default_rng(seed)
    kept, order = rng.permutation(656)[:400], rng.permutation(656)
    spectra = read_spectra(write_csv(folder / "part.csv", reordered(clean_columns(), kept)))
    spectrum, stokes, frequency, *_ = reordered(clean_columns(), order).values()
    labels = {"spectrum": 1.0 * spectrum, "stokes": stokes, "frequency [GHz]": frequency / 1e3}
    found = saved(folder, FOREGROUNDS[:, order], **labels).in_each_channel(spectra)
    np.testing.assert_array_equal(found.curves, FOREGROUNDS[:, np.sort(kept)])


@pytest.mark.parametrize("frequency", [FREQUENCIES, np.tile(FREQUENCIES, 16)])
def test_frequencies_alone_match_descending_data(folder, frequency):
    order = np.arange(656).reshape(16, 41)[:, ::-1].ravel()
    spectra = read_spectra(write_csv(folder / "down.csv", reordered(clean_columns(), order)))
    found = saved(folder, FOREGROUNDS, frequency=frequency).in_each_channel(spectra)
    np.testing.assert_array_equal(found.curves, FOREGROUNDS)


def test_npy_and_hdf5(folder, spectra):
    np.save(folder / "set.npy", np.asfortranarray(1e3 * SIGNALS).astype(">f8"))
    with h5py.File(folder / "set.h5", "w") as file:
        file["curves"], file["frequency"] = 1e3 * SIGNALS[:, ::-1], FREQUENCIES[::-1]
        file["curves"].attrs["unit"] = "mK"
    for found in read_training_set(folder / "set.npy", "mK"), read_training_set(folder / "set.h5"):
        np.testing.assert_allclose(found.in_total_power(spectra).curves, SIGNALS, rtol=1e-14)


@pytest.mark.parametrize(
    ("header", "step"),
    [
        ([], 1),
        ([f"c{column} [K]" for column in range(41)], 1),
        (range(41), 1),
        (FREQUENCIES[::-1], -1),
        ([f"{frequency / 1e3:g} GHz" for frequency in FREQUENCIES[::-1]], -1),
    ],
)
def test_a_tables_header_is_never_a_curve(folder, spectra, header, step):
    heading = ",".join(map(str, header))
    np.savetxt(folder / "set.csv", SIGNALS[:, ::step], delimiter=",", header=heading, comments="")
    found = read_training_set(folder / "set.csv").in_total_power(spectra)
    np.testing.assert_array_equal(found.curves, SIGNALS)


def test_a_table_with_numbered_rows_and_columns(folder, spectra):
    columns = {"": range(8)} | dict(zip(FREQUENCIES[::-1], SIGNALS.T[::-1], strict=True))
    found = read_training_set(write_csv(folder / "set.csv", columns)).in_total_power(spectra)
    np.testing.assert_array_equal(found.curves, SIGNALS)


def test_a_blank_first_cell_does_not_drop_a_column(folder):
    rows = np.vstack([FREQUENCIES, SIGNALS])
    rows[0, 0] = np.nan
    np.savetxt(folder / "set.csv", rows, delimiter=",")
    with pytest.raises(InputError, match="curve 1 of 9 holds NaN"):
        read_training_set(folder / "set.csv")


@pytest.mark.parametrize("per_megahertz", [1, 1e6])
def test_uneven_frequencies_are_never_a_curve(folder, per_megahertz):
    frequency = np.geomspace(40, 120, 41)
    spectra = read_spectra(write_csv(folder / "log.csv", {"freq": frequency, "T": SIGNALS[0]}))
    np.savetxt(folder / "set.csv", np.vstack([per_megahertz * frequency, SIGNALS]), fmt="%.6g")
    with pytest.raises(InputError, match="first curve is the frequencies"):
        read_training_set(folder / "set.csv").in_total_power(spectra)


def test_precision_is_that_of_the_file_before_any_unit(folder):
    np.savetxt(folder / "set.txt", FOREGROUNDS * 1e3, fmt="%.6g")
    assert read_training_set(folder / "set.txt", "mK").precision == pytest.approx(1e-5 / 12**0.5)


WITH_NAN = np.where(np.arange(8)[:, None] == 2, np.nan, FOREGROUNDS)


@pytest.mark.parametrize(
    ("curves", "labels", "cause"),
    [
        (FOREGROUNDS[:, 1:], {}, r"shape \(8, 655\), but .*data.csv has 656 channels"),
        (FOREGROUNDS.T, {}, r"shape \(656, 8\).*transposed"),
        (FOREGROUNDS.T, {"frequency": FREQUENCIES}, "transposed"),
        (FOREGROUNDS, {"frequency": FREQUENCIES + 10}, "50 to 130 MHz.* 40 to 120 MHz"),
        (FOREGROUNDS, {"frequency": FREQUENCIES + 0.1}, "lacks is 40 MHz"),
        (FOREGROUNDS[:, :41], {"frequency": FREQUENCIES}, "hold 1 spectra.*hold 16"),
        (
            FOREGROUNDS,
            {"frequency": FREQUENCIES, "spectrum": np.repeat(np.arange(16), 41)},
            "lacks Stokes Q of spectrum '0'",
        ),
        (WITH_NAN, {}, "curve 3 of 8 holds NaN"),
        (FOREGROUNDS[:1], {}, "2 to 100,000 curves"),
        (FOREGROUNDS[0], {}, "one curve in each row"),
    ],
)
def test_refusals(folder, spectra, curves, labels, cause):
    with pytest.raises(InputError, match=f"set.npz: .*{cause}"):
        saved(folder, curves, **labels).in_each_channel(spectra)


def test_a_huge_set_is_refused_unread(folder):
    with h5py.File(folder / "huge.h5", "w") as file:
        file.create_dataset("curves", (10**6, 10**6), float, chunks=(1, 1000))
    with pytest.raises(InputError, match="the limit is 268,435,456"):
        read_training_set(folder / "huge.h5")


@pytest.mark.parametrize("name", ["cut.npy", "cut.npz", "cut.h5"])
def test_a_file_cut_short_is_refused(folder, name):
    np.save(folder / "cut.npy", SIGNALS)
    np.savez(folder / "cut.npz", curves=SIGNALS)
    with h5py.File(folder / "cut.h5", "w") as file:
        file["curves"] = SIGNALS
    (folder / name).write_bytes((folder / name).read_bytes()[:-300])
    with pytest.raises(InputError, match=f"{name}: this is not a whole"):
        read_training_set(folder / name)


@pytest.mark.parametrize("label", ["", "frequency [MHz]: ", "seed 3\n"])
@pytest.mark.parametrize("delimiter", [" ", ","])
def test_savetxt_header_of_frequencies(folder, spectra, label, delimiter):
    def read(frequencies, curves):
        heading = label + " ".join(map(str, frequencies))
        np.savetxt(folder / "set.txt", curves, header=heading, delimiter=delimiter)
        return read_training_set(folder / "set.txt").in_total_power(spectra).curves

    np.testing.assert_array_equal(read(FREQUENCIES[::-1], SIGNALS[:, ::-1]), SIGNALS)
    with pytest.raises(InputError, match=r"80 to 160 MHz.* 40 to 120 MHz"):
        read(FREQUENCIES + 40, SIGNALS)


@pytest.mark.parametrize("name", ["set.ecsv", "set.fits"])
def test_astropy_tables_of_curves_keep_their_unit(folder, spectra, name):
    names = [f"f{frequency:g}" for frequency in FREQUENCIES[::-1]]
    Table(1e3 * SIGNALS[:, ::-1], names=names, units=["mK"] * 41).write(folder / name)
    found = read_training_set(folder / name).in_total_power(spectra)
    np.testing.assert_allclose(found.curves, SIGNALS, rtol=1e-14)


def test_labels_without_frequencies_must_agree_with_the_data(folder, spectra):
    stokes = clean_columns()["stokes"]
    saved(folder, FOREGROUNDS, stokes=stokes).in_each_channel(spectra)
    with pytest.raises(InputError, match="stokes differs"):
        saved(folder, FOREGROUNDS, stokes=stokes[::-1]).in_each_channel(spectra)


def test_an_edit_after_reading_does_not_reach_the_curves(folder):
    np.save(folder / "live.npy", SIGNALS)
    found = read_training_set(folder / "live.npy")
    np.load(folder / "live.npy", mmap_mode="r+")[:] = 0
    np.testing.assert_array_equal(found.curves, SIGNALS)


@pytest.mark.parametrize(
    "heading",
    [
        str,
        lambda f: str(list(f)),
        lambda f: f"41 frequencies in MHz: {' '.join(map(str, f))}",
        lambda f: " ".join(map(str, 1e6 * f)),
        lambda f: " ".join(f"Tb_{each:g}MHz" for each in f),
    ],
)
def test_frequencies_however_a_header_lists_them(folder, heading):
    np.savetxt(folder / "set.txt", SIGNALS, header=heading(FREQUENCIES + 10))
    np.testing.assert_allclose(read_training_set(folder / "set.txt").frequency, FREQUENCIES + 10)


def test_frequencies_in_attributes_and_metadata(folder):
    with h5py.File(folder / "attribute.h5", "w") as file:
        file.create_dataset("curves", data=SIGNALS).attrs["freq_GHz"] = FREQUENCIES / 1e3
    Table(SIGNALS, meta={"frequency": FREQUENCIES.tolist()}).write(folder / "meta.ecsv")
    for name in "attribute.h5", "meta.ecsv":
        np.testing.assert_allclose(read_training_set(folder / name).frequency, FREQUENCIES)


def test_any_index_of_pandas_is_passed_over(folder, spectra):
    columns = {"": [31, 5, 7, 90, 2, 11, 4, 6]} | dict(enumerate(SIGNALS.T))
    found = read_training_set(write_csv(folder / "set.csv", columns)).in_total_power(spectra)
    np.testing.assert_array_equal(found.curves, SIGNALS)


def test_a_table_with_no_columns_is_refused(folder):
    fits.BinTableHDU().writeto(folder / "empty.fits")
    with pytest.raises(InputError, match=r"empty\.fits: .*no columns"):
        read_training_set(folder / "empty.fits")
