"""The renderer's programs, as WebGL 2 takes them."""

from orndroids.export.page.objects import Program

_PRECISE = "float", "int", "sampler2D", "sampler2DShadow", "sampler3D"
_HEAD = "#version 300 es\n" + "".join(f"precision highp {each};\n" for each in _PRECISE)


def web_sources(program: Program) -> tuple[str, str]:
    """A program's vertex and fragment shaders, under the first lines that GLSL ES asks for."""
    vertex, fragment = (program.sources[f"{stage}_shader"] for stage in ("vertex", "fragment"))
    return _HEAD + vertex.partition("\n")[2], _HEAD + fragment.partition("\n")[2]
