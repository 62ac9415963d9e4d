"""The Markdown that the generated pages are made of. A page is a list of blocks."""

import re
from collections.abc import Iterable, Sequence

FOOTER = "`make reference` writes this page from the code."


def joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(block.strip("\n") for block in [*blocks, "---", FOOTER] if block) + "\n"


def prose(text: str) -> str:
    """Text from the code, on one line. Only its backticks are markup, and flags get those."""
    parts = re.split(r"(``.*?``|`.*?`)", " ".join(text.split()))
    for at in range(0, len(parts), 2):
        escaped = re.sub(r"[*\\]|<(?=\w)", r"\\\g<0>", parts[at])
        parts[at] = re.sub(r"(?<![\w-])--[a-z][\w-]*", r"`\g<0>`", escaped)
    return "".join(parts)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table, or nothing if there are no rows."""
    lines = [_row(row) for row in rows]
    return "\n".join([_row(head), "|---" * len(head) + "|", *lines]) if lines else ""


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def with_allowed(meaning: str, allowed: str) -> str:
    """A meaning and what is allowed, which goes before any sentence on leaving it out."""
    what, omitted, rest = meaning.partition("Omitted")
    return " ".join(filter(None, [what.strip(), allowed, omitted + rest]))


def fenced(language: str, text: str) -> str:
    return f"```{language}\n{text}\n```"


def anchor(heading: str) -> str:
    """The anchor that git hosts and the site give a heading."""
    return "#" + re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def links(headings: Iterable[str]) -> str:
    """A line of links to headings of the same page."""
    return ", ".join(f"[{heading}]({anchor(heading)})" for heading in headings)


def one_of(choices: Iterable[str]) -> str:
    """Such as "`a`, `b` or `c`"."""
    *first, last = (f"`{choice}`" for choice in choices)
    return f"{', '.join(first)} or {last}" if first else last
