"""docs/reference/commands.md: every command and flag, from the entries that `--help` prints."""

import inspect
from collections import Counter
from typing import Any

from cyclopts.help import create_parameter_help_panel

from orndroids import cli
from tests.manual.markdown import fenced, joined, links, one_of, prose, table, with_allowed

OPENING = """\
# Commands

`orndroids COMMAND --help` prints a command's part of this page. With no command, `orndroids` is
`orndroids view`. `orndroids --version` prints the version.
"""

ENDING = """\
## Environment variables

Orndroids has none of its own. It obeys these, which belong to its libraries and to the system.

| Variable | Meaning |
|---|---|
| `NUMBA_NUM_THREADS` | How many threads a simulation uses. Omitted: one for each core, or 1 in each of a sweep's workers. |
| `NUMBA_CACHE_DIR` | Where compiled code is kept. Omitted: beside the package, or else in the user's cache folder. |
| `DISPLAY`, `WAYLAND_DISPLAY` | On Linux, the display on which windows open. |
| `XDG_SESSION_TYPE` | Under Wayland, `x11` goes through XWayland, where a wall file can place its windows. |
| `GLCONTEXT_DEVICE_INDEX` | On Linux, which EGL device draws when there is no window, counting from 0. |
| `GLCONTEXT_LINUX_LIBEGL` | The EGL library. Omitted: `libEGL.so.1`. |
| `XR_RUNTIME_JSON` | The OpenXR runtime for `cube --headset`. Omitted: the system's active one. |
| `XR_LOADER_DEBUG` | Set it to `all` to see the OpenXR loader's own messages. |
| `PMI_SIZE`, `OMPI_COMM_WORLD_SIZE`, `SLURM_STEP_NUM_TASKS` | An MPI launcher sets one of these. Above 1, `sweep` and `cube` use its ranks. |
| `PYTHONIOENCODING` | The encoding of redirected output. Omitted: UTF-8. |

## Exit status

[Outputs](outputs.md#exit-statuses) says what each status means.
"""

OWN_GROUPS = "Arguments", "Parameters"


def page() -> str:
    names = {
        audience: [function.__name__ for function in functions]
        for audience, functions in cli.COMMANDS.items()
    }
    commands = {name: groups_of(name) for each in names.values() for name in each}
    users = Counter(title for groups in commands.values() for title in groups)
    shared = {
        title: entries
        for groups in commands.values()
        for title, entries in groups.items()
        if title not in OWN_GROUPS and users[title] > 1
    }

    contents = [
        f"- **For {audience}:** {links(f'`{name}`' for name in each)}"
        for audience, each in names.items()
    ]
    contents.append(f"- **Shared:** {links(f'{title} flags' for title in shared)}")
    contents.append(f"- **Also:** {links(['Environment variables', 'Exit status'])}")
    blocks = [OPENING, "\n".join(contents)]
    for name, groups in commands.items():
        own = [entry for title in groups if title not in shared for entry in groups[title]]
        also = links(f"{title} flags" for title in groups if title in shared)
        blocks += [f"## `{name}`", *_description(name), fenced("text", _usage(name, own))]
        blocks += [_table(own), f"It also takes the {also}." if also else ""]
    for title, entries in shared.items():
        takers = links(f"`{name}`" for name, groups in commands.items() if title in groups)
        blocks += [f"## {title} flags", f"For {takers}.", _table(entries)]
    return joined([*blocks, ENDING])


def groups_of(name: str) -> dict[str, list[Any]]:
    """A command's entries in `--help`, by the title of their group."""
    arguments = cli.app[name].assemble_argument_collection(
        default_parameter=cli.app.default_parameter, parse_docstring=True
    )
    found = {}
    for group in sorted(arguments.groups, key=lambda group: group.name not in OWN_GROUPS):
        panel = create_parameter_help_panel(group, arguments.filter_by(group=group), "plaintext")
        if group.show and panel.entries:
            found[group.name] = [cli._tidied(entry) for entry in panel.entries]
    return found


def _description(name: str) -> list[str]:
    """The paragraphs of a command's docstring, up to its parameters."""
    text = cli.app[name].default_command.__doc__.partition("Parameters\n")[0]
    return [prose(paragraph) for paragraph in text.split("\n\n")]


def _usage(name: str, entries: list[Any]) -> str:
    words = ["orndroids", name]
    repeated = inspect.getfullargspec(cli.app[name].default_command).varargs
    for entry in entries:
        if label := entry.positional_label:
            label += "..." if label.lower() == repeated else ""
            words.append(label if entry.required else f"[{label}]")
        elif entry.required:
            words += [entry.names[0], entry.metavar]
    return " ".join([*words, "[FLAGS]"] if entries else words)


def _table(entries: list[Any]) -> str:
    rows = []
    for entry in entries:
        names = ", ".join(f"`{label}`" for label in entry.display_labels_with_metavar)
        default = f"`{entry.default}`" if entry.default else ""
        meaning = prose(entry.description.primary_renderable.plain)
        if entry.choices:
            meaning = with_allowed(meaning, f"One of {one_of(entry.choices)}.")
        rows.append((names, "required" if entry.required else default, meaning))
    return table(("Argument", "Default", "Meaning"), rows)
