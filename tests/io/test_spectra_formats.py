"""What a file of spectra states about itself, in each format that users save."""

import gzip
import zipfile

import h5py
import numpy as np
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table

from radio_files import as_text, assert_same_spectra, write_csv, write_text
from skysift.io.errors import InputError
from skysift.io.spectra import read_spectra

FREQUENCY = np.arange(50.0, 70)
KELVIN = 4000 * (FREQUENCY / 50) ** -2.5
BARE = {"freq": FREQUENCY, "T": KELVIN, "sigma": KELVIN / 1e6}
ODD = {"freq": FREQUENCY / 1e3, "T": KELVIN * 1e3, "sigma": KELVIN}
ODD_UNITS = ["GHz", "mK", "uK"]
ODD_ROWS = as_text(ODD).split("\n", 1)[1]
BAD = np.isin(np.arange(20), [5, 6, 17])


@pytest.fixture
def clean(tmp_path):
    return read_spectra(write_csv(tmp_path / "clean.csv", BARE))


@pytest.mark.parametrize("name", ["t.ecsv", "t.ecsv.gz", "t.fits", "t.fits.gz", "ecsv.txt"])
def test_units_and_masks_of_astropy_tables(tmp_path, clean, name):
    table = Table(ODD, units=ODD_UNITS)
    table["T"] = MaskedColumn(table["T"], mask=BAD)
    plain = tmp_path / name.removesuffix(".gz")
    table.write(plain, format="fits" if "fits" in name else "ascii.ecsv")
    if name.endswith(".gz"):
        (tmp_path / name).write_bytes(gzip.compress(plain.read_bytes()))
    found = read_spectra(tmp_path / name)
    np.testing.assert_array_equal(found.used, ~BAD)
    np.testing.assert_allclose(found.frequency, clean.frequency)
    np.testing.assert_allclose(found.temperature[~BAD], clean.temperature[~BAD])
    np.testing.assert_allclose(found.noise[~BAD], clean.noise[~BAD])


@pytest.mark.parametrize(
    "heading",
    [
        "freq,T,sigma\n#GHz,mK,uK\n",
        "freq,T,sigma\n# [GHz] [mK] [µK]\n",
        "# freq T sigma\n# GHz mK uK\n",
        "# Frequency (GHz), Temperature (mK), sigma (uK)\n",
        "# freq/GHz T/mK sigma/uK\n# from night three\n",
        "freq in GHz,T in mK,sigma in uK\n",
    ],
)
@pytest.mark.parametrize("separator", [",", " "])
def test_units_above_the_numbers(tmp_path, clean, heading, separator):
    path = write_text(tmp_path / "t.txt", heading + ODD_ROWS.replace(",", separator))
    assert_same_spectra(read_spectra(path), clean)


def test_units_in_attributes_and_in_arrays_of_their_own(tmp_path, clean):
    with h5py.File(tmp_path / "t.h5", "w") as file:
        for (name, values), unit in zip(ODD.items(), ODD_UNITS, strict=True):
            file.create_dataset(name, data=values).attrs["Units"] = unit
    assert_same_spectra(read_spectra(tmp_path / "t.h5"), clean)
    np.savez(tmp_path / "t.npz", **ODD, freq_unit="GHz", T_units="mK", sigma_unit="uK")
    assert_same_spectra(read_spectra(tmp_path / "t.npz"), clean)


def test_a_unit_that_is_only_mentioned_must_be_confirmed(tmp_path, clean):
    columns = BARE | {"T": KELVIN * 1e3, "sigma": KELVIN / 1e3}
    write_text(tmp_path / "t.csv", "# All temperatures are in mK.\n" + as_text(columns))
    np.savez(tmp_path / "t.npz", **columns, units="MHz, mK")
    for path in tmp_path / "t.csv", tmp_path / "t.npz":
        with pytest.raises(InputError, match=r"mentions mK.*K.*--unit temperature"):
            read_spectra(path)
        assert_same_spectra(read_spectra(path, units={"temperature": "mK"}), clean)
    write_text(tmp_path / "t.csv", "# 390 kHz channels, noise near 5 mK\n" + as_text(BARE))
    assert_same_spectra(read_spectra(tmp_path / "t.csv"), clean)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "gzip"])
def test_text_as_excel_saves_it_or_gzipped(tmp_path, clean, encoding):
    text = "Nuit n° 3, déjà étalonnée\nfreq [GHz],T [mK],sigma [µK]\n" + ODD_ROWS
    content = gzip.compress(text.encode()) if encoding == "gzip" else text.encode(encoding)
    (tmp_path / "t.txt").write_bytes(content)
    assert_same_spectra(read_spectra(tmp_path / "t.txt"), clean)


def test_a_format_that_is_not_read_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "book.csv", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    (tmp_path / "t.parquet").write_bytes(b"PAR1" + bytes(range(256)))
    (tmp_path / "cut.gz").write_bytes(gzip.compress(as_text(BARE).encode())[:-20])
    for name, cause in ("book.csv", "Excel"), ("t.parquet", "Parquet"), ("cut.gz", "damaged"):
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read_spectra(tmp_path / name)


def test_a_column_for_each_spectrum_is_named(tmp_path):
    path = write_csv(tmp_path / "t.csv", {"freq": FREQUENCY, "T_lst1": KELVIN, "T_lst2": KELVIN})
    with pytest.raises(InputError, match=r"a column for each spectrum.*'T_lst1'"):
        read_spectra(path)


