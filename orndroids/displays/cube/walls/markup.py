"""Lenient XML parsing: any letter case, bare ampersands, and loose text among the tags."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ErrorString

from orndroids.core.errors import InputError

# Syzygy's own reader skips the last three as raw text, so they often hold "<" and "&".
_NOT_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|<(comment|pforth)\s*>.*?(?:</\1\s*>|\Z)", re.I | re.S
)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});)")
_TAG = re.compile(r"</?[A-Za-z_][\w.-]*")


def parse_markup(text: str) -> Element:
    """The document under one added root, with tags and attribute names in lower case."""
    text = _NOT_MARKUP.sub(lambda skipped: "\n" * skipped[0].count("\n"), text)
    if re.search("<!ENTITY", text, re.I):
        raise InputError("it defines XML entities, which are never expanded. Write values in full.")
    text = re.sub(r"<!DOCTYPE[^<>]*>", lambda found: "\n" * found[0].count("\n"), text, flags=re.I)
    text = _TAG.sub(lambda tag: tag[0].lower(), _BARE_AMPERSAND.sub("&amp;", text))
    try:
        root = ElementTree.fromstring(f"<file>{text.rstrip(chr(26))}</file>")  # DOS's end mark
    except ElementTree.ParseError as error:
        line = error.position[0]
        hint = 'Use straight quotes (").' if re.search("=[“”‘’]", text) else "Fix the XML there."
        raise InputError(f"line {line}: {ErrorString(error.code)}. {hint}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        attributes = {name.lower(): value.strip() for name, value in element.attrib.items()}
        if len(attributes) < len(element.attrib):
            raise InputError(f"a <{element.tag}> has one attribute in two spellings. Keep one.")
        element.attrib = attributes
    return root


def is_on(value: str | None) -> bool:
    """Whether an attribute's value means true."""
    return (value or "").lower() in ("1", "true", "yes", "on")
