"""Untidy and mis-encoded text files, hostile names, and the limits."""

import csv
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from casacore import tables

SMALL = "--size 24 --scale 5asec --gridder cpu"


def test_region_files_may_be_untidy(uvsplat, simulated):
    y, x = np.mgrid[1:25, 1:25]
    expected = (np.hypot(x - 8, y - 9) < 2.5) | (abs(x - 18) < 2) & (abs(y - 5) < 1.5)
    for text in ("\ufeffMask for the image\r\n\r\nIMAGE\r\nCircle\t8\t9\t2.5\r\nBOX 18 5 3.9 3",
                 "My sources;;;\nshape;x;y;size\ncircle;8;9;2.5;\nbox(18; 5; 3.9; 3) # a; 2 b, c",
                 "Regions\nImage regions for M87\nMask for 3C 273, 2024\n"
                 "circle\t8,\t9,\t2.5\nbox\t18,5,3.9,3",
                 "shape,x,y,size\n,,,\ncircle,8,9,2.5,\nbox,18,5,3.9,3\n"):
        Path("m.reg").write_text(text, encoding="utf-8")
        uvsplat.image(simulated / "two.ms", f"{SMALL} --fits-mask m.reg --niter 5000 --mgain 1"
                      " --gain 0.5 --threshold 0")
        assert np.array_equal(fits.getdata("out-model.fits")[0, 0] != 0, expected), text


@pytest.mark.parametrize("text, cause", [
    ("image\nellipse(8,5;9,5;3;2;30)", "line 2: beside semicolons"), ("", "no region"),
    ("box\t20,5\t20\t4\t4", "line 1: beside semicolons or tabs"),
    ("circle,(1.5),18,4", "line 1: a number stands alone in brackets"),
    ("image; circel 8 9 2", "line 1"), ("Sources in J2000\ncircle(8,9,2)", "line 1"),
    ("frame fk5\ncircle(8,9,2)", "line 1"), ("fk 5\ncircle(8,9,2)", "line 1"),
    ("circle(8,9,2)\nand the jet\nbox(9,9,2,2)", "line 2")])
def test_doubtful_regions_name_the_line(uvsplat, simulated, text, cause):
    Path("m.reg").write_text(text)
    assert cause in uvsplat("image", simulated / "two.ms", "--fits-mask", "m.reg", code=3).stderr


@pytest.mark.parametrize("text", [
    "sep=;\nDeep field;\n;\nOption;Value\nsize;64;48\nweight;NATURAL\n",
    "name,value\nsize,\"64,48\",\nweight,natural,\n",
    "Settings for 3C286\n------------------\n\nsize = 64 48\nweight = natural\n"])
def test_config_files_may_have_a_title_and_a_header_row(uvsplat, simulated, text):
    Path("a.conf").write_text(text)
    report = uvsplat.image(simulated / "two.ms", "--config a.conf --gridder cpu --dry-run")
    assert (report["image"]["height"], report["weighting"]) == (48, "natural")


@pytest.mark.parametrize("text", [
    "Weighting natural\nSize 64", "Weighting = natural\n--size 64", "Wieght natural\nsize = 64",
    "weighting natural\nsize = 64"])
def test_a_mistyped_option_is_no_title(uvsplat, simulated, text):
    Path("a.conf").write_text(text)
    message = uvsplat("image", simulated / "two.ms", "--config", "a.conf", code=2).stderr
    assert "line 1: unknown option" in message


# The option, a line above, and a line with a negative number.
FORMATS = [
    ("image {}/two.ms --config", "size = 24", "weight = briggs -1"),
    ("image {}/two.ms --fits-mask", "image", "-point(8,-9)"),
    ("image {}/two.ms --exclusions", "uvsplat exclusions 1", "uv 0,0 -1,0 0,1"),
    ("image {}/two.ms --clean-steps", "uvsplat clean-steps 1", "niter 5 gain 1e-1"),
    ("simulate new.ms --sky", "A title", "-1asec -2asec 1\n0 0 1"),
    ("simulate new.ms --array", "A title", "-1 -2\n3 4\n5 6")]


