"""SGCT's JSON: a wall per viewport, by its corners or its field of view, or a dome."""

from typing import Any

import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.settings import normalise_key
from orndroids.render.camera.view import Array
from orndroids.rooms.person import from_quaternion, yaw_pitch_roll
from orndroids.rooms.walls.layout import (
    ONE_EYE,
    DomeShape,
    Layout,
    Output,
    Wall,
    checked_layout,
    parse_number,
    rounded_corners,
    rounded_vector,
)
from orndroids.rooms.walls.projector import (
    SIDE_NAMES,
    Projector,
    projector_files,
    reflected,
    warn_not_applied,
)

_JsonObject = dict[str, Any]

_STEREO = {
    **dict.fromkeys(("none", "nostereo", "test", "dummy")),
    "active": "quad-buffer",
    "quadbuffer": "quad-buffer",
    "anaglyphredcyan": "anaglyph",
    "anaglyphwimmer": "anaglyph",
    "verticalinterlaced": "interlaced",
    "sidebyside": "side-by-side",
    "topbottom": "top-bottom",
}
_OTHER_MESHES = (".obj", ".sgc", ".ol", ".pfm", ".csv", ".txt", ".skyskan", ".simcad", ".mpcdi")

# For each kind of object, the keys that are applied, or that are labels, addresses or fine tuning.
_KNOWN_KEYS = {
    "file": "nodes users version masteraddress meta generator $schema",
    "user": "pos eyeseparation name",
    "node": "windows address port datatransferport",
    "window": "viewports name id tags pos size fullscreen monitor border stereo mirrorx mirrory "
    "draw3d hidden alwaysrender",
    "viewport": "projection pos size eye mesh blendmask tracked",
    "projection": "type lowerleft upperleft upperright fov distance orientation offset "
    "diameter tilt crop keepaspectratio geometry quality interpolation",
}


def read_sgct(document: _JsonObject) -> Layout:
    """Every viewport of every window that draws the scene. Addresses are never used."""
    document = _table(document, "the file")
    walls: list[Wall] = []
    outputs: list[Output] = []
    unused = _unused_keys(document, "file")
    for node_number, node in enumerate(_tables(document, "nodes", "the file"), 1):
        unused += _unused_keys(node, "node")
        windows = _tables(node, "windows", f"node {node_number}")
        for window_number, window in enumerate(windows, 1):
            _take_hidden_picture(window, windows)
            if _is_on(window.get("hidden")) or _is_off(window.get("draw3d")):
                continue  # An offscreen target, or an operator's control window.
            given_name = str(window.get("name") or "").strip()
            label = given_name or f"node {node_number} window {window_number}"
            outputs.append(_output(window, f'wall "{label}"'))
            unused += _unused_keys(window, "window")
            viewports = _tables(window, "viewports", f'wall "{label}"')
            for viewport_number, viewport in enumerate(viewports, 1):
                name = label if len(viewports) == 1 else f"{label} viewport {viewport_number}"
                walls.append(_wall(viewport, name, len(outputs) - 1, outputs[-1].mirror))
                unused += _unused_keys(viewport, "viewport")
                unused += _unused_keys(_table(viewport["projection"], name), "projection")
    if not walls:
        raise InputError('none of its windows shows the scene. Remove a "hidden" or a "draw3d".')
    user, *others = _tables(document, "users", "the file") if document.get("users") else [{}]
    unused += _unused_keys(user, "user") + ["any user but the first"] * len(others)
    if unused:
        names = ", ".join(dict.fromkeys(unused))
        warn_not_applied("Part of SGCT's file", f"{names[:2000]}.")
    head = rounded_vector(_numbers(user, "pos", "xyz", "the user", default=0))
    separation = parse_number(user.get("eyeseparation", 0.06), "the user's eyeseparation")
    return checked_layout(walls, outputs, head, separation)


def _take_hidden_picture(window: _JsonObject, windows: list[_JsonObject]) -> None:
    """Have a window that copies a hidden one's picture draw that picture itself."""
    for index, source in enumerate(windows):
        if _is_on(source.get("hidden")) and window.get("blitwindowid") == source.get("id", index):
            window.update(viewports=source.get("viewports"), draw3d=True, blitwindowid=-1)


