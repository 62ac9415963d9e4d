"""Tracks beside a scene, in the real window."""

import numpy as np

from tests.formats.tracks.test_presentation import mill, table
from tests.viewer.window.desktop import difference

REAL, LIVE = np.s_[60:420, 280:570], np.s_[60:420, 600:800]  # Of a 900x560 window.


def test_a_click_scatters_the_live_flock_and_a_drag_turns_both(open_viewer, tmp_path):
    viewer = open_viewer("view", table(tmp_path / "real.csv", mill()), "flat")
    start = viewer.still()
    viewer.click(400, 280)
    scattered = viewer.still()
    assert difference(scattered[REAL], start[REAL]) == 0
    assert difference(scattered[LIVE], start[LIVE]) > 0.001
    viewer.drag((400, 300), (460, 220))
    turned = viewer.still()
    assert all(difference(turned[part], scattered[part]) > 0.001 for part in (REAL, LIVE))
    viewer.quit()
