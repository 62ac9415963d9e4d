"""Finding the cuts in a flight, across which two pictures must not be mixed."""

from itertools import pairwise

import numpy as np

from orndroids.base.frame import Frame
from orndroids.base.timeline import SLACK, Timeline, looped
from orndroids.render.camera.view import Camera
from orndroids.render.rows import lengths_of, rows_among


def is_cut(before: Frame, after: Frame, first: Camera, second: Camera) -> bool:
    """Whether two instants, with their cameras, are of different shots and must not be mixed."""
    stage, leap = after.stage, second.eye - first.eye
    # A camera that rides on an Orn goes through the face of a wrapping world with it.
    if not np.allclose(stage.wrapped(leap), leap):
        return True
    if after is before:
        return False
    return timeline_cuts(stage.timeline, before.time, after.time) or _was_scattered(before, after)


def timeline_cuts(timeline: Timeline, after: float, until: float) -> bool:
    """Whether the camera or the look switches at once, after one time and by another."""
    after, until = looped(after, timeline.loop), looped(until, timeline.loop)
    cuts = [b.time for a, b in pairwise(timeline.keyframes) if a.time == b.time]
    for track in timeline.tracks:
        cuts += [each.at for each in track.changes if not each.over or isinstance(each.value, str)]
    return until < after or any(after + SLACK < cut <= until + SLACK for cut in cuts)


def _was_scattered(before: Frame, after: Frame) -> bool:
    """Whether most Orns are further on than they could have flown."""
    if not (len(before.id) and len(after.id)):
        return False
    rows = rows_among(after.id, before.id)
    moved = lengths_of(after.stage.wrapped(after.position - before.position[rows]))
    top_speed = max(tribe.max_speed for tribe in after.stage.tribes)
    reach = 2 * np.maximum(lengths_of(after.velocity), top_speed) * (after.time - before.time)
    jumped = (moved > reach)[before.id[rows] == after.id]
    return bool(2 * np.count_nonzero(jumped) > len(jumped))
