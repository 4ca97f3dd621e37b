import numpy as np
import pytest
from astropy.io import fits
from casacore.tables import default_ms, table

SMALL = "--array y27-d --channels 2 --times 2".split()
Q, U, V = 0.3, -0.2, 0.05
# In a Measurement Set's order, with casacore's codes and the first code of the FITS axis.
FEEDS = {"linear": ([1 + Q, U + 1j * V, U - 1j * V, 1 - Q], [9, 10, 11, 12], -5),
         "circular": ([1 + V, Q + 1j * U, Q - 1j * U, 1 - V], [5, 6, 7, 8], -1)}


def column(name, key="DATA"):
    with table(name, ack=False) as opened:
        return opened.getcol(key)


@pytest.mark.parametrize("feeds", FEEDS)
def test_correlations_follow_the_iau(uvsplat, feeds):
    expected, codes, first_code = FEEDS[feeds]
    (uvsplat.folder / "sky.txt").write_text(
        f"east north flux q u_mJy v index\n0asec 0asec 1 {Q} {1000 * U} {V}Jy -0.7\n")
    # A polarised sky gets linear feeds without asking.
    choice = ["--feeds", feeds] if feeds == "circular" else []
    for name in ("p.ms", "p.uvfits"):
        uvsplat("simulate", name, "--sky", "sky.txt", "--noise", "0", *SMALL, *choice)
    truth = np.outer((np.array([1.4, 1.6]) / 1.5) ** -0.7, expected)
    assert np.abs(column("p.ms") - truth).max() < 1e-6
    assert column("p.ms/POLARIZATION", "CORR_TYPE").tolist() == [codes]
    with fits.open("p.uvfits") as hdus:
        groups = hdus[0].data.data.reshape(-1, 2, 4, 3)
        assert hdus[0].header["CRVAL3"] == first_code
        assert np.abs(groups[..., 0] + 1j * groups[..., 1] - truth[:, [0, 3, 1, 2]]).max() < 1e-6


def test_a_set_has_the_tables_that_casacore_would_make(uvsplat):
    def described(path):
        with table(path, ack=False) as opened:
            return opened.info()["type"], opened.keywordnames(), {
                name: (opened.coldatatype(name), opened.isscalarcol(name),
                       repr(opened.getcolkeywords(name))) for name in opened.colnames()}

    uvsplat("simulate", "ours.ms", "--sky", "point", *SMALL)
    default_ms("standard.ms").close()
    kind, keywords, columns = described("ours.ms")
    true_kind, true_keywords, true_columns = described("standard.ms")
    assert (kind, sorted(keywords)) == (true_kind, sorted(true_keywords))
    assert columns.keys() - true_columns.keys() == {"DATA", "WEIGHT_SPECTRUM"}
    # Its frame is J2000, where casacore's default is ITRF.
    del true_columns["UVW"]
    assert {name: columns[name] for name in true_columns} == true_columns
    subtables = set(keywords) - {"MS_VERSION"}
    assert len(subtables) == 12
    for name in subtables:
        assert described(f"ours.ms/{name}") == described(f"standard.ms/{name}"), name


def test_cross_hands_add_their_own_noise_and_change_no_other(uvsplat):
    uvsplat("simulate", "two.ms", "--sky", "point", "--noise", "2", *SMALL)
    uvsplat("simulate", "four.ms", "--sky", "point", "--noise", "2", "--feeds", "linear", *SMALL)
    four = column("four.ms")
    assert np.array_equal(four[..., [0, 3]], column("two.ms"))
    covariance = np.cov(four.real.reshape(-1, 4).T)
    assert np.abs(covariance / 4 - np.eye(4)).max() < 0.15


def test_unknown_feeds_are_refused(uvsplat):
    assert "linear or circular" in uvsplat("simulate", "p.ms", "--feeds", "oval", code=2).stderr
    assert uvsplat.files() == []


def test_gain_errors_belong_to_antennas_and_have_the_size_asked_for(uvsplat):
    uvsplat("simulate", "g.ms", *"--sky point --array y27-d --noise 0 --channels 2 --times 100"
            " --dec 80deg --duration 20h --phase-errors 20deg --amplitude-errors 0.1".split())
    values = column("g.ms").reshape(100, 351, 4)
    assert np.array_equal(values, values[..., :1].repeat(4, axis=2))
    matrix = np.ones((100, 27, 27), complex)
    first, second = (column("g.ms", key)[:351] for key in ("ANTENNA1", "ANTENNA2"))
    matrix[:, first, second], matrix[:, second, first] = values[..., 0], values[..., 0].conj()
    closure = matrix[:, 0, 1, None] * matrix[:, 1, 2:] * matrix[:, 2:, 0]
    assert np.abs(np.angle(closure)).max() < 1e-5
    logarithm = np.log(values[..., 0])
    assert logarithm.real.std() == pytest.approx(0.1 * 2**0.5, rel=0.1)
    assert logarithm.imag.std() == pytest.approx(np.radians(20) * 2**0.5, rel=0.1)
    # Twelve minutes are well within the time of a drift.
    assert np.diff(logarithm.imag, axis=0).std() < 0.7 * logarithm.imag.std()
