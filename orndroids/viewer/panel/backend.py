"""The Dear ImGui backend, which feeds it our events and draws its triangles."""

import ctypes

import moderngl
from slimgui import imgui, implot

from orndroids.viewer.panel import words
from orndroids.viewer.window import Blur, Button, CursorMove, Event, Key, Text, Wheel
from orndroids.viewer.window.cards import Overlay

_BUTTONS = {"left": 0, "right": 1, "middle": 2}
_RENAMED = {"left": "left_arrow", "right": "right_arrow", "kp_enter": "enter"}
_MODIFIERS = {"control": imgui.Key.MOD_CTRL, "super": imgui.Key.MOD_SUPER}


class Backend:
    """One ImGui context, laid out in points and drawn at the screen's own density."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self._overlay = Overlay(ctx, imgui.INDEX_SIZE)
        self._textures: dict[int, moderngl.Texture] = {}
        self._word_textures: dict[int, moderngl.Texture] = {}
        self._context = imgui.create_context()
        self._plots = implot.create_context()
        self._io = imgui.get_io()
        self._io.ini_filename = None
        self._io.config_input_trickle_event_queue = False  # Each click and key gets its own layout.
        self._io.backend_flags |= imgui.BackendFlags.RENDERER_HAS_TEXTURES
        self._laid_out = False

    @property
    def typing(self) -> bool:
        """Whether a text box has the keyboard."""
        return self._io.want_text_input

    def feed(self, event: Event) -> None:
        """Queue an event for the next layout."""
        match event:
            case CursorMove(x, y):
                self._io.add_mouse_pos_event(x, y)
            case Button(name, pressed, x, y):
                self._io.add_mouse_pos_event(x, y)
                self._io.add_mouse_button_event(_BUTTONS[name], pressed)
            case Wheel(notches):
                self._io.add_mouse_wheel_event(0, notches)
            case Text(character) if self.typing:
                self._io.add_input_character(ord(character))
            case Blur():
                self._io.clear_input_keys()
            case Key(name, pressed, repeat=False) if name != "tab":
                key = getattr(imgui.Key, f"KEY_{_RENAMED.get(name, name).upper()}", None)
                key = _MODIFIERS.get(name.partition("_")[2], key)  # as in "left_control"
                if key and (self.typing or not pressed):
                    self._io.add_key_event(key, pressed)

    def begin(self, points: tuple[float, float], scale: float, seconds: float) -> None:
        """Start laying a frame out, for a screen of so many points and `scale` pixels to each."""
        self._io.display_size = points
        self._io.display_framebuffer_scale = scale, scale
        self._io.delta_time = max(seconds, 1e-4)
        words.images.clear()
        imgui.new_frame()

    def end(self) -> None:
        """Finish the layout."""
        imgui.render()
        self._laid_out = True
        for texture in imgui.get_draw_data().textures or ():
            self._update_texture(texture)
        for name in self._word_textures.keys() - words.images.keys():
            self._word_textures.pop(name).release()
        for name in words.images.keys() - self._word_textures.keys():
            image = words.images[name]
            self._word_textures[name] = self._overlay.ctx.texture(image.size, 4, image.tobytes())

    def draw(self, screen: moderngl.Framebuffer) -> None:
        """Draw the last layout, as often as needed."""
        if not self._laid_out:
            return
        self._overlay.begin(screen, self._io.display_framebuffer_scale[0])
        for layer in imgui.get_draw_data().commands_lists:
            if layer.idx_buffer_size:
                vertex_bytes = layer.vtx_buffer_size * imgui.VERTEX_SIZE
                index_bytes = layer.idx_buffer_size * imgui.INDEX_SIZE
                self._overlay.load(
                    ctypes.string_at(layer.vtx_buffer_data, vertex_bytes),
                    ctypes.string_at(layer.idx_buffer_data, index_bytes),
                )
            for run in layer.commands:
                name = run.tex_ref.get_tex_id()
                texture = self._word_textures.get(name) or self._textures[name]
                self._overlay.draw(texture, run.idx_offset, run.elem_count, run.clip_rect)
        self._overlay.end()

    def release(self) -> None:
        """Free ImGui's memory. The OpenGL objects go with their context."""
        implot.destroy_context(self._plots)
        imgui.destroy_context(self._context)

    def _update_texture(self, wanted: imgui.TextureData) -> None:
        """Create, fill or free one of ImGui's font textures, as it asks."""
        status = imgui.TextureStatus
        if wanted.status == status.WANT_CREATE:
            texture = self._overlay.ctx.texture((wanted.width, wanted.height), 4)
            self._textures[texture.glo] = texture
            wanted.set_tex_id(texture.glo)
        if wanted.status in (status.WANT_CREATE, status.WANT_UPDATES):
            self._textures[wanted.get_tex_id()].write(wanted.get_pixels().tobytes())
            wanted.set_status(status.OK)
        elif wanted.status == status.WANT_DESTROY and wanted.unused_frames > 0:
            self._textures.pop(wanted.get_tex_id()).release()
            wanted.set_tex_id(0)
            wanted.set_status(status.DESTROYED)
