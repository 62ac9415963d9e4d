"""The command line. Commands import what they need when they run, so `--help` is instant."""

import logging
import os
import sys

from cyclopts import App, CycloptsError, Parameter

from orndroids.cli import cube, lab, pictures, scenes, viewing
from orndroids.errors import InputError, OrndroidsError
from orndroids.version import __version__

app = App(
    name="orndroids",
    help="Watch tribes of Orns flock. SCENE is a preset's name or a TOML file.",
    help_format="plaintext",
    version=f"orndroids {__version__}",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for _module in (viewing, scenes, pictures, lab, cube):
    _module.register(app)


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except (CycloptsError, InputError) as error:
        return _complain(error, 2)
    except BrokenPipeError:
        # Python flushes again on the way out, and would complain of the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (OrndroidsError, OSError) as error:
        return _complain(error, 1)
    except MemoryError:
        return _complain("out of memory. Try a smaller numB or picture.", 1)
    except KeyboardInterrupt:
        return _complain("interrupted.", 1)
    return 0


def _complain(message: object, status: int) -> int:
    # Messages quote users' files, whose control characters must not reach the terminal.
    text = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(message))
    print(f"orndroids: {text}", file=sys.stderr)
    return status


def main() -> None:
    """The `orndroids` command. Notices go to standard error, through the package's logger."""
    notices = logging.getLogger("orndroids")
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)
    sys.exit(run(sys.argv[1:]))
