"""How many samples a picture gets, and the memory that they take."""

import moderngl
import numpy as np
import pytest

from orndroids.base.errors import OrndroidsError
from orndroids.render import Presenter, Target
from orndroids.render.gl import target as target_module
from orndroids.render.gl.target import samples_that_fit
from orndroids.render.panorama import Panorama
from tests.render.frames import frame_of


@pytest.mark.parametrize(
    ("size", "wanted", "transparent", "samples"),
    [
        ((1280, 720), 8, False, 8),
        ((1280, 720), 4, False, 4),
        ((1280, 720), 0, False, 0),
        ((3840, 2160), 8, False, 8),
        ((3840, 2160), 8, True, 4),
        ((4096, 4096), 8, False, 4),
        ((4096, 4096), 8, True, 0),
        ((7680, 4320), 8, False, 0),
    ],
)
def test_samples_are_chosen_by_the_memory_that_they_need(size, wanted, transparent, samples):
    assert samples_that_fit(size, wanted, transparent) == samples


def test_samples_come_back_when_a_picture_shrinks(canvas, monkeypatch):
    monkeypatch.setattr(target_module, "SAMPLE_MEMORY", 100 * 100 * 4 * 8)
    target, found = canvas.own(Target(canvas.ctx, (1, 1), 4)), []
    for side in 100, 101, 100:
        target.resize((side, side))
        found.append(target.framebuffer.samples)
    assert found == [4, 0, 4]


def test_a_4k_dome_keeps_its_samples_in_a_third_of_the_memory(canvas, monkeypatch):
    """It is drawn at a sixteenth of the size each way, on a driver that claims 8 samples."""
    ctx, area, sampled, total = canvas.ctx, 16**2, [], []
    monkeypatch.setattr(target_module, "SAMPLE_MEMORY", target_module.SAMPLE_MEMORY // area)
    most = ctx.max_samples
    monkeypatch.setattr(moderngl.Context, "max_samples", 8)

    def counting(make):
        def counted(size, *arguments, samples=0, **named):
            total.append(size[0] * size[1] * 4 * max(samples, 1) * area)
            sampled.extend([(size, samples)] if samples else [])
            return make(size, *arguments, samples=min(samples, most), **named)

        return counted

    presenter = canvas.own(Presenter(ctx, samples=8, live=False))
    dome = canvas.own(Panorama(ctx, "fisheye"))
    presenter.upload(frame := frame_of((0, 9, 0)))
    dome.follow(frame, 0)
    dome.draw(presenter.renderer, presenter.target)  # The sky's map has one size for all pictures.
    for name in "texture", "renderbuffer", "depth_renderbuffer":
        monkeypatch.setattr(ctx, name, counting(getattr(ctx, name)))
    presenter.resize((4096 // 16, 4096 // 16))
    dome.draw(presenter.renderer, presenter.target)
    assert set(sampled) == {((256, 256), 4), ((172, 172), 8)}  # the picture, and one face
    assert sum(total) < 1.4e9


@pytest.mark.parametrize("samples", [0, 4])
def test_a_transparent_picture_keeps_its_opacity_when_presented(canvas, samples):
    source = canvas.own(Target(canvas.ctx, (4, 4), samples, transparent=True))
    copy = canvas.own(Target(canvas.ctx, (4, 4), transparent=True))
    source.framebuffer.clear(0.2, 0, 0, 0.2)
    source.present(lambda: copy.framebuffer)
    assert (np.asarray(copy.read()) == (255, 0, 0, 51)).all()


def test_a_driver_with_no_room_says_so(canvas, monkeypatch):
    def refuse(*_):
        raise moderngl.Error("the framebuffer is not complete (UNSUPPORTED)")

    target = canvas.own(Target(canvas.ctx, (1, 1)))
    monkeypatch.setattr(canvas.ctx, "framebuffer", refuse)
    canvas.target.use()
    with pytest.raises(OrndroidsError, match="no room for a picture of 9x9"):
        target.resize((9, 9))
