"""How many Orns are in each state, and the scene's globals."""

from slimgui import imgui

from orndroids.playback.player import PlayerState
from orndroids.render.rows import counts
from orndroids.ui import style
from orndroids.ui.panel.widgets import bar, figure, number

MOST_STATES = 10  # Of more, only those with Orns in them are listed.


def has_rows(state: PlayerState) -> bool:
    """Whether there is anything to count."""
    return len(state.frame.state_names) > 1 or bool(state.globals)


def rows(state: PlayerState) -> None:
    """A row for each state, with a bar for its share, and one for each global."""
    names = state.frame.state_names
    imgui.push_style_var_y(imgui.StyleVar.ITEM_SPACING, 2)
    if len(names) > 1:
        for name, count in zip(names, counts(state.frame.state, len(names)).tolist(), strict=True):
            if count or len(names) <= MOST_STATES:
                bar(count / max(len(state.frame.id), 1), style.ACCENT)
                figure(name, f"{count:,}")
    if state.globals:
        imgui.separator_text("Globals")
    for name, value in state.globals.items():
        figure(name.replace("_", " "), number(value), f"In a scene file: globals.{name}")
    imgui.pop_style_var()
    imgui.spacing()
