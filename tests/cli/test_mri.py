import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

needs_bart = pytest.mark.skipif(not shutil.which("bart"), reason="bart is not installed")

NPY = "k.npy --trajectory t.npy"
CFL = "k.cfl --trajectory t.cfl"

# The height, width and centre of each Gaussian, in a field from -1/2 to 1/2.
BLOBS = [(1, 0.07, (0.15, -0.1, 0.05)), (0.5j, 0.06, (-0.2, 0.15, -0.15))]


def blob_values(cycles):
    axes = cycles.shape[-1]
    return sum(height * (2 * np.pi * width**2) ** (axes / 2)
               * np.exp(-2 * (np.pi * width) ** 2 * (cycles**2).sum(-1)
                        - 2j * np.pi * cycles @ centre[:axes]) for height, width, centre in BLOBS)


def cartesian(shape):
    return np.stack(np.meshgrid(*(np.arange(n) - n // 2.0 for n in shape), indexing="ij"), -1)


def blob_image(shape):
    places = cartesian(shape) / shape
    return sum(height * np.exp(-((places - centre[:len(shape)]) ** 2).sum(-1) / (2 * width**2))
               for height, width, centre in BLOBS)


def radial(side=32, spokes=51):
    """Each spoke passes through the centre."""
    angles = np.pi * np.arange(spokes) / spokes
    along = np.arange(-side, side) / 2
    return along[:, None] * np.stack([np.cos(angles), np.sin(angles)], -1)[:, None]


def spiral(side=32, arms=4):
    along = np.linspace(0, 1, 500)
    turns = along * side / arms * 0.7 + np.arange(arms)[:, None] / arms
    places = side / 2 * along * np.exp(2j * np.pi * turns)
    return np.stack([places.real, places.imag], -1)


def koosh_ball(side=16, spokes=400):
    z = (np.arange(spokes) + 0.5) / spokes
    around = np.sqrt(1 - z**2) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * np.arange(spokes))
    along = np.arange(-side, side) / 2
    return along[:, None] * np.stack([around.real, around.imag, z], -1)[:, None]


def read_cfl(name):
    shape = [int(side) for side in Path(f"{name}.hdr").read_text().splitlines()[1].split()]
    return np.fromfile(f"{name}.cfl", np.complex64).reshape(shape, order="F").squeeze()


def write_cfl(name, array):
    Path(f"{name}.hdr").write_text("# Dimensions\n" + " ".join(map(str, array.shape)) + "\n")
    Path(f"{name}.cfl").write_bytes(array.astype(np.complex64).tobytes(order="F"))


def bart(*commands):
    for command in commands:
        subprocess.run(["bart", *command.split()], check=True, capture_output=True,
                       env={**os.environ, "OMP_NUM_THREADS": "1"})


def error(image, truth):
    assert image.shape == truth.shape
    return np.linalg.norm(image - truth) / np.linalg.norm(truth)


def reconstruct(uvsplat, values, trajectory, options=""):
    np.save("k.npy", values)
    np.save("t.npy", trajectory)
    uvsplat(*f"mri k.npy --trajectory t.npy --output out.npy --gridder cpu {options}".split())
    return np.load("out.npy")


@needs_bart
@pytest.mark.parametrize("depth, side, spokes, noise", [
    ("", 64, 101, 0), ("", 64, 41, 0), ("", 64, 101, 1e-3), ("-3", 16, 500, 0)])
def test_the_phantom_is_no_worse_than_barts(uvsplat, depth, side, spokes, noise):
    bart(f"traj -r {depth} -x {2 * side} -y {spokes} wide", "scale 0.5 wide t",
         f"phantom {depth} -k -t t exact", f"noise -s 1 -n {2 * noise**2} exact k",
         f"phantom {depth} -x {side} truth", "nufft -i t k theirs")
    uvsplat(*"mri k --trajectory t.cfl --output ours.cfl --gridder cpu".split())
    truth, theirs, ours = map(read_cfl, ("truth", "theirs", "ours"))
    # BART's transform is unitary, so its image is smaller by the root of the number of pixels.
    theirs *= np.sqrt(truth.size)
    assert error(ours, truth) <= error(theirs, truth)
    assert abs(ours.mean() / truth.mean() - 1) < 0.05


@needs_bart
def test_coils_of_an_oblong_image_lie_as_barts_do(uvsplat):
    cycles = np.pad(radial() * [1, 0.75], [(0, 0), (0, 0), (0, 1)])
    values = blob_values(cycles[..., :2])
    write_cfl("t", cycles.T)
    write_cfl("k", np.stack([values, -2j * values]).T[None])
    bart("nufft -i t k theirs", "rss 8 theirs combined")
    uvsplat(*"mri k.hdr --trajectory t --output apart --keep-coils --gridder cpu".split())
    uvsplat(*"mri k.cfl --trajectory t --output ours.cfl --gridder cpu".split())
    bart("copy apart copied")
    assert error(read_cfl("copied"), read_cfl("theirs") * np.sqrt(32 * 24)) < 0.02
    assert error(read_cfl("ours"), read_cfl("combined") * np.sqrt(32 * 24)) < 0.02


@pytest.mark.parametrize("options, limits", [
    ("", (1e-4, 1e-4, 0.007)),
    ("--density none", (2e-4, 2e-4, 0.009)),
    ("--method gridding", (0.003, 0.003, 0.015)),
    ("--method gridding --density voronoi", (0.02, 0.04, 0.03)),
    ("--method burs", (0.01, 0.045, 0.03)),
])
def test_each_method_finds_gaussians_at_their_true_scale(uvsplat, options, limits):
    for cycles, side, limit in zip((radial(), spiral(), koosh_ball()), (32, 32, 16), limits):
        image = reconstruct(uvsplat, blob_values(cycles), cycles, f"--size {side} {options}")
        assert error(image, blob_image((side,) * cycles.shape[-1])) < limit


@pytest.mark.parametrize("shape", [(9, 12), (6, 5, 8)])
@pytest.mark.parametrize("options", [
    "", "--method burs", *(f"--method gridding --density {name}"
                           for name in ("pipe", "voronoi", "none"))])
def test_cartesian_samples_give_the_inverse_fft(uvsplat, shape, options):
    truth = np.random.default_rng(1).normal(size=(*shape, 2)) @ [1, 1j]
    values = np.fft.fftshift(np.fft.fftn(np.fft.ifftshift(truth))) / truth.size
    size = " ".join(map(str, shape))
    # Every point comes twice, and so shares its weight.
    image = reconstruct(uvsplat, [values] * 2, [cartesian(shape)] * 2, f"--size {size} {options}")
    assert error(image, truth) < 3e-4


def test_voronoi_weights_of_spokes_are_their_trapezia(uvsplat):
    cycles = radial(16, 20)
    radius = np.linalg.norm(cycles, axis=-1)
    areas = np.maximum(radius, 1 / 8) * np.tan(np.pi / 40)
    values = np.random.default_rng(2).normal(size=radius.shape) * (radius < 7.25)
    waves = np.exp(2j * np.pi * cartesian((16, 16)) @ cycles.reshape(-1, 2).T / 16)
    image = reconstruct(uvsplat, values, cycles, "--method gridding --density voronoi")
    assert error(image, waves @ (areas * values).ravel()) < 3e-4


def test_burs_takes_a_row_of_each_blocks_pseudo_inverse(uvsplat):
    random = np.random.default_rng(3)
    cycles = np.clip(random.normal(scale=2, size=(200, 2)), -4, 4)
    values = random.normal(size=200)
    block = cartesian((5, 5)).reshape(-1, 2)
    block = block[np.linalg.norm(block, axis=1) <= 2]
    grid = np.zeros(64)
    for index, point in enumerate(cartesian((8, 8)).reshape(-1, 2)):
        near = np.linalg.norm(cycles - point, axis=1) <= 1.5
        if near.any():
            sincs = np.sinc(cycles[near, None] - point - block).prod(-1)
            inverse = np.linalg.pinv(sincs, 0.1 * max(1, 1 / np.linalg.norm(sincs, 2)))
            grid[index] = inverse[len(block) // 2] @ values[near]
    image = reconstruct(uvsplat, values, cycles,
                        "--method burs --sample-radius 1.5 --grid-radius 2 --svd-cutoff 0.1")
    truth = np.fft.fftshift(np.fft.ifft2(np.fft.ifftshift(grid.reshape(8, 8)))) * 64
    assert error(image, truth) < 3e-4


def test_cg_reaches_the_least_squares_image(uvsplat):
    random = np.random.default_rng(4)
    grid = cartesian((8, 8)).reshape(-1, 2)
    # Each place has three values that disagree, and the fit is on pixels of 1/12 of the field.
    cycles = np.tile(grid + random.uniform(0, 0.5, grid.shape), (3, 1))
    values = random.normal(size=len(cycles))
    fine = cartesian((12, 12)).reshape(-1, 2) / 12
    fit = np.linalg.lstsq(np.exp(-2j * np.pi * cycles @ fine.T), values, rcond=1e-9)[0]
    truth = np.exp(2j * np.pi * grid @ grid.T / 8) @ np.exp(-2j * np.pi * grid @ fine.T) @ fit
    image = reconstruct(uvsplat, values, cycles, "--density none --least-gain 0")
    assert error(image.ravel(), truth) < 1e-3


def test_every_form_of_npy_and_unit_gives_one_image(uvsplat):
    cycles = radial()
    values = np.stack([blob_values(cycles), 2j * blob_values(cycles)])
    expected = reconstruct(uvsplat, values, cycles, "--keep-coils")
    assert error(expected, np.multiply.outer([1, 2j], blob_image((32, 32)))) < 0.01
    for version, kinds, order, unit, factor in [(1, ">c8 >f4", "F", "pixel-radians", np.pi / 16),
                                                (2, ">c16 <f4", "C", "pixel-cycles", 1 / 32),
                                                (3, "<c8 >f8", "F", "field-cycles", 1)]:
        for name, array, kind in zip("kt", (values, cycles * factor), kinds.split()):
            with open(f"{name}.npy", "wb") as file:
                np.lib.format.write_array(file, array.astype(kind, order), (version, 0))
        uvsplat(*f"mri {NPY} --output out.npy --size 32 --unit {unit} --gridder cpu".split())
        assert error(np.load("out.npy"), np.sqrt((abs(expected) ** 2).sum(0))) < 1e-3


def test_the_rasterizer_takes_the_kernel_options(uvsplat):
    cycles = spiral()
    expected = reconstruct(uvsplat, blob_values(cycles), cycles, "--method gridding")
    summary = uvsplat(*f"mri {NPY} --output out.npy --method gridding --gridder raster -j 1"
                      " --kernel kaiser-bessel --padding 4 --epsilon 1e-3 --quiet".split()).stdout
    assert all(part in summary for part in ("raster", "kaiser-bessel", "128 x 128"))
    assert error(np.load("out.npy"), expected) < 2e-3


def test_a_png_tiles_the_slices(uvsplat):
    cycles = cartesian((10, 8, 4))
    image = abs(reconstruct(uvsplat, blob_values(cycles), cycles))
    uvsplat(*"mri k.npy --trajectory t.npy --output out.png --gridder cpu".split())
    tiles = np.block([[image[..., 0], image[..., 1]], [image[..., 2], image[..., 3]]])
    assert abs(np.array(Image.open("out.png").convert("L")) - 255 * tiles / image.max()).max() < 0.6


def test_samples_that_are_too_fine_are_left_out_and_a_likely_unit_is_named(uvsplat):
    cycles = radial()
    assert error(reconstruct(uvsplat, blob_values(cycles), cycles, "--size 24 21"),
                 blob_image((24, 21))) < 0.01
    command = f"mri {NPY} --output out.npy --size 24 --gridder cpu".split()
    assert "samples are too fine" in uvsplat(*command).stderr
    np.save("t.npy", cycles * np.pi / 16)
    assert "give --unit" in uvsplat(*command).stderr


def cut(name, length):
    Path(name).write_bytes(Path(name).read_bytes()[:length])


def spoil(name, value):
    array = np.load(name)
    array.flat[7] = value
    np.save(name, array)


@pytest.mark.parametrize("damage, words, code, cause", [
    (lambda: np.save("k.npy", np.ones((32, 5))), NPY, 3, "(32, 5), which does not match"),
    (lambda: write_cfl("k", np.ones((1, 32, 10))), CFL, 3, "1 x 32 x 10, which does not match"),
    (lambda: write_cfl("k", np.ones((1, 32, 5, 1, 1, 2))), CFL, 3, "bart slice 5"),
    (lambda: np.save("t.npy", np.ones((2, 160))), NPY, 3, "must be (..., 2) or (..., 3)"),
    (lambda: np.save("t.npy", np.ones((5, 32, 2), "<i4")), NPY, 3, "type '<i4'"),
    (lambda: np.save("t.npy", np.ones((0, 2))), NPY, 3, "empty"),
    (lambda: np.save("t.npy", np.zeros((5, 32, 2))), NPY, 3, "along one axis"),
    (lambda: np.save("t.npy", np.ones((5, 32, 2))), f"{NPY} --density voronoi", 3, "distinct"),
    (lambda: spoil("t.npy", np.nan), NPY, 3, "coordinate 1 of sample 3 is not finite"),
    (lambda: spoil("t.npy", 1e30), NPY, 3, "check its unit"),
    (lambda: spoil("k.npy", np.inf), NPY, 3, "sample 7 of coil 0"),
    (lambda: spoil("k.npy", 3e38), NPY, 3, "too large"),
    (lambda: cut("k.npy", 9), NPY, 3, "cut short"),
    (lambda: cut("k.npy", 50), NPY, 3, "cut short"),
    (lambda: cut("k.npy", -1), NPY, 3, "cut short"),
    (lambda: cut("k.cfl", -8), CFL, 3, "cut short"),
    (lambda: cut("k.hdr", 5), CFL, 3, "not a BART header"),
    (lambda: Path("k.hdr").write_text("# Dimensions\n1 -32 5\n"), CFL, 3, "'-32'"),
    (lambda: Path("k.hdr").write_text(f"# Dimensions\n{2**61 + 160}\n"), CFL, 3, "too large"),
    (lambda: Path("k.cfl").unlink(), CFL, 3, "k.cfl"),
    (None, "k.npy", 2, "--trajectory"),
    (None, f"{NPY} --unit pixel-radians", 2, "add --size"),
    (None, f"{NPY} --size 16 1", 2, "axis Y"),
    (None, f"{NPY} --method magic", 2, "cg, gridding or burs"),
    (None, f"{NPY} --epsilon 0", 2, "epsilon"),
    (None, f"{NPY} --output out.jpg", 2, "names no format"),
    (None, f"{CFL} --output t", 2, "would change the input"),
    (None, f"{NPY} --size 32768 32768 32768", 4, "smaller --size"),
])
def test_bad_input_gets_one_error_and_no_file(uvsplat, damage, words, code, cause):
    cycles = radial(16, 5)
    np.save("t.npy", cycles)
    np.save("k.npy", blob_values(cycles))
    write_cfl("t", cycles.T)
    write_cfl("k", blob_values(cycles).T[None])
    if damage:
        damage()
    before = uvsplat.files()
    message = uvsplat("mri", "--output", "out.cfl", "--gridder", "cpu", "--unit", "field-cycles",
                      *words.split(), code=code).stderr
    assert cause in message and message.count("\n") == 1
    assert uvsplat.files() == before
