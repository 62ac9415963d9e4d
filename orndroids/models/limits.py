"""How large a model may be."""

from orndroids.core.errors import InputError

MAX_BYTES = 200_000_000  # of a model and the files that it refers to
MAX_TRIANGLES = 1_000_000
MAX_VERTICES = 3 * MAX_TRIANGLES
MAX_BODY_TRIANGLES = 200_000
MAX_BAKED = 2_400_000  # vertices in all the frames of a clip
MAX_CORNERS = 2000  # of a polygon
MAX_PARTS = 10_000  # and nodes
MAX_TEXTURE = 8192  # pixels along a side, in the file
ATLAS = 2048  # pixels along a side, as drawn


def check_count(count: int, limit: int, things: str) -> None:
    """Refuse more `things` than the limit."""
    if count > limit:
        raise InputError(
            f"it has more than the limit of {limit:,} {things}. "
            "Simplify it, as with Blender's Decimate modifier."
        )
