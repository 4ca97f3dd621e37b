import json
import subprocess

import numpy as np
from desktop import PATIENCE_SECONDS, PROGRAM
from PIL import Image

MARK = np.array([110, 240, 170]) / 255


def test_the_window_marks_a_candidate_where_the_dm_time_plane_peaks(desktop, tmp_path):
    def run(words):
        result = subprocess.run([PROGRAM, *words.split()], cwd=tmp_path, text=True,
                                env={**desktop.environment, "UVSPLAT_VALIDATE": "1"},
                                capture_output=True, timeout=PATIENCE_SECONDS)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    run("simulate in.uvfits --preset burst --channels 16 --times 100 --duration 0.5s "
        "--burst 0.15s 100 5ms 1.5Jy 2amin 1amin")
    found = run("search in.uvfits --size 64 --dm 0:200 --no-save --quiet --screenshot window.png")
    assert abs(json.loads(found)["dm"] - 100) < 10
    pixels = np.asarray(Image.open(tmp_path / "window.png").convert("RGB")) / 255
    rows, columns = np.nonzero(np.abs(pixels - MARK).max(-1) < 0.02)
    assert 0 < np.ptp(rows) < 50 and 0 < np.ptp(columns) < 50
    # The top of the colour map is pale yellow, and the peak is one cell: a DM step by 5 ms.
    ringed = pixels[rows.min():rows.max(), columns.min():columns.max()]
    assert ringed[..., :2].min(-1).max() > 0.9
