"""Maps, masks, beams and spectra as users bring them."""

from pathlib import Path

import healpy as hp
import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from noise_files import FWHM, NSIDE, SIGMA0, arrays, write
from radio_files import as_text
from skysift.cmb import gaussian_beam
from skysift.io.cmb_data import lcdm_spectrum, pixel_window
from skysift.io.errors import InputError
from skysift.io.multipoles import read_beam
from skysift.workflows.noise import MapInput, NoiseJob
from skysift.workflows.noise.inputs import read_maps
from skysift.workflows.noise.setup import prepare

T, HITS, MASK = arrays()
RMS = SIGMA0 / np.sqrt(HITS)
BEAM = gaussian_beam(FWHM, 60)
CLEAN = {"TEMPERATURE": (T, "uK"), "N_OBS": (HITS, "")}
MAP_OPTIONS = ("sigma0", "hits", "rms", "beam", "fwhm")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("map.fits", CLEAN)
    write("mask.fits", {"MASK": (MASK * 1.0, "")})


def job(path="map.fits", **changes):
    options = {"sigma0": f"{SIGMA0}uK", "fwhm": f"{FWHM}deg", "mask": "mask.fits", **changes}
    source = MapInput(path, **{key: options.pop(key) for key in MAP_OPTIONS if key in options})
    return NoiseJob(maps=[source], **options)


def assert_same(path="map.fits", **changes):
    observation = read_maps(job(path, **changes))[0].observation(40)
    np.testing.assert_array_equal(observation.used, MASK)
    np.testing.assert_allclose(observation.temperature, T * MASK, rtol=1e-6)
    np.testing.assert_allclose(observation.weights, MASK / RMS**2, rtol=1e-6)
    np.testing.assert_allclose(observation.beam, BEAM[:41] * pixel_window(NSIDE)[:41], rtol=1e-6)


def prepared(job):
    return prepare(job, read_maps(job), job.spectrum())


def assert_refused(message, path="map.fits", **changes):
    with pytest.raises(InputError, match=message):
        prepared(job(path, **changes))


@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck))
@given(
    nested=st.tuples(st.booleans(), st.booleans()),
    unit=st.sampled_from(
        [
            ("K", 1e6),
            ("K_CMB", 1e6),
            ("Kcmb", 1e6),
            ("mK", 1e3),
            ("mK,thermodynamic", 1e3),
            ("MK", 1e3),
            ("uK_CMB", 1),
            ("muK", 1),
        ]
    ),
    sigma0=st.sampled_from(["300uK", "0.3 mK", "3e-4K", "300µK"]),
    form=st.sampled_from(["D", "E", "1024E"]),
    names=st.sampled_from([("TEMPERATURE", "N_OBS"), ("i_stokes", "Hits"), ("T", "nobs")]),
    order=st.permutations(range(4)),
    name=st.sampled_from(["a.fits", "a.fits.gz"]),
    junk=st.sampled_from([np.nan, np.inf, hp.UNSEEN, 1e12]),
)
def test_layout_units_and_what_is_masked_change_nothing(
    nested, unit, sigma0, form, names, order, name, junk
):
    columns = [
        (names[0], (np.where(MASK, T / unit[1], junk), unit[0])),
        ("Q_POLARISATION", (T, "mK")),
        ("U_POLARISATION", (T, "mK")),
        (names[1], (np.where(MASK, HITS, junk), "counts")),
    ]
    write(name, dict(columns[index] for index in order), nested=nested[0], form=form)
    write("mask.fits", {"MASK": (MASK * 1.0, "")}, nested=nested[1])
    assert_same(name, sigma0=sigma0)


def test_healpy_files_are_read_as_it_writes_them():
    hp.write_map("h.fits", T, column_units="uK", dtype=np.float32)
    hp.write_map("r.fits", RMS / 1e3, column_units="mK", dtype=np.float64)
    hp.write_map("m.fits", MASK, dtype=bool)
    hp.write_cl("b.fits", BEAM, dtype=np.float64)
    assert_same("h.fits", sigma0=None, rms="r.fits", mask="m.fits", fwhm=None, beam="b.fits")


