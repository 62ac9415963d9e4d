"""Remake the README's animations and the gallery: python -m tests.render.gallery [NAME…]"""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from orndroids import Simulation, load_scene, record
from orndroids.filming.offline import open_renderer
from orndroids.filming.shot import plan_shot
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player
from tests.export.test_in_chromium import CHROMIUM, FLAGS

FOLDER = Path(__file__).parents[2] / "docs" / "images"
STILL_BYTES = 120_000
ANIMATION_BYTES = 1_950_000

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
    "three-rules": ("three-rules", 7, {"brains.lesson.start": "all three"}),
    "sheepdog": ("sheepdog", 5, {}),
    "bees": ("bees", 20, {}),
    "pigeons": ("pigeons", 9, {}),
    "geese": ("geese", 26, {}),
    "ants": ("ants", 40, {}),
    "aquarium": ("aquarium", 15, {}),
    "drones": ("drones", 25, {}),
    "crossing": ("crossing", 60, {}),
    "fireflies": ("fireflies", 30, {}),
    "outbreak": ("outbreak", 15, {}),
    "particle-life": ("particle-life", 30, {}),
    "couzin-swarm": ("couzin-swarm", 100, {}),
    "couzin-torus": ("couzin-torus", 150, {"seed": 3}),
    "couzin-parallel": ("couzin-parallel", 100, {}),
    "vicsek": ("vicsek", 10, {}),
    "informed-leaders": ("informed-leaders", 30, {}),
    "theme-dusk": ("default", 20, {"look.theme": "dusk", "look.shape": "bird"}),
    "theme-deep-sea": ("default", 20, {"look.theme": "deep-sea", "look.shape": "fish"}),
    "theme-meadow": ("default", 20, {"look.theme": "meadow", "look.shape": "bird"}),
    "theme-light": ("default", 20, {"look.theme": "light"}),
    "equirect": ("default", 10, {}),
}
# The same for each clip, and its size, seconds and frames a second.
ANIMATIONS = {
    "flock": ("default", 6, {}, (800, 400), 4, 25),
    "murmuration": ("starlings", 30, {}, (704, 396), 5, 15),
}


def pictures(
    source: str | Path, after: float, changes: dict, size: tuple[int, int], **shot
) -> list:
    """A still or a clip's frames, drawn at twice the size and reduced."""
    scene = load_scene(source, **changes)
    plan = plan_shot(FOLDER / "unwritten.png", size=(2 * size[0], 2 * size[1]), **shot)
    with open_renderer(plan) as renderer:
        drawn = renderer.pictures(Player(LiveSource(Simulation(scene))), after)
        return [image.resize(size, Image.Resampling.LANCZOS) for image in drawn]


def save_still(image: Image.Image, name: str) -> Path:
    """Write a picture at the best quality that fits the limit."""
    path = FOLDER / f"{name}.webp"
    for quality in range(86, 0, -4):
        image.save(path, quality=quality, method=6)
        if path.stat().st_size < STILL_BYTES:
            break
    return path


def best_mill(preset: str, after: float, changes: dict) -> tuple[str, float, dict]:
    """The fullest ring of the next 200 seconds, seen along the axis that it turns about."""
    sim, best = Simulation(load_scene(preset, **changes)), (-np.inf, 0.0, np.zeros(3))
    sim.step(round(after * sim.scene.tick_rate))
    for _ in range(200):
        sim.step(round(sim.scene.tick_rate))
        frame = sim.frame()
        offset = frame.position - frame.position.mean(axis=0)
        radius = np.linalg.norm(offset, axis=1, keepdims=True)
        axis = np.cross(offset / radius, frame.heading).mean(axis=0)
        lopsided = np.linalg.norm(frame.heading.mean(axis=0)) + radius.std() / radius.mean()
        best = max(best, (np.linalg.norm(axis) - lopsided, frame.time, axis))
    _, time, axis = best
    x, y, z = axis * np.sign(axis[1]) / np.linalg.norm(axis)
    azimuth, elevation = np.degrees([np.arctan2(x, z), np.arcsin(y)]).tolist()
    return preset, time, changes | {"look.azimuth": azimuth, "look.elevation": elevation}


def still(name: str) -> None:
    if name == "equirect":
        (image,) = pictures(*STILLS[name], (1200, 600), projection="equirect")
    elif name == "couzin-torus":
        (image,) = pictures(*best_mill(*STILLS[name]), (800, 450))
    else:
        (image,) = pictures(*STILLS[name], (1200, 675) if name == "aquarium" else (800, 450))
    save_still(image, name)


def contact_sheet() -> None:
    """The starlings at 20, 40 and 60 seconds, with a row for each of the first three seeds."""
    width, height = size = 800, 450
    sheet = Image.new("RGB", (3 * (width + 4) - 4, 3 * (height + 4) - 4))
    for seed in range(3):
        moments = pictures("starlings", 20, {"seed": seed}, size, seconds=50, fps=0.1)[::2]
        for column, image in enumerate(moments):
            sheet.paste(image, (column * (width + 4), seed * (height + 4)))
    sheet.save(FOLDER / "starlings.webp", quality=90, method=6)


def film_sheet() -> None:
    """The film, every two and a half seconds."""
    width, height = size = 533, 300
    sheet = Image.new("RGB", (3 * width, 4 * height))
    for place, image in enumerate(pictures("film", 2, {}, size, seconds=30, fps=2)[::5]):
        sheet.paste(image, (place % 3 * width, place // 3 * height))
    sheet.save(FOLDER / "film.webp", quality=86, method=6)


def exported_page() -> None:
    """The default scene's page in Chromium, paused halfway through."""
    sim = Simulation(load_scene("default"))
    sim.step(round(19 * sim.scene.tick_rate))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "flock.html")
        record(sim, path, seconds=2)
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        page = browser.new_page(viewport={"width": 960, "height": 540})
        page.goto(f"{path.as_uri()}#t=1")
        page.locator("footer").wait_for()
        save_still(Image.open(io.BytesIO(page.screenshot())), "page")


def animation(name: str) -> None:
    """A clip at the best quality that fits the limit."""
    *flight, seconds, fps = ANIMATIONS[name]
    first, *rest = pictures(*flight, seconds=seconds, fps=fps)
    path, duration = FOLDER / f"{name}.webp", 1000 // fps
    for quality in range(84, 0, -4):
        first.save(
            path,
            save_all=True,
            append_images=rest,
            duration=duration,
            loop=0,
            quality=quality,
            kmax=1,
        )
        if path.stat().st_size < ANIMATION_BYTES:
            return


if __name__ == "__main__":
    for wanted in sys.argv[1:] or (*ANIMATIONS, "starlings", "film", "page", *STILLS):
        if wanted in ANIMATIONS:
            animation(wanted)
        elif wanted == "starlings":
            contact_sheet()
        elif wanted == "film":
            film_sheet()
        elif wanted == "page":
            exported_page()
        else:
            still(wanted)
        print(FOLDER / f"{wanted}.webp")
