"""A scene with files of its own, of every sort."""

import numpy as np
from PIL import Image

TETRAHEDRON = """v 0 0 0
v 3 0 0
v 0 3 0
v 0 0 3
vt 0.5 0.5
f 1/1 3/1 2/1
f 1/1 2/1 4/1
f 1/1 4/1 3/1
f 2/1 3/1 4/1
"""
SCENE = """numB = 6
numTribes = 1
obstacles = [
  { shape = "heightmap", file = "hills.png", texture = "grass.png", centre = [0, -12, 0] },
  { shape = "mesh", file = "parts/rock.obj" },
]
[[timeline]]
at = 0.05
set = { obstacles = [{ shape = "mesh", file = "later.obj" }], "look.model" = "parts/rock.obj" }
"""


def make_project(folder):
    """Write the scene and all that it reads, and return the scene's path."""
    (folder / "parts").mkdir(parents=True)
    slope = np.tile(np.arange(0, 256, 32, dtype=np.uint8), (8, 1))
    for name in ("hills.png", "grass.png", "parts/moss.png"):
        Image.fromarray(slope).save(folder / name)
    (folder / "parts/rock.mtl").write_text("newmtl moss\nmap_Kd moss.png\n")
    (folder / "parts/rock.obj").write_text(f"mtllib rock.mtl\nusemtl moss\n{TETRAHEDRON}")
    (folder / "later.obj").write_text(TETRAHEDRON)
    (folder / "land.toml").write_text(SCENE)
    return folder / "land.toml"