def _unused_keys(table: _JsonObject, kind: str) -> list[str]:
    """Words for each of an object's settings that is not applied."""
    unused = [
        f"the {kind}'s {key[:40]}" + (f' "{value[:200]}"' if isinstance(value, str) else "")
        for key, value in table.items()
        if key not in _KNOWN_KEYS[kind].split() and (key, value) != ("blitwindowid", -1)
    ]
    if _is_off(table.get("tracked")):  # With a tracker, every wall follows the head.
        unused.append(f"the {kind}'s tracked = false")
    return unused


def _wall(viewport: _JsonObject, name: str, output: int, mirror: tuple[bool, bool]) -> Wall:
    what = f'wall "{name}"'
    projection = _table(viewport.get("projection"), f"{what}: projection")
    kind, dome = str(projection.get("type", "missing")), None
    if normalise_key(kind) == "projectionplane":
        keys = ("lowerleft", "upperleft", "upperright")
        lower_left, upper_left, upper_right = (
            _numbers(projection, key, "xyz", what) for key in keys
        )
    elif normalise_key(kind) in ("planarprojection", "texturemappedprojection"):
        lower_left, upper_left, upper_right = _planar_corners(projection, what)
    elif normalise_key(kind) in ("fisheyeprojection", "sphericalmirrorprojection"):
        dome = _dome(projection, what)
    else:
        raise InputError(
            f'{what}: its projection\'s type is "{kind[:40]}". Those that are read are '
            "ProjectionPlane, PlanarProjection, TextureMappedProjection and FisheyeProjection. "
            "For a panorama, use `orndroids render --projection equirect`."
        )
    left, bottom = _numbers(viewport, "pos", "xy", what, default=0).tolist()
    width, height = _numbers(viewport, "size", "xy", what, default=1).tolist()
    eye = ONE_EYE.get(normalise_key(str(viewport.get("eye"))), "both")
    if dome:
        corners = dome.flat_corners()
    else:
        lower_right = lower_left + upper_right - upper_left
        corners = rounded_corners(lower_left, lower_right, upper_left)
    projector = _projector(viewport, what, mirror)
    return Wall(name, *corners, output, (left, bottom, width, height), eye, dome, projector)


def _projector(viewport: _JsonObject, what: str, mirror: tuple[bool, bool]) -> Projector:
    _, mask = projector_files(None, viewport.get("blendmask"), what)
    try:
        mesh, _ = projector_files(viewport.get("mesh"), None, what)
    except InputError:
        if not (name := str(viewport["mesh"])).lower().endswith(_OTHER_MESHES):
            raise
        mesh = None
        warn_not_applied(f'{what}: its warp mesh "{name[:200]}"', "only Bourke's format is read.")
    # SGCT mirrors a picture before it warps it, and multiplies the signal by a mask.
    return Projector(mesh and reflected(mesh, mirror), mask, gamma_corrected=True)


def _dome(projection: _JsonObject, what: str) -> DomeShape:
    def value(key: str, default: float) -> float:
        return parse_number(projection.get(key, default), f"{what}: {key}")

    if "geometry" in projection:
        why = 'it has a mesh for each face of a cube. Give the viewport a "mesh" for a fisheye.'
        warn_not_applied(f"{what}: its geometry", why)
    if _numbers(projection, "offset", "xyz", what, default=0).any():
        warn_not_applied(f"{what}: its offset", "move the user's pos instead.")
    if _is_off(projection.get("keepaspectratio")):
        warn_not_applied(
            f"{what}: keepaspectratio", "a fisheye stays round, unless a mesh warps it."
        )
    crop = _table(projection.get("crop", {}), f"{what}: crop")
    left, bottom, right, top = (
        parse_number(crop.get(side, 0), f"{what}: crop {side}") for side in SIDE_NAMES
    )
    radius, tilt, aperture = value("diameter", 14.8) / 2, value("tilt", 0), value("fov", 180)
    return DomeShape((0, 0, 0), radius, tilt, aperture, (left, bottom, right, top))


