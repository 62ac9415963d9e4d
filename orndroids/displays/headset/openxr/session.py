"""An OpenXR session. `link.Session` says what each call does."""

import ctypes
from collections.abc import Iterator
from contextlib import suppress

import moderngl
import xr

from orndroids.displays.cube.head import Head
from orndroids.displays.headset.eyes import Eye, Tracking
from orndroids.displays.headset.link import HeadsetError, Paint
from orndroids.displays.headset.openxr.controllers import Controllers
from orndroids.displays.headset.openxr.graphics import Swapchain, graphics_binding
from orndroids.displays.headset.openxr.runtime import Runtime, reported
from orndroids.displays.headset.openxr.space import VALID, PlaySpace
from orndroids.render.view import Array

_STEREO = xr.ViewConfigurationType.PRIMARY_STEREO


class OpenXRSession:
    """It draws with the current OpenGL context, and closes the runtime when it is closed itself."""

    def __init__(self, runtime: Runtime, ctx: moderngl.Context, rest: Array) -> None:
        self._runtime, self._ctx = runtime, ctx
        try:
            self._open(runtime.instance, runtime.system, ctx, rest)
        except HeadsetError as error:
            self.close()
            raise HeadsetError(
                f"the OpenXR runtime would not start a session ({error}). Close any other program "
                "that uses the headset, and run Orndroids on the graphics card that drives it."
            ) from error

    @reported()
    def _open(self, instance: xr.Instance, system: int, ctx: moderngl.Context, rest: Array) -> None:
        self._binding = graphics_binding()
        info = xr.SessionCreateInfo(system_id=system, next=self._binding)
        self._handle = session = xr.create_session(instance, info)
        self._space = PlaySpace(session, rest)
        self._head = xr.create_reference_space(
            session, xr.ReferenceSpaceCreateInfo(xr.ReferenceSpaceType.VIEW)
        )
        self._controllers = Controllers(instance, session)
        self._blend_mode = xr.enumerate_environment_blend_modes(instance, system, _STEREO)[0]
        views = xr.enumerate_view_configuration_views(instance, system, _STEREO)
        self._size = (
            max(view.recommended_image_rect_width for view in views),
            max(view.recommended_image_rect_height for view in views),
        )
        self._swapchains = [Swapchain(ctx, session, self._size) for _ in views]

    def states(self) -> Iterator[str]:
        with reported(), suppress(xr.EventUnavailable):
            while True:
                event = xr.poll_event(self._runtime.instance)
                if event.type == xr.StructureType.EVENT_DATA_INSTANCE_LOSS_PENDING:
                    yield "loss_pending"
                elif event.type == xr.StructureType.EVENT_DATA_SESSION_STATE_CHANGED:
                    change = xr.EventDataSessionStateChanged.from_buffer(event)
                    yield xr.SessionState(change.state).name.lower()

    @reported()
    def begin(self) -> None:
        xr.begin_session(self._handle, xr.SessionBeginInfo(_STEREO))

    @reported()
    def end(self) -> None:
        xr.end_session(self._handle)

    @reported()
    def wait(self) -> float:
        frame = xr.wait_frame(self._handle, xr.FrameWaitInfo())
        self._time, self._wanted = frame.predicted_display_time, frame.should_render
        with suppress(xr.FrameDiscarded):
            xr.begin_frame(self._handle, xr.FrameBeginInfo())
        return self._time / 1e9

    @reported()
    def track(self) -> Tracking | None:
        if not self._wanted:
            return None
        hands = self._controllers.read(self._space, self._time)
        head = self._space.locate(self._head, self._time)
        asked = xr.ViewLocateInfo(_STEREO, self._time, self._space.handle)
        state, self._views = xr.locate_views(self._handle, asked)
        if not head or state.view_state_flags & VALID != VALID:
            return None
        return Tracking(Head(*head), tuple(map(self._eye, self._views)), hands)

    def _eye(self, view: xr.View) -> Eye:
        fov = view.fov
        angles = fov.angle_left, fov.angle_right, fov.angle_down, fov.angle_up
        return Eye(*self._space.in_room(view.pose), angles)

    @reported()
    def show(self, eyes: tuple[Eye, ...], paint: Paint) -> None:
        layers = []
        if eyes:
            # The left eye is last, and so is still there for the mirror.
            for eye, swapchain in zip(eyes[::-1], self._swapchains[::-1], strict=True):
                swapchain.fill(paint(eye, self._size))
            views = [
                xr.CompositionLayerProjectionView(view.pose, view.fov, swapchain.whole)
                for view, swapchain in zip(self._views, self._swapchains, strict=True)
            ]
            layer = xr.CompositionLayerProjection(space=self._space.handle, views=views)
            layers.append(ctypes.byref(layer))
        xr.end_frame(self._handle, xr.FrameEndInfo(self._time, self._blend_mode, layers=layers))

    def close(self) -> None:
        self._ctx.finish()  # OpenXR frees a swapchain only once nothing is drawing into it.
        self._runtime.close()
