"""`--help` and `presets` sort what they list by who needs it."""

import re
import sys

from orndroids import cli
from orndroids.base.files import AUDIENCES, presets_by_audience
from orndroids.cli.scenes import presets


def test_help_lists_every_command_under_an_audience_with_view_first(command):
    shown = command("--help").stdout
    grouped = shown[shown.index("For everyone") : shown.index("--version")]
    listed = re.findall(r"(?m)^\W ([a-z]+)  ", grouped)
    assert listed[0] == "view"
    assert sorted(listed) == sorted(name for name in cli.app if not name.startswith("-"))
    assert grouped.index("For animators") < grouped.index("render ") < grouped.index("For research")


def test_every_preset_names_a_known_audience():
    assert tuple(presets_by_audience()) == AUDIENCES


def test_a_terminal_gets_presets_under_headings(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    presets()
    shown = capsys.readouterr().out
    assert shown.startswith("For everyone\n  default ") and "(For" not in shown
    assert shown.index("For researchers") < shown.index("vicsek") < shown.index("For operators")
