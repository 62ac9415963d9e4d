"""All that calls pyopenxr: the runtime, its session, its pictures and its controllers."""

import ctypes
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import moderngl
import numpy as np
import xr

from orndroids.base.errors import OrndroidsError
from orndroids.render import Target
from orndroids.render.camera.view import Array
from orndroids.rooms.headset.link import Eye, HeadsetError, PaintEye, Tracking
from orndroids.rooms.headset.profiles import HANDS, PROFILES, bindings, control_names
from orndroids.rooms.person import ACTIONS, Hand, Head, from_quaternion

_NO_RUNTIME = (
    "no OpenXR runtime is running. Start SteamVR, Meta Quest Link, Monado or WiVRn, "
    "and make it the active OpenXR runtime in its settings."
)
_NO_OPENGL = (
    "the active OpenXR runtime takes no OpenGL. Make one that does active, such as SteamVR."
)
_NO_HEADSET = "the OpenXR runtime finds no headset. Connect one, and switch it on."

_Pose = tuple[Array, Array]  # a position, and a rotation that multiplies columns

# A view's flags have the same two bits.
_VALID = xr.SpaceLocationFlags.ORIENTATION_VALID_BIT | xr.SpaceLocationFlags.POSITION_VALID_BIT

_SRGB_FORMATS = 0x8C43, 0x8C41  # GL_SRGB8_ALPHA8 and GL_SRGB8

_ACTION_TYPES = dict.fromkeys(ACTIONS, xr.ActionType.BOOLEAN_INPUT) | {
    "aim": xr.ActionType.POSE_INPUT,
    "stick": xr.ActionType.VECTOR2F_INPUT,
}

_STEREO = xr.ViewConfigurationType.PRIMARY_STEREO


# The runtime.


class Runtime:
    """A connection to the active runtime. Closing it frees all that was made from it."""

    def __init__(self) -> None:
        info = xr.InstanceCreateInfo(
            application_info=xr.ApplicationInfo("Orndroids"),
            enabled_extension_names=[xr.KHR_OPENGL_ENABLE_EXTENSION_NAME],
        )
        try:
            with _quiet():
                self.instance = xr.create_instance(info)
        except xr.ExtensionNotPresentError as error:
            raise HeadsetError(_NO_OPENGL) from error
        except xr.XrException as error:
            raise HeadsetError(_NO_RUNTIME) from error
        try:
            self.system = xr.get_system(self.instance, xr.SystemGetInfo())
            self.gl_version = max((3, 3), self._least_opengl())
        except xr.XrException as error:
            self.close()
            raise HeadsetError(_NO_HEADSET) from error

    def _least_opengl(self) -> tuple[int, int]:
        """No session may be made until this is asked. pyopenxr's wrapper loads only on Windows."""
        address = xr.get_instance_proc_addr(self.instance, "xrGetOpenGLGraphicsRequirementsKHR")
        ask = ctypes.cast(address, xr.PFN_xrGetOpenGLGraphicsRequirementsKHR)
        needs = xr.GraphicsRequirementsOpenGLKHR()
        result = xr.check_result(xr.Result(ask(self.instance, self.system, ctypes.byref(needs))))
        if result.is_exception():
            raise result
        return needs.min_api_version_supported.major, needs.min_api_version_supported.minor

    def close(self) -> None:
        """Disconnect, even from a runtime that has gone."""
        if self.instance:
            with suppress(xr.XrException), _quiet():
                xr.destroy_instance(self.instance)
        self.instance = None