def test_ordering_and_unit_are_refused_if_missing_unless_given():
    write("a.fits", CLEAN, nested=True, ORDERING=None)
    assert_refused("a.fits: its header has no ORDERING", "a.fits")
    assert_same("a.fits", ordering="nested")
    for unit in ("", "unknown", "map units"):
        write("b.fits", {**CLEAN, "TEMPERATURE": (T / 1e3, unit)})
        assert_refused("b.fits: column TEMPERATURE.*--unit", "b.fits")
        assert_same("b.fits", unit="mK")
    assert_refused("is in uK, but --unit says mK", unit="mK")


@pytest.mark.parametrize("blank", [np.nan, -np.inf, hp.UNSEEN])
@pytest.mark.parametrize("form", ["D", "E"])
def test_blank_pixels_are_left_out_and_counted(blank, form):
    first_half = np.arange(T.size) < T.size / 2
    temperature, hits = (
        np.where(MASK | first_half, T / 1e6, blank),
        np.where(MASK | ~first_half, HITS, 0),
    )
    write("a.fits", {"TEMPERATURE": (temperature, "K"), "N_OBS": (hits, "")}, form=form)
    assert_same("a.fits", mask=None)
    half = (~MASK).sum() / 2
    assert read_maps(job("a.fits", mask=None))[0].left_out() == {
        "masked": 0,
        "blank": half,
        "without_noise": half,
    }


def test_noise_comes_as_hits_rms_or_variance():
    write("t.fits", {"I_STOKES": (T, "uK")})
    assert_refused("no hit counts", "t.fits")
    assert_refused("no rms or variance", "t.fits", sigma0=None)
    assert_same("t.fits", hits=write("h.fits", {"T": (HITS, "")}))
    for column, values, unit in [
        ("RMS", RMS, "uK"),
        ("T", RMS**2 / 1e6, "mK^2"),
        ("II_COV", RMS**2 / 1e12, "Kcmb2"),
    ]:
        noise = write("n.fits", {column: (np.where(MASK, values, -1), unit)})
        assert_same("t.fits", sigma0=None, rms=noise, mask=None)
    assert_same(
        write("p.fits", {"I_STOKES": (T, "uK"), "II_COV": (RMS**2, "(uK_CMB)^2")}), sigma0=None
    )


def test_a_partial_sky_is_masked_where_it_is_absent():
    sky, hits = (np.where(MASK, values, hp.UNSEEN) for values in (T, HITS))
    hp.write_map(
        "a.fits",
        [sky, hits],
        partial=True,
        column_names=["T", "HITS"],
        column_units=["uK", ""],
        dtype=[float, float],
    )
    assert_same("a.fits", mask=None)


@pytest.mark.parametrize("form", ["L", "B", "E"])
def test_masks_of_any_type(form):
    assert_same(
        mask=write("m.fits", {"T": (MASK.astype(bool if form == "L" else np.uint8), "")}, form=form)
    )


def test_wmap_keeps_its_mask_in_n_obs():
    assert_same(mask=write("m.fits", {"TEMPERATURE": (0 * T, "mK"), "N_OBS": (MASK * 1.0, "")}))


def test_empty_and_apodised_masks():
    assert_refused("m.fits: .* keeps no pixel", mask=write("m.fits", {"T": (0 * T, "")}))
    assert_refused(
        "m.fits: .*--mask-threshold", mask=write("m.fits", {"T": (0.2 + 0.7 * MASK, "")})
    )
    assert_same(mask="m.fits", mask_threshold=0.5)


def test_a_mask_at_another_nside_keeps_only_whole_pixels():
    fine = hp.ud_grade(MASK * 1.0, 2 * NSIDE, order_out="NESTED")
    fine[np.arange(fine.size) % 4 > 0] = 1
    assert_same(mask=write("m.fits", {"T": (hp.reorder(fine, n2r=True), "")}))
    coarse = np.arange(48) % 2.0
    loaded = read_maps(job(mask=write("m.fits", {"T": (coarse, "")})))[0]
    np.testing.assert_array_equal(loaded.mask, hp.ud_grade(coarse, NSIDE))


