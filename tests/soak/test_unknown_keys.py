"""The quick part of the soak: keys that nobody knows, as OSC may bring all day, are forgotten."""

import gc
import sys

import pytest

from orndroids import Scene
from orndroids.base.errors import InputError


def test_unknown_keys_are_not_kept():
    scene, blocks = Scene(), []
    for batch in range(2):
        for number in range(600):
            with pytest.raises(InputError):
                scene.changed({f"no{batch}x{number}": 1})
        gc.collect()
        blocks.append(sys.getallocatedblocks())
    assert blocks[1] - blocks[0] < 600  # Each one that is kept takes three.
