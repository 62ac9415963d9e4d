"""The real command, for one rank of the soak. SIGUSR1 asks what it holds, and SIGUSR2 restarts.

A kiosk has no key for a restart, so the signal sends the command that the panel would.
"""

import gc
import os
import signal
import sys
from pathlib import Path

from orndroids.cli import main
from orndroids.viewer.player.player import Player

restarts = []


def count_blocks(*_) -> None:
    """Write down Python's blocks in use, which show a leak long before the megabytes do."""
    gc.collect()
    sys._clear_type_cache()  # It keeps the last few thousand names that were looked up.
    draft = Path(f"{os.getpid()}.draft")
    draft.write_text(str(sys.getallocatedblocks()))
    draft.rename(draft.with_suffix(".blocks"))


def advance(player: Player, seconds: float, advance=Player.advance) -> None:
    if restarts:
        player.send(restarts.pop())
    advance(player, seconds)


if __name__ == "__main__":
    signal.signal(signal.SIGUSR1, count_blocks)
    signal.signal(signal.SIGUSR2, lambda *_: restarts.append("restart"))
    Player.advance = advance
    main()
