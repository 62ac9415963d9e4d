"""Which of a controller's parts does what, for each of OpenXR's common interaction profiles.

A runtime fits other controllers to the nearest of these. Few have a button to spare, so in a scene
that has events, the left hand's pick button sends them.
"""

from collections.abc import Iterator

HANDS = ("left", "right")

# A pair is the left hand's and the right's.
PROFILES: dict[str, dict[str, str | tuple[str, str]]] = {
    "khr/simple_controller": {"lure": "select/click", "scatter": "menu/click"},
    "oculus/touch_controller": {
        "lure": "trigger/value",
        "threat": "squeeze/value",
        "scatter": ("x/click", "a/click"),
        "pick": ("y/click", "b/click"),
        "home": "thumbstick/click",
        "stick": "thumbstick",
    },
    "valve/index_controller": {
        "lure": "trigger/value",
        "threat": "squeeze/force",  # Its value is high whenever it is held at all.
        "scatter": "a/click",
        "pick": "b/click",
        "home": "thumbstick/click",
        "stick": "thumbstick",
    },
    "htc/vive_controller": {
        "lure": "trigger/value",
        "threat": "squeeze/click",
        "scatter": "menu/click",
        "pick": "trackpad/click",
        "stick": "trackpad",
    },
    "microsoft/motion_controller": {
        "lure": "trigger/value",
        "threat": "squeeze/click",
        "scatter": "menu/click",
        "pick": "trackpad/click",
        "home": "thumbstick/click",
        "stick": "thumbstick",
    },
}

_PART_NAMES = {
    "select": "the select button",
    "menu": "the menu button",
    "trigger": "the trigger",
    "squeeze": "the grip",
    "trackpad": "the trackpad",
    "thumbstick": "the stick",
}


def control_names(profile: str, hand: str) -> dict[str, str]:
    """What prompts call the controls of one hand's controller."""
    actions = PROFILES.get(profile, {})
    names = {action: _part_name(parts, hand) for action, parts in actions.items()}
    if "pick" in actions:
        names["event"] = f"{_part_name(actions['pick'], 'left')} on the left"
    return names | {"cursor": "the wand"}


def _part_name(parts: str | tuple[str, str], hand: str) -> str:
    path = parts if isinstance(parts, str) else parts[HANDS.index(hand)]
    part = path.partition("/")[0]
    return _PART_NAMES.get(part, f"button {part.upper()}")


def bindings(profile: str) -> Iterator[tuple[str, str]]:
    """Each action's name, with the path of an input that works it."""
    for action, parts in ({"aim": "aim/pose"} | PROFILES[profile]).items():
        pair = (parts, parts) if isinstance(parts, str) else parts
        for hand, part in zip(HANDS, pair, strict=True):
            yield action, f"/user/hand/{hand}/input/{part}"
