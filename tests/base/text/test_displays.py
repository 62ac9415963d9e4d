"""Each place that shows a user's words shows them in any script."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from orndroids.lab.plots import figure
from orndroids.lab.sweep.plots import plot_sweep
from orndroids.render import Target, headless_context
from orndroids.render.scenery.places import name_picture
from orndroids.rooms.cube.painter import pattern_card
from orndroids.viewer.annotations import add_legend
from orndroids.viewer.window.cards import Card, typeset
from tests.base.text.references import SAMPLES, blue_share, likeness, needs_fonts, reference

pytestmark = needs_fonts
HINDI = SAMPLES["Hindi"][0]


def test_captions_legends_places_and_walls():
    caption = typeset(Card(HINDI, (0, 0, 0, 1)), 4, 600)
    assert likeness(caption, reference("Hindi")) > 0.9
    legend = Image.new("RGB", (2100, 2100))
    add_legend(legend, [], HINDI)
    assert likeness(legend, reference("Hindi")) > 0.9
    # These two are bold.
    assert likeness(name_picture(HINDI), reference("Hindi")) > 0.6
    assert likeness(pattern_card(HINDI, "").crop((0, 0, 780, 130)), reference("Hindi")) > 0.6


@pytest.fixture(scope="module")
def panel_picture():
    """Lays out some of the panel's rows on black, at four pixels to the point."""
    pytest.importorskip("slimgui")
    from slimgui import imgui

    from orndroids.viewer.panel import widgets
    from orndroids.viewer.panel.backend import Backend

    def picture(fill):
        for _ in range(3):  # A window is hidden until it has found its size.
            backend.begin((300, 100), 4, 0.1)
            with widgets.card("card", (0, 0), 250):
                fill()
            backend.end()
        target.use()
        target.framebuffer.clear(0, 0, 0, 1)
        backend.draw(target.framebuffer)
        return target.read()

    with headless_context() as ctx:
        backend, target = Backend(ctx), Target(ctx, (1200, 400))
        widgets.apply_theme()
        imgui.get_style().colors[imgui.Col.WINDOW_BG] = 0, 0, 0, 0
        yield picture
        backend.release()


@pytest.mark.parametrize("language", ["Arabic", "Hindi", "Chinese"])
def test_the_panel_shapes_names(panel_picture, language):
    from orndroids.viewer.panel import widgets, words

    name = SAMPLES[language][0]
    for fill in (
        lambda: words.write(name),
        lambda: words.paragraph(name),
        lambda: widgets.value_row(name, ""),
        lambda: widgets.value_row("", name),
    ):
        assert likeness(panel_picture(fill), reference(language)) > 0.85
    closed_list = panel_picture(lambda: widgets.choice("list", name, [name]))
    without_arrow = closed_list.crop((0, 0, 560, 400))
    assert likeness(without_arrow, reference(language)) > 0.85


def test_the_panel_keeps_emoji_in_colour_and_hashes_as_text(panel_picture):
    from orndroids.viewer.panel import widgets, words

    assert blue_share(panel_picture(lambda: words.write("🐦", faint=True))) > 0.002
    plain, hashed = (
        panel_picture(lambda name=name: widgets.choice("list", name, [name]))
        for name in ("a", "a##b %s")
    )
    assert not np.array_equal(plain, hashed)


def plotted(path, words):
    """A plot of nothing but large words, in white on black."""
    with figure(path, 1, 1, (7, 2)) as (axes,):
        axes.set_axis_off()
        axes.text(0.1, 0.4, words, size=44)
    return ImageOps.invert(Image.open(path).convert("RGB")) if path.suffix == ".png" else None


@pytest.mark.parametrize("language", ["Hindi", "Thai", "Chinese", "Japanese", "Korean"])
def test_plots_use_the_systems_fonts(language, tmp_path, caplog):
    assert likeness(plotted(tmp_path / "a.png", SAMPLES[language][0]), reference(language)) > 0.9
    assert not caplog.text


def test_plots_have_emoji_in_every_format(tmp_path):
    assert blue_share(ImageOps.invert(plotted(tmp_path / "a.png", "$\\x$ 🐦"))) > 0.005
    plotted(tmp_path / "a.svg", "<b> 🐦")
    assert "<image" in (svg := (tmp_path / "a.svg").read_text(encoding="utf-8"))
    assert "<b>" not in svg
    plotted(tmp_path / "a.pdf", "鸟 🐦")
    assert b"/Subtype /Image" in (tmp_path / "a.pdf").read_bytes()


def test_a_sweeps_values_are_drawn_on_its_axis(tmp_path):
    rows = [{"brain": name, "speed": "1"} for name in ("鸟群", HINDI)]
    plot_sweep(tmp_path / "a.svg", "title", ["brain"], ["speed"], rows)
    svg = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert "NotoSansCJK" in svg
    assert "NotoSansDevanagari" in svg
    assert "LastResort" not in svg
