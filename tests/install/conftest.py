import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("UVSPLAT_BUILD", ROOT / "build"))


def run(*words, cwd=None, code=0, **env):
    result = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True,
                            env={**os.environ, **{key: str(value) for key, value in env.items()}})
    assert result.returncode == code, result.stdout + result.stderr
    return result.stdout


def examples(page, language):
    """The page's code in this language, end to end."""
    blocks = re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert blocks
    return "\n".join(blocks)
