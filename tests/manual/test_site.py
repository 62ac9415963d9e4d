"""The site builds with no warning, so every link, anchor and picture of the manual is sound."""

import re
import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

ROOT = Path(__file__).parents[2]


def build(sources, folder):
    """Build as `make docs` does, and return what was printed."""
    flags = "--quiet", "--fail-on-warning", "--no-color", "-c", ROOT / "docs"
    command = sys.executable, "-m", "sphinx", *flags, sources, folder
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert bool(done.returncode) == bool(done.stderr), done.stderr
    return done.stderr


@pytest.fixture
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def address(tmp_path):
    """Where `tmp_path` is served."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.05,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_site_is_whole_needs_no_network_and_can_be_searched(tmp_path, request):
    """One test, since each of pytest's workers would build the site again."""
    assert not build(ROOT, tmp_path)
    fetched = r"""(?:\bsrc=|<link [^>]*href=|url\(|@import )["']?(?:https?:)?//"""
    for path in [*tmp_path.rglob("*.html"), *tmp_path.rglob("*.css")]:
        assert not re.search(fetched, path.read_text("utf-8")), path

    address = request.getfixturevalue("address")
    page = request.getfixturevalue("browser").new_page()
    for word, meaning in {"numB": "How many", "sum_near": "The sum", "--kiosk": "Hide"}.items():
        page.goto(f"{address}/search.html?q={word}")
        page.locator("ul.search a", has_text=f"{word} in ").first.click()
        assert meaning in page.locator("tr:target").inner_text()


def test_each_kind_of_break_fails_the_build(tmp_path):
    cell = '{"cell_type": "markdown", "source": "# Notes\\n\\n[a](page.md#from-notebook)"}'
    files = {
        "README.md": "# Read me\n\n[a](docs/page.md#from-readme)",
        "docs/index.md": "# Contents\n\n- [A](page.md)\n- [B](notes.ipynb)\n- [C](../README.md)",
        "docs/notes.ipynb": f'{{"cells": [{cell}]}}',
        "docs/page.md": "# Page\n\n[a](no-page.md) [b](#no-anchor) ![c](no-picture.webp) "
        "[d](../no-file.toml) [e](#sound_one) [f](index.md#contents)\n\n## `[sound_one]`",
        "docs/unlisted.md": "# Unlisted",
    }
    sources = tmp_path / "sources"
    (sources / "docs").mkdir(parents=True)
    for name, text in files.items():
        (sources / name).write_text(text, "utf-8")
    warnings = build(sources, tmp_path / "site").splitlines()
    faults = ["from-readme", "from-notebook", "unlisted"]
    faults += ["no-page", "no-anchor", "no-picture", "no-file"]
    assert [fault for fault in faults if fault not in "".join(warnings)] == []
    assert len(warnings) == len(faults), warnings