@pytest.mark.parametrize("command, above, line", FORMATS)
def test_text_that_is_not_plain_utf8_names_the_line_and_the_cure(
        uvsplat, simulated, command, above, line):
    for content, cause in [
            (f"{above}\n{line}".encode("utf-16"), "line 1: the byte 0xFF is not UTF-8 text; save"),
            (f"{above}\n{line}".encode("utf-16-le"), "line 1: the byte 0x00 is not UTF-8"),
            (f"{above}\n# 20\xb0\n{line}".encode("cp1252"), "line 2: the byte 0xB0 is not UTF-8"),
            (f"{above}\n{line.replace('-', chr(0x2212))}".encode(), "line 2: \u2212 is a typo"),
            (f"{above}\n\xa0{line}".encode(), "line 2: there is a no-break")]:
        Path("a.txt").write_bytes(content)
        words = [word.format(simulated) for word in command.split()]
        assert f"a.txt, {cause}" in uvsplat(*words, "a.txt", code=3).stderr
    assert uvsplat.files() == ["a.txt"]


def test_edited_headers_of_other_programs_name_the_cause(uvsplat):
    Path("v.dada").write_bytes("HDR_SIZE 4096\nNBIT 8\nNPOL\xa02\n".encode().ljust(8192, b"\0"))
    assert "no-break space" in uvsplat("correlate", "v.dada", code=3).stderr
    Path("k.hdr").write_text("# Dimensions\n1\n", encoding="utf-16")
    Path("k.cfl").write_bytes(bytes(8))
    words = "mri k.cfl --trajectory k.cfl --output i.npy".split()
    assert "k.hdr, line 1: the byte 0xFF is not UTF-8" in uvsplat(*words, code=3).stderr


@pytest.mark.parametrize("name", [b"caf\xe9 #1, it's", "a\u2013b\xa0\u201cc\u201d".encode()])
def test_stored_files_may_quote_any_file_name(uvsplat, simulated, name):
    Path(os.fsdecode(name)).write_text("image; point(8, 9)")
    Path("steps.txt").write_bytes(b'uvsplat clean-steps 1\nniter 1 fits-mask "%s"\n' % name)
    uvsplat("image", simulated / "two.ms", *SMALL.split(), *"--clean-steps steps.txt --name out"
            " --quiet".split())
    assert np.argwhere(fits.getdata("out-model.fits")[0, 0]).tolist() == [[8, 7]]

    Path("array.txt").write_text("0 0\n30 5\n")
    uvsplat("simulate", "v.vdif", "--array", "array.txt", "--duration", "2ms")
    config = Path("v.cfg").read_bytes()
    for kind in (b"antennas", b"gains"):
        os.rename(b"v-%s.txt" % kind, name + kind)
        config = config.replace(b"v-%s.txt" % kind, name + kind)
    Path("v.cfg").write_bytes(config)
    uvsplat("correlate", "v.vdif", "--config", "v.cfg", "--dry-run")


@pytest.mark.parametrize("value, name", [
    ("it's#1 # mine", "it's#1"), ('"a # b, " ;', "a # b, "), ("'say \"a\"'", 'say "a"'),
    (r"$'\x5ba\x27]'", "[a']"), ('"a\u2013b"', "a\u2013b"), ("_$_", "_$_")])
def test_config_values_keep_what_is_in_quotes(uvsplat, simulated, value, name):
    Path("a.conf").write_text(f"name = {value}\n", encoding="utf-8")
    plan = uvsplat("image", simulated / "two.ms", *SMALL.split(), "--config", "a.conf", "--dry-run")
    assert f" {name}-image.fits" in plan.stdout


@pytest.mark.parametrize("name", ["[a,b]", "++", "-x"])
def test_any_name_can_be_an_input(uvsplat, simulated, name):
    os.symlink(simulated / "two.uvfits", name)
    assert f"Data         {name}\n" in uvsplat("info", simulated / "two.uvfits", "--", name).stdout


