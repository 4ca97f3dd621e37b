"""The manual's links lead somewhere, and its option reference is the program's."""

import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)}


def links(page):
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        name, _, anchor = target.partition("#")
        if "://" not in name:
            yield target, (page.parent / name).resolve() if name else page, anchor


def test_every_link_leads_to_a_page_and_a_heading():
    assert [f"{page.name}: {target}" for page in PAGES for target, file, anchor in links(page)
            if not file.exists() or anchor and anchor not in anchors(file)] == []


def test_the_contents_list_every_page():
    listed = {file for _, file, _ in links(ROOT / "docs/README.md")}
    assert set(ROOT.glob("docs/*/*.md")) - listed == set()


@pytest.mark.skipif(not os.environ.get("UVSPLAT_OPTIONS_PAGE"), reason="not every command is built")
def test_the_option_reference_is_up_to_date():
    assert (ROOT / "docs/reference/options.md").read_text() == Path(
        os.environ["UVSPLAT_OPTIONS_PAGE"]).read_text(), "run ./dev docs"
