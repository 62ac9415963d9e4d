"""How large a model may be."""

from dataclasses import dataclass

from orndroids.core.errors import InputError

MAX_BYTES = 200_000_000  # of a model and the files that it refers to
MAX_VERTICES = 3_000_000
MAX_BAKED = 2_400_000  # vertices in all the frames of a clip
MAX_CORNERS = 2000  # of a polygon
MAX_NODES = 10_000
MAX_TEXTURE = 8192  # pixels along a side, in the file
MAX_PIXELS = 4 * MAX_TEXTURE**2  # of all the textures
MAX_TILE = 2048  # pixels along a side of a texture, as drawn
MAX_ATLAS = 2304  # and of the picture that holds them all, with their margins


@dataclass(frozen=True)
class Limits:
    """Those that depend on what a model is for. They are checked before the slow work."""

    triangles: int
    parts: int
    use: str = ""

    def check(self, triangles: int = 0, parts: int = 0) -> None:
        check_count(triangles, self.triangles, f"triangles{self.use}")
        check_count(parts, self.parts, f"parts or materials{self.use}")


ANY_MODEL = Limits(1_000_000, 10_000)
BODY = Limits(200_000, 1_000, " for a body")


def check_count(count: int, limit: int, things: str) -> None:
    """Refuse more `things` than the limit."""
    if count > limit:
        raise InputError(
            f"it has more than the limit of {limit:,} {things}. "
            "Simplify it, as with Blender's Decimate modifier."
        )
