"""Beams that correct a finished image, serve facets, or come from an a-term configuration."""

from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

import test_telescopes
from facet_files import Field
from reference import pixels
from test_predict_beams import model_error
from test_telescopes import (EXACT, SCALE_ASEC, SOURCE, centre_axes, lofar, make_lofar, make_mwa,
                             mwa, over, rename, see, source_angles, vla)
from test_wide_field import FIELD, observe

empty, low = test_telescopes.empty, test_telescopes.low
IMAGE = f"--size 160 --scale {SCALE_ASEC}asec --weight natural"
PLACE = 80 + SOURCE[1], 80 - SOURCE[0]


def observe_through(low, kind):
    """Returns the options that this beam needs."""
    (make_mwa if kind == "mwa" else make_lofar)(low)
    beam = mwa() if kind == "mwa" else lofar()
    see(over(beam, beam, centre_axes()) if kind == "differential" else beam)
    # The tile's delays point it well away from this field.
    return {"differential": " --differential-beam", "mwa": " --beam-limit 0.001"}.get(kind, "")


def test_a_dishs_mean_beam_corrects_the_image_and_leaves_the_cleaning(uvsplat, empty):
    observe(empty, [(600, 600)], vla)
    rename("EVLA")
    uvsplat.image("data.ms", FIELD)
    plain = pixels("out-image.fits").copy()
    uvsplat.image("data.ms", f"{FIELD} --apply-primary-beam")
    assert np.array_equal(pixels("out-image.fits"), plain)
    assert pixels("out-image-pb.fits")[136, 56] == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("kind", ["whole", "differential", "mwa"])
def test_an_arrays_mean_beam_gives_the_true_flux(uvsplat, low, kind):
    options = observe_through(low, kind)
    uvsplat.image("data.ms", f"{IMAGE} --niter 0 --apply-primary-beam --beam-update 10{options}")
    assert pixels("out-image-pb.fits")[PLACE] == pytest.approx(1, abs=0.01)


def write_facets():
    """Two halves. The one with the source has its direction."""
    field = Field("data.ms", 160, SCALE_ASEC / 3600, 1)
    with open("facets.reg", "w") as file:
        for left, right in (-9, 80), (80, 169):
            corners = (left, -9), (right, -9), (right, 169), (left, 169)
            angles = np.ravel([field.degrees(*corner) for corner in corners])
            file.write(f"polygon({','.join(map(str, angles))})\n")
            if left < 0:
                file.write("point({},{})\n".format(*np.degrees(source_angles()) % (360, 360)))


@pytest.mark.parametrize("kind", ["whole", "differential", "mwa"])
def test_each_facet_has_the_stations_beams(uvsplat, low, kind):
    options = f"--facet-regions facets.reg --apply-facet-beam {EXACT}{observe_through(low, kind)}"
    write_facets()
    uvsplat(*f"predict data.ms --model sky.fits {options.split(' --beam-limit')[0]}".split())
    assert model_error() < 1e-4
    uvsplat.image("data.ms", f"{IMAGE} --niter 100 --gain 0.5 {options}")
    assert pixels("out-image-pb.fits")[PLACE] == pytest.approx(1, abs=0.003)
    assert pixels("out-model-fpb.fits").sum() == pytest.approx(1, abs=0.003)


WSCLEAN = f"wsclean -size 160 160 -scale {SCALE_ASEC}asec -weight natural -name out"


@pytest.mark.parametrize("options", [
    "-apply-primary-beam -use-differential-lofar-beam -facet-beam-update 10",
    "-use-idg -grid-with-beam -use-differential-lofar-beam -beam-aterm-update 10",
    "-use-idg -aterm-config beam.cfg -aterm-kernel-size 32"])
def test_wscleans_beams_have_its_file_names(uvsplat, low, options):
    observe_through(low, "differential")
    Path("beam.cfg").write_text("# For LOFAR\n\nATERMS = [ beam ]\nbeam.differential=True\r\n"
                                "beam.update_interval = 10  # seconds\n")
    uvsplat(*f"{WSCLEAN} -niter 100 -gain 0.5 -mgain 0.8 {options} data.ms".split())
    assert pixels("out-image-pb.fits")[PLACE] == pytest.approx(1, abs=0.02)
    assert pixels("out-model-pb.fits")[PLACE] == pytest.approx(
        pixels("out-model.fits")[PLACE] / pixels("out-beam-0.fits")[PLACE], rel=1e-5)
    assert fits.getdata("out-beam-0.fits")[0, 0, 80, 80] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("text, words", [
    ("beam.differential = true", "lists no effect"),
    ("aterms = [ dldm ]", "only beam, tec and diagonal"),
    ("aterms = [ beam ]\nbeam.differential = maybe", "line 2"),
    ("aterms = [ tec ]", "tec.images = [ FILE ]"), ("aterms [ beam ]", "KEY = VALUE")])
def test_a_configuration_that_cannot_be_obeyed_is_refused(uvsplat, low, text, words):
    Path("a.cfg").write_text(text)
    assert words in uvsplat("image", low, "--aterm-config", "a.cfg", code=3).stderr
