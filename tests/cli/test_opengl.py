"""What happens on a machine that lacks some part of OpenGL."""
import pytest

OPTIONS = "--size 64 --scale 1asec --niter 0"


@pytest.mark.parametrize("broken_libraries, variables, reason", [
    (["libEGL.so.1"], {}, "no EGL library"),
    (["libOpenGL.so.0", "libGL.so.1"], {}, "no OpenGL library"),
    ([], {"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"}, "EGL has no driver"),
])
def test_only_raster_gl_is_refused(uvsplat, simulated, broken_libraries, variables, reason):
    for name in broken_libraries:
        (uvsplat.folder / name).touch()
    env = {"LD_LIBRARY_PATH": str(uvsplat.folder), **variables}
    data = simulated / "two.uvfits"
    error = uvsplat("image", data, *OPTIONS.split(), "--gridder", "raster-gl", code=4,
                    env=env).stderr
    assert reason in error and "choose another --gridder" in error
    uvsplat.image(data, OPTIONS + " --gridder cpu", env=env)
    assert "out-dirty.fits" in uvsplat.files()
