"""The live view in a notebook, given the browser's messages by hand."""

import asyncio
import sys
import threading

import numpy as np
import pytest

import orndroids
from orndroids import OrndroidsError, Simulation, load_scene


def tell(view, kind, **fields):
    view._rfb_handle_msg(view, {"type": kind, **fields}, [])


def press(view, key):
    tell(view, "key_down", key=key, modifiers=[])
    tell(view, "key_up", key=key, modifiers=[])


@pytest.fixture(scope="module")
def view():
    view = orndroids.show(Simulation(load_scene("classic")), window=False)
    tell(view, "resize", width=160, height=90, ratio=1)
    press(view, " ")
    assert view.get_frame().shape == (90, 160, 3)
    yield view
    view.close()
    assert view.get_frame() is None


def test_a_drag_orbits_the_wheel_zooms_and_a_click_scatters(view):
    def pointer(*path):
        tell(view, "pointer_down", button=1, x=path[0], y=40)
        tell(view, "pointer_move", x=path[-1], y=40)
        tell(view, "pointer_up", button=1, x=path[-1], y=40)
        return view.get_frame()

    cameras, before = view.desktop.cameras, view.sim.frame()
    assert view.get_frame() is None  # It is paused, so there is nothing to send.
    turned = pointer(80, 35)
    assert cameras.free.settings() == {"look.azimuth": 100}
    height = cameras.camera.height_at_target
    tell(view, "wheel", dy=-200)
    assert not np.array_equal(view.get_frame(), turned)
    assert height / cameras.camera.height_at_target == pytest.approx(1.12**2, abs=1e-3)
    assert np.array_equal(view.sim.frame().position, before.position)
    assert pointer(80, 81) is not None and view.sim.snapshot().state.scatters == 1


def test_it_shows_what_other_cells_do_and_survives_their_drawing(view):
    view.sim.apply(view.sim.scene.changed({"look.theme": "light"}))
    assert view.sim._repr_png_().startswith(b"\x89PNG")
    assert view.get_frame().mean() > 180 and view.player.state.scene is view.sim.scene


def test_a_message_on_another_thread_is_drawn_on_the_cells_thread():
    async def kernel():
        view = orndroids.show(sim, window=False)
        try:
            tell(view, "resize", width=160, height=90, ratio=1)
            view.send_frame = lambda _: sent.append(threading.get_ident())
            press(view, ".")
            assert await asyncio.to_thread(view.get_frame) is None
        finally:
            view.close()

    sent, sim = [], Simulation("classic")
    asyncio.run(kernel())
    assert sent == [threading.get_ident()] and sim.tick == 1


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyter_rfb", None)
    with pytest.raises(OrndroidsError, match=r'pip install "\.\[notebook\]"'):
        orndroids.show(window=False)