@contextmanager
def _as_headset_error() -> Iterator[None]:
    """Raise OpenXR's failures as HeadsetError, with its name for each."""
    try:
        yield
    except xr.ResultException as error:
        result = error.get_result_enum()
        raise HeadsetError(f"XR_{result.name}" if result else str(error)) from error


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the pages that loaders and runtimes print at each failed try, unless they are wanted."""
    if "XR_LOADER_DEBUG" in os.environ or not sys.stderr:
        yield
        return
    sys.stderr.flush()
    stderr, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)


# The session and its parts.


class OpenXRSession:
    """A link.py `Session`, which draws with the current OpenGL context and owns its runtime."""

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

    @_as_headset_error()
    def _open(self, instance: xr.Instance, system: int, ctx: moderngl.Context, rest: Array) -> None:
        self._binding = _graphics_binding()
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
        with _as_headset_error(), suppress(xr.EventUnavailable):
            while True:
                event = xr.poll_event(self._runtime.instance)
                if event.type == xr.StructureType.EVENT_DATA_INSTANCE_LOSS_PENDING:
                    yield "loss_pending"
                elif event.type == xr.StructureType.EVENT_DATA_SESSION_STATE_CHANGED:
                    change = xr.EventDataSessionStateChanged.from_buffer(event)
                    yield xr.SessionState(change.state).name.lower()

    @_as_headset_error()
    def begin(self) -> None:
        xr.begin_session(self._handle, xr.SessionBeginInfo(_STEREO))

    @_as_headset_error()
    def end(self) -> None:
        xr.end_session(self._handle)

    @_as_headset_error()
    def wait(self) -> float:
        frame = xr.wait_frame(self._handle, xr.FrameWaitInfo())
        self._time, self._wanted = frame.predicted_display_time, frame.should_render
        with suppress(xr.FrameDiscarded):
            xr.begin_frame(self._handle, xr.FrameBeginInfo())
        return self._time / 1e9

    @_as_headset_error()
    def track(self) -> Tracking | None:
        if not self._wanted:
            return None
        hands = self._controllers.read(self._space, self._time)
        head = self._space.locate(self._head, self._time)
        asked = xr.ViewLocateInfo(_STEREO, self._time, self._space.handle)
        state, self._views = xr.locate_views(self._handle, asked)
        if not head or state.view_state_flags & _VALID != _VALID:
            return None
        eyes = tuple(map(self._eye, self._views))
        return Tracking(Head(*head), eyes, hands, self._controllers.names())

    def _eye(self, view: xr.View) -> Eye:
        fov = view.fov
        angles = fov.angle_left, fov.angle_right, fov.angle_down, fov.angle_up
        return Eye(*self._space.in_room(view.pose), angles)

    @_as_headset_error()
    def show(self, eyes: tuple[Eye, ...], paint: PaintEye) -> None:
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


class PlaySpace:
    """OpenXR's local space, which is level, and which the wearer can recentre.

    Its origin is where the head started. That is `rest` in the room, for one who sits or stands.
    """

    def __init__(self, session: xr.Session, rest: Array) -> None:
        self.handle = xr.create_reference_space(
            session, xr.ReferenceSpaceCreateInfo(xr.ReferenceSpaceType.LOCAL)
        )
        self._rest = rest

    def in_room(self, pose: xr.Posef) -> _Pose:
        """A pose that is given in this space."""
        at, turn = pose.position, pose.orientation
        rotation = from_quaternion((turn.x, turn.y, turn.z, turn.w))
        return self._rest + np.array([at.x, at.y, at.z]), rotation

    def locate(self, space: xr.Space, time: int) -> _Pose | None:
        """Where something is at a time, if the runtime knows."""
        location = xr.locate_space(space, self.handle, time)
        return self.in_room(location.pose) if location.location_flags & _VALID == _VALID else None


def _graphics_binding() -> Any:
    """The current OpenGL context, as OpenXR describes one."""
    if sys.platform == "win32":
        from OpenGL import WGL

        return xr.GraphicsBindingOpenGLWin32KHR(WGL.wglGetCurrentDC(), WGL.wglGetCurrentContext())

    from OpenGL import GLX

    display, context = GLX.glXGetCurrentDisplay(), GLX.glXGetCurrentContext()
    if not context:
        raise HeadsetError("a headset needs its window on X11 or XWayland. Set DISPLAY.")
    number, screen, visual, count = (ctypes.c_int() for _ in range(4))
    GLX.glXQueryContext(display, context, GLX.GLX_FBCONFIG_ID, number)
    GLX.glXQueryContext(display, context, GLX.GLX_SCREEN, screen)
    wanted = (ctypes.c_int * 3)(GLX.GLX_FBCONFIG_ID, number.value, 0)
    config = GLX.glXChooseFBConfig(display, screen.value, wanted, count)[0]
    GLX.glXGetFBConfigAttrib(display, config, GLX.GLX_VISUAL_ID, visual)
    drawable = GLX.glXGetCurrentDrawable()
    return xr.GraphicsBindingOpenGLXlibKHR(display, visual.value, config, drawable, context)


class Swapchain:
    """The images that one eye's pictures take turns in.

    Our pictures are in sRGB already, and OpenGL converts nothing unless asked. So the bytes are
    copied as they are, into a format that tells the runtime what they mean.
    """

    def __init__(self, ctx: moderngl.Context, session: xr.Session, size: tuple[int, int]) -> None:
        self._ctx = ctx
        offered = list(xr.enumerate_swapchain_formats(session))
        formats = [each for each in _SRGB_FORMATS if each in offered]
        if not formats:
            raise HeadsetError("it takes no sRGB pictures")
        info = xr.SwapchainCreateInfo(
            usage_flags=xr.SwapchainUsageFlags.COLOR_ATTACHMENT_BIT
            | xr.SwapchainUsageFlags.SAMPLED_BIT,
            format=formats[0],
            sample_count=1,
            width=size[0],
            height=size[1],
            face_count=1,
            array_size=1,
            mip_count=1,
        )
        self._handle = xr.create_swapchain(session, info)
        self.whole = xr.SwapchainSubImage(self._handle, xr.Rect2Di(extent=xr.Extent2Di(*size)))
        images = xr.enumerate_swapchain_images(self._handle, xr.SwapchainImageOpenGLKHR)
        # The textures are the runtime's to free.
        self._images = [ctx.external_texture(each.image, size, 4, 0, "f1") for each in images]

    def fill(self, picture: Target) -> None:
        """Copy a picture into the next image."""
        index = xr.acquire_swapchain_image(self._handle, xr.SwapchainImageAcquireInfo())
        xr.wait_swapchain_image(self._handle, xr.SwapchainImageWaitInfo(xr.INFINITE_DURATION))
        # An image is ours only from here until its release. At other times it may have no storage.
        try:
            framebuffer = self._ctx.framebuffer([self._images[index]])
        except moderngl.Error as error:
            # No HeadsetError, since a new session would fail in the same way.
            raise OrndroidsError(
                f"OpenGL cannot draw into the headset's pictures ({error}). "
                "Run Orndroids on the graphics card that drives the headset."
            ) from error
        picture.present(lambda: framebuffer)
        picture.use()  # moderngl would go on binding the image, even once it is freed.
        framebuffer.release()
        xr.release_swapchain_image(self._handle, xr.SwapchainImageReleaseInfo())


class Controllers:
    """Declares our actions to the runtime, where the wearer may bind them to other buttons."""

    def __init__(self, instance: xr.Instance, session: xr.Session) -> None:
        self._instance, self._session = instance, session
        self._paths = {hand: xr.string_to_path(instance, f"/user/hand/{hand}") for hand in HANDS}
        self._set = xr.create_action_set(instance, xr.ActionSetCreateInfo("hands", "Hands"))
        self._actions = {
            name: xr.create_action(
                self._set,
                xr.ActionCreateInfo(
                    name,
                    kind,
                    subaction_paths=list(self._paths.values()),
                    localized_action_name=name.capitalize(),
                ),
            )
            for name, kind in _ACTION_TYPES.items()
        }
        for profile in PROFILES:
            try:
                self._suggest(instance, profile)
            except xr.PathUnsupportedError:
                logging.getLogger("orndroids").warning("The runtime does not know %s.", profile)
        attached = xr.SessionActionSetsAttachInfo(action_sets=[self._set])
        xr.attach_session_action_sets(session, attached)
        self._aims = {
            hand: xr.create_action_space(
                session, xr.ActionSpaceCreateInfo(self._actions["aim"], path)
            )
            for hand, path in self._paths.items()
        }

    def _suggest(self, instance: xr.Instance, profile: str) -> None:
        """Tell the runtime our bindings for one kind of controller."""
        suggested = [
            xr.ActionSuggestedBinding(self._actions[action], xr.string_to_path(instance, path))
            for action, path in bindings(profile)
        ]
        named = xr.string_to_path(instance, f"/interaction_profiles/{profile}")
        xr.suggest_interaction_profile_bindings(
            instance, xr.InteractionProfileSuggestedBinding(named, suggested_bindings=suggested)
        )

    def names(self) -> dict[str, str]:
        """What prompts call the controls of the right controller, or else of the left."""
        for hand, path in reversed(self._paths.items()):
            state = xr.get_current_interaction_profile(self._session, path)
            if state.interaction_profile:
                profile = xr.path_to_string(self._instance, state.interaction_profile)
                return control_names(profile.removeprefix("/interaction_profiles/"), hand)
        return {}

    def read(self, space: PlaySpace, time: int) -> dict[str, Hand]:
        """The hands that are tracked. There are none while the runtime's own menu has them."""
        active = [xr.ActiveActionSet(self._set, xr.NULL_PATH)]
        try:
            xr.sync_actions(self._session, xr.ActionsSyncInfo(active_action_sets=active))
        except xr.SessionNotFocused:
            return {}
        hands = {}
        for hand, path in self._paths.items():
            if pose := space.locate(self._aims[hand], time):
                queries = {
                    name: xr.ActionStateGetInfo(action, path)
                    for name, action in self._actions.items()
                }
                held = frozenset(
                    name
                    for name in ACTIONS
                    if xr.get_action_state_boolean(self._session, queries[name]).current_state
                )
                stick = xr.get_action_state_vector2f(self._session, queries["stick"]).current_state
                position, rotation = pose
                hands[f"{hand} hand"] = Hand(position, rotation, held, (stick.x, stick.y))
        return hands
