"""Remake the README's animation and the gallery's pictures: python docs/images/remake.py [NAME…]"""

import sys
from pathlib import Path

from PIL import Image

from orndroids import Simulation, load_scene
from orndroids.recording.footage import Flight
from orndroids.recording.shot import plan_shot
from orndroids.recording.studio import open_studio

FOLDER = Path(__file__).parent
ANIMATION_BYTES = 2_000_000

# Each picture's preset, how many seconds it flies first, and what is changed in it.
STILLS = {
    "default": ("default", 20, {}),
    "classic": ("classic", 20, {}),
    "ten-tribes": ("ten-tribes", 20, {}),
    "flat": ("flat", 20, {}),
    "crowd": ("crowd", 8, {}),
    "wanders": ("wanders", 15, {}),
    "roam": ("roam", 15, {}),
    "herbivores": ("herbivores", 15, {}),
    "predators": ("predators", 20, {}),
    "obstacles": ("obstacles", 15, {}),
    "sentries": ("sentries", 15, {}),
    "foragers": ("foragers", 15, {}),
    "ecosystem": ("ecosystem", 30, {}),
    "starlings": ("starlings", 40, {}),
    "couzin-swarm": ("couzin-swarm", 100, {}),
    "couzin-torus": ("couzin-torus", 250, {}),
    "couzin-parallel": ("couzin-parallel", 100, {}),
    "vicsek": ("vicsek", 10, {}),
    "theme-dusk": ("default", 20, {"look.theme": "dusk", "look.shape": "bird"}),
    "theme-deep-sea": ("default", 20, {"look.theme": "deep-sea", "look.shape": "fish"}),
    "theme-light": ("default", 20, {"look.theme": "light"}),
    "equirect": ("default", 10, {}),
}


def pictures(preset: str, after: float, changes: dict, size: tuple[int, int], **shot) -> list:
    """A still or a clip's frames, drawn at twice the size and reduced."""
    scene = load_scene(preset, **changes)
    plan = plan_shot(FOLDER / "unwritten.png", size=(2 * size[0], 2 * size[1]), **shot)
    with open_studio(plan) as studio:
        footage = Flight(Simulation(scene), round(after * scene.tick_rate))
        return [image.resize(size, Image.Resampling.LANCZOS) for image in studio.pictures(footage)]


def still(name: str) -> None:
    if name == "equirect":
        (image,) = pictures(*STILLS[name], (1200, 600), projection="equirect")
    else:
        (image,) = pictures(*STILLS[name], (1200, 675) if name == "starlings" else (800, 450))
    image.save(FOLDER / f"{name}.webp", quality=86, method=6)


def animation() -> None:
    """The tribes as they finish sorting themselves, at the best quality that fits the limit."""
    first, *rest = pictures("default", 5, {"look.zoom": 1.08}, (800, 400), seconds=5, fps=25)
    path = FOLDER / "flock.webp"
    for quality in range(80, 0, -6):
        first.save(path, save_all=True, append_images=rest, duration=40, loop=0, quality=quality)
        if path.stat().st_size < ANIMATION_BYTES:
            return


if __name__ == "__main__":
    for wanted in sys.argv[1:] or ("flock", *STILLS):
        if wanted == "flock":
            animation()
        else:
            still(wanted)
        print(FOLDER / f"{wanted}.webp")
