"""The manual's notebook runs, and what the lab shows in a cell."""

import ast
import base64
import io
import json
import re
from functools import partial
from itertools import count
from pathlib import Path

from IPython.display import DisplayHandle
from PIL import Image
from pytest import approx
from rich.console import Console

from orndroids import load_scene
from orndroids.lab import console

DOCS = Path(__file__).parents[2] / "docs"


def shown_by(source, names):
    """Run a cell, and give the HTML or the text of its last expression, as Jupyter would."""
    tree = ast.parse(source)
    last = ast.unparse(tree.body.pop()) if isinstance(tree.body[-1], ast.Expr) else "None"
    exec(ast.unparse(tree), names)
    value = eval(last, names)
    return getattr(value, "_repr_html_", value.__repr__)()


def test_the_notebook_goes_from_tracks_to_a_scene_and_a_figure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FORCE_COLOR", "1")  # Jupyter sets it, but HTML cannot show its codes.
    names, shown = {}, ""
    for cell in json.loads((DOCS / "tracks-to-scene.ipynb").read_text("utf-8"))["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "code":
            shown += shown_by(source, names)
        assert all((DOCS / page).exists() for page in re.findall(r"\]\(([^)#]+)", source))
    fitted, truth = load_scene("fitted.toml"), names["truth"]
    assert (fitted.numB, fitted.separation.radius) == approx((80, 1.5), rel=0.15)
    for rule in ("separation", "alignment", "cohesion"):
        assert getattr(fitted, rule).weight == approx(getattr(truth, rule).weight, rel=0.25)
    picture = Image.open(io.BytesIO(base64.b64decode(re.search('base64,([^"]+)', shown)[1])))
    assert {(0, 0x72, 0xB2), (0xD5, 0x5E, 0)} <= {c[:3] for _, c in picture.getcolors(10**6)}
    assert "\x1b" not in shown and names["runs"].width.notna().all()


def test_only_long_work_shows_progress_in_a_cell_and_it_is_then_cleared(monkeypatch):
    lines = []
    monkeypatch.setattr(console, "Console", partial(Console, force_jupyter=True))
    monkeypatch.setattr(console, "monotonic", count().__next__)
    for method in ("display", "update"):
        monkeypatch.setattr(DisplayHandle, method, lambda _, line, raw: lines.extend(line.values()))
    for total in (1, 3):
        with console.progress("Flying", total) as advance:
            for _ in range(total):
                advance(1)
    assert lines == ["Flying: 2 of 3", "Flying: 3 of 3", ""]
