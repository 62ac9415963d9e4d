"""Making a Frame from the state."""

from typing import Any

import numpy as np

from orndroids.core.columns import FRAME_COLUMNS
from orndroids.core.frame import Frame
from orndroids.core.look import Look
from orndroids.sensors.captions import filled
from orndroids.simulation.director import Director
from orndroids.simulation.model import Model
from orndroids.simulation.trait_table import trait_key
from orndroids.tick.context import Tick
from orndroids.tick.group import Group


def frame_of(director: Director, model: Model, now: Tick, shared: bool = False) -> Frame:
    """The state as arrays of its own in order of id, or `shared` with it and in its own order."""
    orns, constants = now.orns, model.constants
    everyone = Group(now, orns.rows_of() if shared else orns.by_id())
    columns: dict[str, Any] = {
        name: orns[column] if shared else everyone.get(column)
        for name, column in orns.columns.items()
        if column.exported
    }
    core = {column.name: columns.pop(column.name) for column in FRAME_COLUMNS}
    if not np.array_equal(model.name_of_state, np.arange(len(model.name_of_state))):
        core["state"] = model.name_of_state.take(core["state"])
    captions = [filled(director.schedule.caption_at(now.time), everyone)]
    captions += [caption.shown(everyone) for caption in model.scene.captions]
    stage = director.stage_at(now.time)
    return Frame(
        **core,
        state_names=model.state_names,
        tick=now.state.tick,
        time=now.time,
        stage=stage,
        food=constants.food[now.state.ripe_at <= now.time],
        extra=_extra(columns, model, now, everyone, stage.look),
        scents=dict(zip(constants.scents.names, now.state.scents.copy(), strict=True)),
        captions=tuple(filter(None, captions)),
    )


def _extra(
    exported: dict[str, np.ndarray], model: Model, now: Tick, everyone: Group, look: Look
) -> dict[str, np.ndarray]:
    """Exported columns, the scene's variables, individual traits and what Orns are coloured by."""
    extra = exported | {name: everyone.recall(name) for name in model.scene.variables}
    for key in now.trait_table.individual_keys(now.orns):
        extra[key] = everyone.trait(*key.split("."))
    if look.colours_by_number and (name := look.colour_by) not in extra:
        dotted = trait_key(name)
        extra[name] = everyone.trait(*dotted.split(".")) if dotted else everyone.sense(name)
    return extra