def _planar_corners(projection: _JsonObject, what: str) -> Array:
    """Lower left, upper left and upper right. The angles are seen from the room's origin."""
    fov = _table(projection.get("fov"), f"{what}: fov")

    def tangent(side: str, whole: str) -> float:
        if side not in fov and whole in fov:
            angle = parse_number(fov[whole], f"{what}: fov {whole}") / 2
        else:
            angle = parse_number(fov.get(side), f"{what}: fov {side} (or {whole})")
        if abs(angle) >= 90:
            raise InputError(f"{what}: fov reaches {angle:g}° {side}. A flat wall stays under 90°.")
        return float(np.tan(np.radians(angle)))

    left, right = tangent("left", "hfov"), tangent("right", "hfov")
    down, up = tangent("down", "vfov"), tangent("up", "vfov")
    distance = parse_number(
        projection.get("distance", fov.get("distance", 10)), f"{what}: distance"
    )
    if min(left + right, down + up, distance) <= 0:
        raise InputError(f"{what}: it is collapsed. Write fov and distance as positive numbers.")
    ahead = distance * np.array([[-left, -down, -1], [-left, up, -1], [right, up, -1]])
    offset = _numbers(projection, "offset", "xyz", what, default=0)
    return ahead @ _orientation(projection, what).T + offset


def _orientation(projection: _JsonObject, what: str) -> Array:
    given = _table(projection.get("orientation", {}), f"{what}: orientation")
    if "w" not in given:
        keys = ("yaw" if "yaw" in given else "heading", "pitch", "roll")
        if unknown := set(given) - set(keys):
            raise InputError(f'{what}: orientation has "{min(unknown)}". Give yaw, pitch and roll.')
        yaw, pitch, roll = (parse_number(given.get(key, 0), f"{what}: {key}") for key in keys)
        return yaw_pitch_roll(yaw, pitch, roll)
    quaternion = _numbers(projection, "orientation", "xyzw", what)
    if np.linalg.norm(quaternion) < 1e-6:
        raise InputError(f"{what}: its orientation is all zeros. Write w = 1 for no turn.")
    return from_quaternion(quaternion)


def _output(window: _JsonObject, what: str) -> Output:
    def pair(key: str) -> tuple[int, int] | None:
        if key not in window:
            return None
        x, y = _numbers(window, key, "xy", what)
        return int(x), int(y)

    stereo = normalise_key(str(window.get("stereo", "none")))
    plain_stereo = stereo.removesuffix("inverted")
    monitor = int(parse_number(window.get("monitor", -1), f"{what}: monitor"))
    return Output(
        pair("size"),
        pair("pos"),
        fullscreen=_is_on(window.get("fullscreen")),
        monitor=monitor if monitor >= 0 else None,
        border=not _is_off(window.get("border")),
        stereo=_STEREO.get(plain_stereo, stereo[:40]),
        swap_eyes=plain_stereo != stereo,
        mirror=(_is_on(window.get("mirrorx")), _is_on(window.get("mirrory"))),
        rows_from_bottom=plain_stereo == "verticalinterlaced",
    )


def _is_on(value: object) -> bool:
    return str(value).strip().lower() in ("true", "1", "1.0")


def _is_off(value: object) -> bool:
    return str(value).strip().lower() in ("false", "0", "0.0")


def _table(value: object, what: str) -> _JsonObject:
    if not isinstance(value, dict):
        raise InputError(f"{what} is missing, or is not an object in {{ }}.")
    return {normalise_key(key): item for key, item in value.items() if item is not None}


def _tables(parent: _JsonObject, key: str, what: str) -> list[_JsonObject]:
    items = parent.get(key)
    if not isinstance(items, list) or not items:
        raise InputError(f'{what} needs "{key}": a list in [ ] of at least one.')
    return [_table(item, f'{what}: an item of "{key}"') for item in items]


def _numbers(
    parent: _JsonObject, key: str, names: str, what: str, default: float | None = None
) -> Array:
    given = parent.get(key)
    if given is None and default is not None:
        return np.full(len(names), float(default))
    if isinstance(given, list) and len(given) == len(names):
        given = dict(zip(names, given, strict=True))
    table = _table(given, f"{what}: {key}")
    return np.array([parse_number(table.get(name), f"{what}: {key} {name}") for name in names])