@pytest.mark.parametrize(
    ("rival", "kind", "name"),
    [
        ("temp", "temperature", "T"),
        ("t", "temperature", "T"),
        ("T.1", "temperature", "T"),
        ("rms", "sigma", "sigma"),
        ("nu", "frequency", "freq"),
    ],
)
def test_two_columns_that_could_be_one_thing_are_both_named(tmp_path, clean, rival, kind, name):
    path = write_csv(tmp_path / "t.csv", {rival: np.arange(298.0, 318)} | BARE)
    with pytest.raises(InputError, match=f"'{rival}' and '{name}'.*--column {kind}"):
        read_spectra(path)
    assert_same_spectra(read_spectra(path, columns={kind: name}), clean)


@pytest.mark.parametrize("name", ["flag", "mask", "RFI", "rfi_flag", "qflag"])
@pytest.mark.parametrize("marks", [("1", "0"), ("True", "False"), ("1", ""), ("yes", "no")])
def test_flags_by_any_name_and_in_any_spelling(tmp_path, name, marks):
    found = read_spectra(write_csv(tmp_path / "t.csv", BARE | {name: np.where(BAD, *marks)}))
    np.testing.assert_array_equal(found.used, ~BAD)


def test_every_column_of_flags_counts(tmp_path):
    first, second, third = (np.arange(20) == place for place in np.flatnonzero(BAD))
    path = write_csv(tmp_path / "t.csv", BARE | {"flag": first, "rfi": second, "good": ~third})
    np.testing.assert_array_equal(read_spectra(path).used, ~BAD)


def test_a_column_whose_sense_is_unclear_is_refused(tmp_path):
    path = write_csv(tmp_path / "t.csv", BARE | {"mask": 1 * ~BAD})
    with pytest.raises(InputError, match=r"--column flag mask.*--column keep mask"):
        read_spectra(path)
    np.testing.assert_array_equal(read_spectra(path, columns={"keep": "mask"}).used, ~BAD)
    np.testing.assert_array_equal(read_spectra(path, columns={"flag": "mask"}).used, BAD)
    path = write_csv(tmp_path / "t.csv", BARE | {"rfi": np.linspace(0.01, 0.2, 20)})
    with pytest.raises(InputError, match="--column flag none"):
        read_spectra(path)
    assert read_spectra(path, columns={"flag": "none"}).used.all()


def test_a_given_unit_never_overrides_another_kind_of_unit(tmp_path):
    path = write_text(tmp_path / "t.csv", "freq,T [Jy/sr]\n50,1\n51,2\n")
    with pytest.raises(InputError, match="Jy/sr"):
        read_spectra(path, units={"temperature": "K"})


def test_a_unit_in_a_description_or_the_primary_header_is_noticed(tmp_path):
    table = Table(BARE, descriptions={"sigma": "noise in mK"})
    table.write(tmp_path / "t.ecsv")
    primary = fits.PrimaryHDU(header=fits.Header({"BUNIT": "mK"}))
    fits.HDUList([primary, fits.table_to_hdu(Table(BARE))]).writeto(tmp_path / "t.fits")
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file.update(BARE)
        file["sigma"].attrs["description"] = "noise in mK"
    for name in "t.ecsv", "t.fits", "t.h5":
        with pytest.raises(InputError, match="mentions mK"):
            read_spectra(tmp_path / name)
    np.savez(tmp_path / "t.npz", **BARE, units={"T": "mK"})
    with pytest.raises(InputError, match="'units' is a pickled object"):
        read_spectra(tmp_path / "t.npz")


def test_a_comment_under_the_header_is_not_a_row_of_units(tmp_path, clean):
    text = as_text(BARE).replace("\n", "\n# rms 20 mK\n", 1)
    assert_same_spectra(read_spectra(write_text(tmp_path / "t.csv", text)), clean)


def test_metadata_beside_arrays_is_neither_a_rival_nor_flags(tmp_path, clean):
    metadata = {"freq0": 75, "rfi_threshold": 3.5, "flagger": "sum", "horizon_mask": np.ones(360)}
    np.savez(tmp_path / "t.npz", **BARE, **metadata, settings={"night": 3})
    assert_same_spectra(read_spectra(tmp_path / "t.npz"), clean)


def test_counts_are_not_flags_and_is_good_keeps(tmp_path):
    with pytest.raises(InputError, match="'n_flagged' may mark"):
        read_spectra(write_csv(tmp_path / "t.csv", BARE | {"n_flagged": 3 * BAD}))
    for extra in {"is_good": ~BAD}, {"is_bad": BAD}:
        np.testing.assert_array_equal(
            read_spectra(write_csv(tmp_path / "t.csv", BARE | extra)).used, ~BAD
        )


@pytest.mark.parametrize("sense", ["flag", "keep"])
def test_settling_a_masks_sense_leaves_other_flags_in_force(tmp_path, sense):
    upper = FREQUENCY >= 60
    path = write_csv(tmp_path / "t.csv", BARE | {"flag": BAD, "mask": upper})
    found = read_spectra(path, columns={sense: "mask"})
    np.testing.assert_array_equal(found.used, ~BAD & (upper == (sense == "keep")))
