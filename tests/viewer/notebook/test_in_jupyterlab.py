"""The live view in a real JupyterLab on this computer, driven in Chromium.

It runs where jupyterlab, playwright and a `chromium` are installed, which `make test` leaves out.
"""

import io
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("jupyterlab", reason="it needs: pip install jupyterlab playwright")
playwright = pytest.importorskip("playwright.sync_api", reason="it needs: pip install playwright")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="it needs Chromium")

PATIENCE = 240  # seconds
CELLS = (
    "import orndroids\nsim = orndroids.Simulation()\norndroids.show(sim)",
    "for _ in range(100):\n    sim.step()\n"
    "print('tick', sim.tick, 'scatters', sim.snapshot().state.scatters)",
)


def eventually(look):
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.3)
    return found


@pytest.fixture
def address(tmp_path):
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "cells": [blank | {"source": source} for source in CELLS],
    }
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook))
    own = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    headless = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    token, log = secrets.token_hex(), tmp_path / "log"
    flags = "--no-browser --allow-root --ip=127.0.0.1 --LabApp.extension_manager=readonly"
    with log.open("w") as file:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *flags.split()],
            cwd=tmp_path,
            env=headless | own | {"JUPYTER_TOKEN": token, "IPYTHONDIR": str(tmp_path)},
            stderr=file,
        )
    try:
        root = eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text()))[0]
        yield f"{root}/lab/tree/a.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait(PATIENCE)


def test_it_plays_and_obeys_the_mouse(address, tmp_path):
    def run_cell(number):
        page.locator(".jp-Cell .cm-content").nth(number).click()
        page.keyboard.press("Control+Enter")

    def picture():
        return np.asarray(Image.open(io.BytesIO(view.screenshot())).convert("RGB"), int)

    def differs_from(before):
        return (np.abs(picture() - before).max(axis=-1) > 60).mean() > 0.003

    def at_rest():
        before = picture()
        time.sleep(2)
        return np.array_equal(before, picture()) and [before]

    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1300, "height": 950})
        page.set_default_timeout(1000 * PATIENCE)
        page.goto(address)
        page.get_by_text("| Idle").wait_for()
        run_cell(0)
        view = page.locator(".renderview-wrapper img[src^='blob:']")
        first = picture()
        eventually(lambda: differs_from(first))
        assert view.count() == 1
        run_cell(1)  # It steps the simulation that the view is playing.
        printed = page.get_by_text(re.compile(r"^tick \d+ scatters 0")).inner_text()
        assert int(printed.split()[1]) > 100

        box = view.bounding_box()
        x, y = box["x"] + 300, box["y"] + 200

        def drag():
            page.mouse.move(x, y)
            page.mouse.down()
            page.mouse.move(x + 150, y + 40, steps=4)
            page.mouse.up()

        drag()
        page.keyboard.press("Space")
        for act in (drag, lambda: page.mouse.wheel(0, -400), lambda: page.mouse.click(x, y)):
            (before,) = eventually(at_rest)
            page.screenshot(path=tmp_path / "page.png")
            act()
            eventually(lambda before=before: differs_from(before))
        run_cell(1)
        page.get_by_text(re.compile(r"^tick \d+ scatters 1")).wait_for()
        assert "Traceback" not in page.inner_text("body")
        browser.close()
