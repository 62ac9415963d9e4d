"""Frames that between them make the renderer draw all that it can."""

from dataclasses import replace
from typing import get_args

import numpy as np
import trimesh

from orndroids.base.columns import WING_FOLD
from orndroids.base.frame import TribeStyle, Volume
from orndroids.base.look import BodyModelSettings, Look, Shape
from tests.render.frames import frame_of, stage_of

THEMES = get_args(Look.model_fields["theme"].annotation)


def everything(folder):
    trimesh.creation.icosphere(1).export(ball := folder / "ball.obj")
    volumes = tuple(Volume(shape, (4, 0, 0), (2, 2, 2), name=shape) for shape in ("sphere", "box"))
    mesh = Volume("mesh", (0, 5, 0), (3, 3, 3), file=ball)
    tribes = [TribeStyle(shape, shape=shape) for shape in get_args(Shape)]
    tribes.append(TribeStyle("own", model=BodyModelSettings(model=ball)))
    position = np.random.default_rng(0).uniform(-9, 9, (12, 3))
    for theme in THEMES:
        for shape in "bird", "fish":
            look = {"theme": theme, "shape": shape, "ground": shape == "bird", "glow": 1}
            yield frame_of(position, stage=stage_of(look=look))
    for plane, scent in ("none", (4, 4, 4)), ("xz", (4, 1, 4)):
        stage = stage_of(plane=plane, places=volumes, obstacles=(*volumes, mesh))
        frame = frame_of(position, stage=replace(stage, tribes=tuple(tribes)))
        yield replace(frame, scents={"food": np.ones(scent, "f4")})
        yield replace(frame, extra={WING_FOLD.name: np.ones(12, "f4")})
