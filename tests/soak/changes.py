"""How long frames take across a show's changes of scene, in a window on a private display.

python -m tests.soak.changes [SHOW] [--cold]

Times are the processor's, with drawing on one thread, so other work on the machine changes little.
"""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter, defaultdict
from statistics import median

from tests.viewer.window.desktop import Desktop

SECONDS = 3  # of each scene


def measure(show):
    """Play one lap and a scene, and print a row for each change."""
    import moderngl
    from numba.core import event

    from orndroids.cli import run
    from orndroids.scene import show as show_file
    from orndroids.scene.show import find_show, load_show
    from orndroids.viewer.app import App
    from orndroids.viewer.player.player import Player

    load, scenes = show_file.load_show, load_show(find_show(show)).scenes
    brief = tuple(entry.model_copy(update={"duration": SECONDS}) for entry in scenes)
    show_file.load_show = lambda path: load(path).model_copy(update={"scenes": brief, "fade": 1})
    times, names, counts = defaultdict(list), {}, Counter()
    cut = [None]

    def timed(method, state_of):
        def wrapped(self, seconds):
            began = time.thread_time()
            method(self, seconds)
            state = state_of(self)
            times[method.__name__, state.cuts].append(1000 * (time.thread_time() - began))
            names[state.cuts], cut[0] = state.name, state.cuts
            if isinstance(self, App) and len(names) > len(scenes) + 1:
                self.window.close()

        return wrapped

    class Compiles(event.Listener):
        def on_start(self, _):
            counts["kernels", cut[0]] += 1

        def on_end(self, _):
            pass

    link = moderngl.Context.program
    moderngl.Context.program = lambda *a, **k: counts.update([("shaders", cut[0])]) or link(*a, **k)
    event.register("numba:compile", Compiles())
    App.draw_frame = timed(App.draw_frame, lambda app: app.state)
    Player.advance = timed(Player.advance, lambda player: player.state)
    leave, os._exit = os._exit, lambda _: None
    run([show, "--kiosk", "--size", "640x360"])
    print(f"Before the first frame: {counts['kernels', None]} functions compiled.")
    print(
        "| Change to | Longest frame | Usual frame | Longest advance | Usual advance | Compiled |"
    )
    print("|---|---|---|---|---|---|")
    for number in sorted(names)[1:-1]:
        both = (times[kind, number] for kind in ("draw_frame", "advance"))
        cells = [f"{pick(each):.0f} ms" for each in both for pick in (max, median)]
        compiled = f"{counts['kernels', number]} kernels, {counts['shaders', number]} shaders"
        print(f"| {' | '.join([names[number], *cells, compiled])} |", flush=True)
    leave(0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("show", nargs="?", default="showcase")
    parser.add_argument("--cold", action="store_true", help="with no cached kernels or shaders")
    given = parser.parse_args()
    with Desktop() as desktop, tempfile.TemporaryDirectory() as empty:
        cold = {"NUMBA_CACHE_DIR": empty, "MESA_SHADER_CACHE_DISABLE": "true"} if given.cold else {}
        code = "import sys, tests.soak.changes as it; it.measure(sys.argv[1])"
        env = {"LP_NUM_THREADS": "0", **cold}
        program = desktop.start([sys.executable, "-c", code, given.show], env=env)
        program.process.wait()
        print(program.output)


if __name__ == "__main__":
    main()
