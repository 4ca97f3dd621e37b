import pytest

SETTINGS = ["size = 64 48", "scale = 2asec", "weight = briggs -1", "make-psf = true", "niter = 0"]


def chosen(report):
    image = report["image"]
    return image["width"], image["height"], round(image["scale_arcsec"], 9), report["weighting"]


@pytest.mark.parametrize("command", ["image", "info", "simulate", "devices"])
def test_every_command_has_help(uvsplat, command):
    assert command in uvsplat("--help").stdout
    assert f"uvsplat {command}" in uvsplat(command, "--help").stdout


def test_the_version_is_printed(uvsplat):
    assert uvsplat("--version").stdout.startswith("uvsplat 0.")


@pytest.mark.parametrize("before", [
    "--size 64", "--size=64", "--weight natural", "--weight briggs -1", "-j 1", "-j1",
    "--beam-shape 3asec 2asec -20deg", "--verify", "--"])
def test_the_input_can_follow_any_option(uvsplat, simulated, before):
    assert "Samples" in uvsplat("image", "--dry-run", *before.split(), simulated / "two.ms").stdout


def test_a_dry_run_prints_the_plan_and_writes_nothing(uvsplat, simulated):
    result = uvsplat("image", simulated / "two.ms", "--dry-run", "--quiet")
    for line in ("Kernel", "Grid", "W-planes", "Error", "Memory", "two-image.fits"):
        assert line in result.stdout
    assert (uvsplat.files(), result.stderr) == ([], "")


@pytest.mark.parametrize("text", [
    "\n".join(SETTINGS).encode(),
    "\r\n".join(SETTINGS).upper().encode("utf-8-sig"),
    "\r\n".join(SETTINGS).replace(" = ", "\t").encode(),
    b"# mine\n[image]\n\nsize = [64, 48]  # small\nscale = '2 asec'\nweight: \"briggs -1\"\n",
    b"--size 64 48\n--scale=2asec\n--weight briggs -1\n--make_psf\n"])
def test_config_files_may_be_untidy(uvsplat, simulated, text):
    (uvsplat.folder / "a.conf").write_bytes(text)
    report = uvsplat.image(simulated / "two.ms", "--config a.conf --dry-run")
    assert chosen(report) == (64, 48, 2, "briggs -1")


def test_the_command_line_wins_over_the_config_file(uvsplat, simulated):
    (uvsplat.folder / "a.conf").write_text("\n".join(SETTINGS))
    report = uvsplat.image(simulated / "two.ms", "--size 32 --config a.conf --weight natural")
    assert chosen(report) == (32, 32, 2, "natural")
    assert report["outputs"] == ["out-dirty.fits", "out-psf.fits", "out-dirty.png"]


@pytest.mark.parametrize("line, cause", [
    ("sise = 3", "--size"), ("scale = 2", "no unit"), ("niter = 6", "line 1"),
    ("verify = maybe", "true or false"), ("gain =", "needs a value"),
    ("gain = 0,1", "not a number")])
def test_config_errors_name_the_line(uvsplat, simulated, line, cause):
    (uvsplat.folder / "a.conf").write_text(f"niter = 5\n{line}\n")
    message = uvsplat("image", simulated / "two.ms", "--config", "a.conf", code=2).stderr
    assert "a.conf, line 2" in message and cause in message


@pytest.mark.parametrize("name", ["two.ms", "two.uvfits"])
def test_info_suggests_what_image_chooses(uvsplat, simulated, name):
    text = uvsplat("info", simulated / name).stdout
    for fact in ("27 antennas", "4 channels", "12 steps", "16848 kept"):
        assert fact in text
    suggested = uvsplat.image(simulated / name, text.split("Suggested")[1] + " --dry-run")
    assert chosen(suggested) == chosen(uvsplat.image(simulated / name, "--dry-run"))


def test_devices_lists_what_image_can_choose(uvsplat, simulated):
    text = uvsplat("devices").stdout
    assert "raster: yes" in text
    name = uvsplat.image(simulated / "two.ms", "--device 0 --dry-run")["device"]
    assert f"Device 0: {name}" in text
    by_name = uvsplat.image(simulated / "two.ms", f"--device {name.split()[0].upper()} --dry-run")
    assert by_name["device"] == name
