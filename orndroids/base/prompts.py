"""Prompts: the captions that tell people what to do, which only a live display shows."""

import re
from collections.abc import Iterable, Mapping
from typing import Self

_CONTROL = re.compile(r"\[([^\[\]]+)\]")
_STARTS_SENTENCE = re.compile(r"(^|[.!?]\s+|\n)$")

# What a window calls the controls that every scene has.
_IN_A_WINDOW = {"lure": "L", "threat": "T", "scatter": "a click", "cursor": "the cursor"}


class Prompt(str):
    """A line of a frame's captions, worded for a window. `worded` words it for other controls.

    Its `template` has the name of each control in square brackets: an event, or else "lure",
    "threat", "scatter" or "cursor". `controls` lists those names.
    """

    template: str
    controls: tuple[str, ...]

    @classmethod
    def of(cls, template: str, keys: Mapping[str, str]) -> Self:
        """The prompt in a scene whose `keys` send events. Other brackets are left as text."""
        names = _IN_A_WINDOW | {event: key.capitalize() for key, event in keys.items()}
        used = {name: names[name] for name in _CONTROL.findall(template) if name in names}
        prompt = cls(_with_names(template, used))
        prompt.template, prompt.controls = template, tuple(used)
        return prompt

    def worded(self, names: Mapping[str, str]) -> str:
        """The text with a display's names for its controls.

        Middle dots divide it into parts. A part whose control the display lacks is left out.
        """
        known = {control: names[control] for control in self.controls if control in names}
        lacking = set(self.controls) - known.keys()
        parts = self.template.split("·")
        kept = [part for part in parts if lacking.isdisjoint(_CONTROL.findall(part))]
        return _with_names("·".join(kept).strip(), known)


def without_prompts(captions: Iterable[str]) -> tuple[str, ...]:
    """The captions for a file, in which nothing can be pressed."""
    return tuple(line for line in captions if not isinstance(line, Prompt))


def _with_names(template: str, names: Mapping[str, str]) -> str:
    def name(found: re.Match[str]) -> str:
        text = names.get(found[1], found[0])
        if _STARTS_SENTENCE.search(template[: found.start()]):
            return text[:1].upper() + text[1:]
        return text

    return _CONTROL.sub(name, template)
