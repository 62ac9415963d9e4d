import numpy as np
import pytest

from tests.rooms.cube.occupancy import occupancy


@pytest.mark.parametrize(("count", "others"), [(25, 0.5), (400, 0.7)])
def test_the_default_scene_keeps_orns_on_the_walls(count, others):
    shares = np.array([occupancy(count, seed) for seed in (11, 12, 13)])
    assert shares[:, 0].min() >= 0.9
    assert shares.mean(axis=0).min() >= others