def test_other_pixels_or_frames_are_refused_naming_both():
    rms = write("r.fits", {"RMS": (np.ones(768), "uK")})
    assert_refused("r.fits: its nside is 8, but that of map.fits is 16", sigma0=None, rms=rms)
    write("a.fits", CLEAN, COORDSYS="GALACTIC")
    mask = write("m.fits", {"T": (MASK * 1.0, "")}, COORDSYS="C")
    assert_refused(
        "m.fits: its frame is equatorial, but that of a.fits is Galactic", "a.fits", mask=mask
    )


def test_files_that_are_not_maps_are_refused(tmp_path):
    fits.PrimaryHDU(np.zeros((10, 20))).writeto("image.fits")
    assert_refused("image.fits: this is an image, and a HEALPix table is wanted", "image.fits")
    (tmp_path / "cut.fits").write_bytes((tmp_path / "map.fits").read_bytes()[:20_000])
    (tmp_path / "page.fits").write_text("<html>Not found</html>")
    for name in ("cut.fits", "page.fits"):
        assert_refused(f"{name}: this is not a whole FITS file", name)
    assert_refused("absent.fits: No such file", "absent.fits")
    assert_refused(
        "no column is clearly the temperature",
        write("a.fits", {"A": (T, "uK"), "N_OBS": (HITS, "")}),
    )
    assert_same("a.fits", column="a")


def test_too_fine_a_map_is_refused_before_it_is_read():
    write("a.fits", {"PIXEL": (np.arange(12.0), ""), "T": (np.ones(12), "K")}, NSIDE=2**20)
    assert_refused("the limit is 4096", "a.fits")


@pytest.mark.parametrize("first", [0, 2])
@pytest.mark.parametrize("kind", ["cl", "dl"])
def test_spectra_are_indexed_by_their_l_column(first, kind):
    degree, cl = np.arange(first, 300), lcdm_spectrum()[:300]
    values = cl[first:] * (degree * (degree + 1) / (2 * np.pi) if kind == "dl" else 1)
    np.savetxt("s.txt", np.column_stack([degree, values, values / 100]), header="L TT EE")
    np.testing.assert_allclose(job(**{kind: "s.txt"}).spectrum()[2:], cl[2:])
    assert_refused(f"Pass it as --{kind}", **{"cl" if kind == "dl" else "dl": "s.txt"})


def test_beams_and_spectra_are_cut_if_long_and_refused_if_short():
    table = np.column_stack([np.arange(61), BEAM])
    np.savetxt("b.txt", table[::-1], delimiter=";", header="Beam of horn 3\nl;B_l", comments="")
    assert_same(fwhm=None, beam="b.txt")
    np.savetxt("b.txt", table[:25])
    assert_refused("b.txt: it ends at l = 24, short of lmax", fwhm=None, beam="b.txt")
    assert_refused("b.txt: it ends at l = 24, short of lmax = 40", cl="b.txt", lmax=40)
    np.savetxt("b.txt", np.delete(table, 7, axis=0))
    assert_refused("l = 6 is followed by 8", fwhm=None, beam="b.txt")


def test_a_map_averaged_down_is_refused():
    coarse = {"T": (hp.ud_grade(T, 4), "uK"), "N_OBS": (hp.ud_grade(HITS, 4, power=-2), "")}
    assert_refused("a.fits: .*full resolution", write("a.fits", coarse), mask=None)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sigma0": "300"}, "--sigma0 300: there is no unit"),
        ({"sigma0": "-3mK"}, "not a positive number"),
        ({"fwhm": "10parsec"}, "not a unit of angle"),
        ({"fwhm": None}, "one of --beam and --fwhm"),
        ({"rms": "map.fits"}, "one of --sigma0 and --rms"),
    ],
)
def test_bad_options_are_refused_by_name(changes, message):
    with pytest.raises(ValueError, match=message):
        read_maps(job(**changes))


