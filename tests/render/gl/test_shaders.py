"""What GLSL 3.30 and GLSL ES 3.00 leave undefined. Mesa forgives it, so the sources are read."""

import re

import pytest

from orndroids.base.files import SHADERS
from orndroids.render.gl.resources import shader_source

FILES = sorted(path.relative_to(SHADERS).as_posix() for path in SHADERS.glob("*/*"))
# `texture` takes derivatives to choose its level of detail.
DERIVATIVES = {"dFdx", "dFdy", "fwidth", "texture", "textureOffset", "textureProj"}
NUMBER = r"-?\d[\d.]*(?:e-?\d+)?"


def code_of(file):
    """A shader with its includes, and without comments and directives."""
    return re.sub(r"//.*|^#.*", "", shader_source(file), flags=re.MULTILINE)


def closing(code, start):
    """The index after the bracket that closes the one at `start`."""
    depth = 0
    for index in range(start, len(code)):
        depth += (code[index] in "({[") - (code[index] in ")}]")
        if not depth:
            return index + 1
    raise AssertionError("unbalanced brackets")


def arguments_of(function, code):
    """The arguments of each call of a function."""
    for call in re.finditer(rf"\b{function}\(", code):
        arguments, index = [""], call.end()
        while code[index] != ")":
            end = closing(code, index)
            if code[index] == ",":
                arguments.append("")
            else:
                arguments[-1] += code[index:end]
            index = end
        yield [each.strip() for each in arguments]


def statement_end(code, start):
    """The index after the statement or block at `start`, and after any `else` that follows it."""
    index = start
    while code[index] not in ";{":
        index = closing(code, index)
    index = closing(code, index)
    if otherwise := re.match(r"\s*else\b", code[index:]):
        return statement_end(code, index + otherwise.end())
    return index


def is_uniform(condition):
    """Whether it reads only uniforms, constants and a loop's own counter."""
    counters = re.findall(r"\bint (\w+) =", condition)
    names = set(re.findall(r"(?<![\w.])[a-zA-Z]\w*", condition)) - {"int", *counters}
    return all(name.startswith("u_") or name.isupper() for name in names)


def divergent_parts(body, discarding):
    """The parts of a function that a pixel may run while its neighbour does not."""
    exits = rf"\b({'|'.join(['return', 'break', 'continue', 'discard', *discarding])})\b"
    for branch in re.finditer(r"\b(if|for|while|switch) \(", body):
        start = closing(body, branch.end() - 1)
        if not is_uniform(body[branch.end() : start]):
            end = statement_end(body, start)
            yield body[start:] if re.search(exits, body[start:end]) else body[start:end]
    for statement in re.split(r"[;{}]", body):
        condition, *operands = re.split(r"\?|&&|\|\|", statement, maxsplit=1)
        if not is_uniform(condition.rpartition(" = ")[2]):
            yield from operands
    for name in discarding:
        yield body.partition(f"{name}(")[2]


def divergent_derivatives(code):
    """The calls that take a derivative, themselves or further down, in non-uniform control flow."""
    deriving, discarding, found = set(DERIVATIVES), set(), set()
    for function in re.finditer(r"^\w+ (\w+)\([^)]*\) \{", code, flags=re.MULTILINE):
        body = code[function.end() : closing(code, function.end() - 1)]
        for part in divergent_parts(body, discarding):
            found |= deriving & set(re.findall(r"(\w+)\(", part))
        called = set(re.findall(r"(\w+)\(", body))
        if called & deriving:
            deriving.add(function[1])
        if called & discarding or "discard" in body:
            discarding.add(function[1])
    return found


@pytest.mark.parametrize(
    ("body", "faulty"),
    [
        ("if (x > 0.0) y = dFdx(x);", True),
        ("if (x > 0.0) { y = 1.0; } else { y = slope(x); }", True),
        ("y = x > 0.0 ? slope(x) : 0.0;", True),
        ("bool b = x > 0.0 && fwidth(x) > 1.0;", True),
        ("if (x > 0.0) discard; y = texture(u_map, v).r;", True),
        ("if (x > 0.0) return; y = slope(x);", True),
        ("cut(x); y = slope(x);", True),
        ("for (int n = 0; n < count; n++) y += slope(x);", True),
        ("for (int n = 0; n < 3; n++) y += slope(x);", False),
        ("if (u_flag && SHAPE == BOX) { y = slope(x); return; }", False),
        ("if (x > 0.0) y = textureLod(u_map, v, 0.0).r; y += slope(x); cut(x);", False),
    ],
)
def test_the_search_for_derivatives_finds_each_kind(body, faulty):
    helpers = (
        "float slope(float x) { return dFdx(x); }\nvoid cut(float x) { if (x < 0.5) discard; }"
    )
    assert bool(divergent_derivatives(f"{helpers}\nvoid main() {{ {body} }}")) == faulty


def test_no_derivative_is_taken_in_non_uniform_control_flow():
    found = {file: divergent_derivatives(code_of(file)) for file in FILES if file.endswith(".frag")}
    assert {file: calls for file, calls in found.items() if calls} == {}


def test_shaders_are_ascii():
    assert [file for file in FILES if not (SHADERS / file).read_bytes().isascii()] == []


def test_no_negative_number_is_raised_to_a_power():
    bases = {base for file in FILES for base, _ in arguments_of("pow", code_of(file))}
    assert bases
    assert [each for each in bases if not re.fullmatch(r"max\(.*, \d[\d.e-]*\)", each)] == []


def test_smoothstep_has_its_lower_edge_first():
    edges = {(a, b) for file in FILES for a, b, _ in arguments_of("smoothstep", code_of(file))}
    fixed = [(float(a), float(b)) for a, b in edges if re.fullmatch(NUMBER * 2, a + b)]
    assert fixed
    assert [(low, high) for low, high in fixed if low >= high] == []


def test_no_vector_that_may_be_zero_is_normalised():
    assert [file for file in FILES if any(arguments_of("normalize", code_of(file)))] == []


def test_every_output_is_written():
    for file in (each for each in FILES if not each.endswith(".glsl")):
        code = code_of(file)
        for name in re.findall(r"^(?:flat )?out \w+ (\w+);", code, flags=re.MULTILINE):
            assert re.search(rf"\b{name}(\.\w+)? = ", code), f"{file} never writes {name}"