HOSTILE = "=1+1'\",<script>&$(touch x)`id`%s{}\\\x1b]0;t\x07\r\nEND \x9b2J\xe9"


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names = set()
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.names.add(tag)


def test_hostile_names_stay_text(uvsplat, simulated):
    shutil.copytree(simulated / "two.ms", "named.ms")
    for table, column in dict(FIELD="NAME", ANTENNA="NAME", OBSERVATION="TELESCOPE_NAME").items():
        with tables.table(f"named.ms/{table}", readonly=False, ack=False) as opened:
            opened.putcol(column, [HOSTILE] * len(opened))
    path = HOSTILE + os.fsdecode(b"\x9b\xff.ms")
    os.symlink("named.ms", path)
    shown = re.sub(b"[^ -~]", b"?", HOSTILE.encode()).decode()

    def terminal(*words, code=0):
        result = subprocess.run([uvsplat.path, *words], capture_output=True)
        text = (result.stdout + result.stderr).decode()
        assert result.returncode == code, text
        assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f]", text), text
        return text

    assert terminal("info", path).count(shown) == 2
    assert r"\033]0;t\007" in terminal("image", path + "-absent", code=3)
    assert shown in terminal("image", path, "--field", "9", code=3)
    words = ["image", path, *SMALL.split(), "--name", path, "--report", "r.json"]
    assert "\xe9" in terminal(*words)

    os.rename(path + "-image.fits", "image.fits")
    with fits.open("image.fits") as file:
        file.verify("exception")
        assert (file[0].header["OBJECT"], file[0].header["TELESCOP"]) == (shown, shown)
    report = json.loads(Path("r.json").read_text(encoding="utf-8"))
    assert report["inputs"][0].startswith(HOSTILE)
    echoed = subprocess.run(["bash", "-c", "uvsplat() { printf '%s\\0' \"$@\"; }; "
                             + report["command"]], capture_output=True, check=True).stdout
    assert echoed.split(b"\0")[:-1] == list(map(os.fsencode, words))

    terminal("compare", path, *SMALL.split(), *"--sweep none --repeats 1 --csv c.csv --html c.html"
             " --report c.json".split())
    with open("c.csv", newline="") as file:
        (row,) = csv.DictReader(file)
    assert row["workload"].startswith("'" + shown) and row["gridder"] == "cpu"
    assert "script" not in Tags(Path("c.html").read_text(encoding="ascii")).names
    assert json.loads(Path("c.json").read_text())["results"][0]["workload"].startswith(shown)


@pytest.mark.parametrize("options, cause", [
    ("--size 65537", "65536"), ("--nterms 6", "1 to 5"), ("--niter 3e9", "2147483647"),
    ("--memory 1e308GB", "too large"), ("--config /dev/zero", "256 MiB")])
def test_options_beyond_a_limit_are_refused_with_it(uvsplat, options, cause):
    code = 3 if "config" in options else 2
    assert cause in uvsplat("image", "absent.ms", *options.split(), code=code).stderr


def with_header(source, edit):
    whole = source.read_bytes()
    end = re.search(b"END {77}", whole).start()
    header = edit(whole[:end]) + b"END".ljust(80)
    Path("edited.uvfits").write_bytes(header + b" " * (-len(header) % 2880)
                                      + whole[end // 2880 * 2880 + 2880:])
    return "edited.uvfits"


def test_a_header_may_have_a_hundred_thousand_cards(uvsplat, simulated):
    history = b"HISTORY".ljust(80) * 100000
    path = with_header(simulated / "two.uvfits", lambda cards: cards + history)
    assert "16848 kept" in uvsplat("info", path).stdout


def test_too_many_channels_are_refused_with_the_numbers(uvsplat, simulated):
    def edit(cards):
        cards = re.sub(b"(GCOUNT  = ).{20}", rb"\g<1>%20d" % 0, cards)
        return re.sub(b"(NAXIS4  = ).{20}", rb"\g<1>%20d" % 5000000, cards)

    message = uvsplat("info", with_header(simulated / "two.uvfits", edit), code=3).stderr
    assert "5000000 channels" in message and "4194304" in message