def test_damage_anywhere_in_a_gzipped_map_is_refused():
    whole = Path(write("a.fits.gz", CLEAN)).read_bytes()
    for place in range(200, len(whole) - 20, len(whole) // 12):
        damaged = bytearray(whole)
        damaged[place] ^= 4
        Path("a.fits.gz").write_bytes(damaged)
        assert_refused("a.fits.gz: ", "a.fits.gz")


def test_a_malformed_card_that_does_not_matter_changes_nothing():
    whole = Path(write("a.fits", CLEAN, OBSERVER="abc defg")).read_bytes()
    Path("a.fits").write_bytes(whole.replace(b"'abc defg'", b"abc defg  "))
    assert_same("a.fits")


def test_tables_that_are_not_maps_or_are_empty_are_refused():
    fits.TableHDU.from_columns([fits.Column("CL", "E15.7", array=np.ones(50))]).writeto("a.fits")
    assert_refused("a.fits: its 50 values", mask="a.fits")
    fits.BinTableHDU.from_columns([fits.Column("BEAM", "D")]).writeto("b.fits")
    assert_refused("b.fits: its table has no rows", fwhm=None, beam="b.fits")


def test_unseen_pixels_that_were_rescaled_are_counted_as_blank():
    rescaled = np.where(np.arange(T.size) < 5, 1e3 * hp.UNSEEN, T)
    (loaded,) = read_maps(job(write("a.fits", CLEAN | {"TEMPERATURE": (rescaled, "uK")})))
    assert loaded.left_out()["blank"] == 5


@pytest.mark.parametrize("unit", ["mK_RJ", "MJy/sr", "MJY/SR"])
def test_a_given_unit_never_overrides_the_files(unit):
    write("a.fits", {**CLEAN, "TEMPERATURE": (T, unit)})
    assert_refused(f"a.fits: .*{unit}", "a.fits", unit="K")


@pytest.mark.parametrize("index", ["PIXEL", "HPX_ID"])
def test_healpix_cut_sky_files(index):
    pixels = np.random.default_rng(0).permutation(np.flatnonzero(MASK))
    columns = {index: (pixels, ""), "SIGNAL": (T[pixels], "unknown"), "N_OBS": (HITS[pixels], "")}
    columns["SERROR"] = RMS[pixels], "unknown"
    write("a.fits", columns, NSIDE=float(NSIDE), INDXSCHM="EXPLICIT")
    assert_same("a.fits", mask=None, sigma0=None, unit="uK")


def test_a_whole_sky_in_another_order_follows_its_index():
    pixels = np.random.default_rng(0).permutation(T.size)
    write("a.fits", {"IPIX": (pixels, "")} | {k: (v[pixels], u) for k, (v, u) in CLEAN.items()})
    assert_same("a.fits")


def test_an_inverse_variance_is_never_taken_for_an_rms():
    write("t.fits", {"T": (T, "")})
    assert_same("t.fits", unit="uK", sigma0=None, rms=write("n.fits", {"IVAR": (RMS**-2, "")}))
    assert_same(sigma0=None, rms=write("n.fits", {"W": (1e6 * RMS**-2, "mK^-2")}))


def test_a_frame_given_by_skycoord_or_only_by_two_companions_is_checked():
    mask = write("m.fits", {"T": (MASK * 1.0, "")}, SKYCOORD="Galactic")
    write("a.fits", CLEAN, COORDSYS="C")
    assert_refused("m.fits: its frame is Galactic, but that of a.fits is eq", "a.fits", mask=mask)
    assert_refused("m.fits: its frame is Galactic, but that of a.fits", hits="a.fits", mask=mask)


def test_two_columns_that_could_be_one_thing_are_both_named():
    write("a.fits", {"TEMPERATURE": (0 * T, "uK"), "SIGNAL": (T, "uK"), "N_OBS": (HITS, "")})
    assert_refused("'TEMPERATURE' and 'SIGNAL'.*--column", "a.fits")
    assert_same("a.fits", column="signal")
    mask = write("m.fits", {"TEMPERATURE": (MASK * 1.0, ""), "N_OBS": (1 + 0 * T, "")})
    assert_refused("'TEMPERATURE' and 'N_OBS'.*--mask-column", mask=mask)
    assert_same(mask=mask, mask_column="temperature")


def test_a_beam_in_the_second_table_of_the_maps_own_file():
    with fits.open(write("a.fits", CLEAN), mode="append") as file:
        columns = [fits.Column("INT_BEAM", "D", array=BEAM), fits.Column("POL_BEAM", "D")]
        file.append(fits.BinTableHDU.from_columns(columns))
    assert_same("a.fits", fwhm=None, beam="a.fits")
    assert_refused("map.fits: .*only a map", fwhm=None, beam="map.fits")


def test_a_spectrum_from_anafast():
    cl = lcdm_spectrum()[:300]
    column = fits.Column("TEMPERATURE", "E15.7", "^2", array=cl / 1e6)
    fits.TableHDU.from_columns([column]).writeto("s.fits")
    np.testing.assert_allclose(job(cl="s.fits", cl_unit="mK^2").spectrum(), cl, rtol=1e-6)


@pytest.mark.parametrize("heading", [",ell,power\n", "Unnamed: 0,l,x\n", ",0,1\n", ""])
@pytest.mark.parametrize("first", [0, 2])
def test_the_index_that_pandas_writes_is_not_a_spectrum(heading, first):
    cl = lcdm_spectrum()[:300]
    rows = [f"{row},{row + first},{value!r}\n" for row, value in enumerate(cl[first:].tolist())]
    Path("s.csv").write_text(heading + "".join(rows))
    np.testing.assert_allclose(job(cl="s.csv").spectrum(), cl)


@pytest.mark.parametrize(
    ("heading", "option", "cause"),
    [
        ("l EE BB", "cl", "'EE' and 'BB'"),
        ("l D_l err", "cl", "Pass it as --dl"),
        ("l bl^2 err", "beam", "squared"),
        ("l B(l)^2 err", "beam", "squared"),
        ("l bl_squared err", "beam", "squared"),
        ("The spectrum, in K^2\nl C(l) err", "cl", "mentions K"),
    ],
)
def test_a_table_by_multipole_is_taken_at_its_word(heading, option, cause):
    np.savetxt("s.txt", np.column_stack([np.arange(61), BEAM, BEAM]), header=heading)
    assert_refused(cause, **{option: "s.txt"} | ({"fwhm": None} if option == "beam" else {}))


def test_a_measured_spectrum_may_go_negative_beyond_lmax_only():
    degree = np.arange(300)
    measured = np.where((degree > 55) & (degree % 3 == 0), -1, lcdm_spectrum()[:300])
    np.savetxt("s.txt", np.column_stack([degree, measured]))
    assert prepared(job(cl="s.txt"))[0][0].lmax < 48
    measured[20] = -1
    np.savetxt("s.txt", np.column_stack([degree, measured]))
    assert_refused("s.txt: .*l = 20", cl="s.txt")


@pytest.mark.parametrize("centres", [[2, 3, 4, 6, 9, 14], [47.7, 76.5, 105.9, 135.3]])
def test_a_binned_spectrum_is_refused_by_name(centres):
    np.savetxt("s.txt", np.column_stack([centres, np.full(len(centres), 1000.5)]))
    assert_refused("s.txt: .*binned", dl="s.txt")


def test_one_unit_for_all_columns_as_healpy_writes_it():
    def written(name, values):
        options = {"column_units": "uK", "dtype": [float, float], "overwrite": True}
        hp.write_map("a.fits", [T, values], column_names=["T", name], **options)
        return "a.fits"

    assert_same(written("HITS", HITS))
    assert_refused("VARIANCE.* in uK", written("VARIANCE", RMS**2), sigma0=None)
    assert_refused("IVAR.* in uK", written("IVAR", RMS**-2), sigma0=None)


def test_a_unit_in_bunit_and_a_column_of_spectral_index():
    write("a.fits", {"T": (T / 1e3, ""), "N_OBS": (HITS, ""), "INDEX": (-RMS, "")}, BUNIT="mK")
    assert_same("a.fits")
    assert_refused("in mK, but --unit says uK", "a.fits", unit="uK")


@pytest.mark.parametrize("name", ["ells", "degree"])
def test_l_is_found_under_any_name(name):
    table = Table({"B(l)": BEAM[2:], name: np.arange(2, 61)})
    table.write("b.fits")
    Path("b.csv").write_text(as_text({"": range(59), **table.columns}))
    for path in "b.fits", "b.csv":
        np.testing.assert_allclose(read_beam(Path(path))[2:], BEAM[2:])
    table[::5].write("binned.fits")
    assert_refused("binned.fits: .*binned", fwhm=None, beam="binned.fits")
