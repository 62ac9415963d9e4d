"""Users' text in any script: its whole characters, their directions, and cutting and wrapping it.

Nothing here needs a font. `render/lettering.py` draws text.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator

_JOINER, _WORD_BREAK = "\u200d", "\u200b"
_LEFT_TO_RIGHT_MARK, _RIGHT_TO_LEFT_MARK = "\u200e", "\u200f"
# Not printable to Python, but part of the spelling: joiners, marks of direction, emoji that are
# newer than Python's tables, and the tags of flags.
_SPELLING = re.compile("[\u061c\u200b-\u200f\U0001f000-\U0001faff\U000e0020-\U000e007f]")
# What belongs to the character before it, as marks do: joiners, the Thai and Lao vowel "am", the
# later parts of a Korean syllable, skin tones and tags.
_SUFFIX = re.compile(
    "[\u200b-\u200d\u0e33\u0eb3\u1160-\u11ff\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]"
)
_LEADING_VOWEL = re.compile("[\u0e40-\u0e44\u0ec0-\u0ec4]")  # Thai and Lao
_FLAG_HALVES = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
_VIRAMA = 9  # The combining class of the signs that join Indian consonants.
_LONGEST_CHARACTER = 12  # Code points. It bounds the work that a pile of marks can make.
# Closing punctuation, and Thai signs that end a syllable or a word.
_NEVER_FIRST = "、。，．：；！？）」』】》〉ー々ะาๆฯ"  # noqa: RUF001

# Unicode's bidirectional classes as single letters, so that its rules are regular expressions.
# A is an Arabic letter, E a European digit and N an Arabic one. Any other class is a space.
_CLASSES = {"L": "L", "R": "R", "AL": "A", "EN": "E", "AN": "N", "ES": "+", "ET": "$", "CS": ","}


def printable(text: str) -> str:
    """The text on one line, with accents composed, and a space for each control character."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() or _SPELLING.match(c) else " " for c in text)
    return unicodedata.normalize("NFC", text)


def characters(text: str) -> list[str]:
    """The text in the pieces that a reader takes for characters, such as a letter and its marks."""
    if text.isascii():
        return list(text)
    found: list[str] = []
    for code in text:
        if found and len(found[-1]) < _LONGEST_CHARACTER and _continues(found[-1], code):
            found[-1] += code
        else:
            found.append(code)
    return found


def _continues(character: str, code: str) -> bool:
    kind, last = unicodedata.category(code), character[-1]
    if kind.startswith("M") or _SUFFIX.match(code) or _FLAG_HALVES.fullmatch(character + code):
        return True
    if kind.startswith("L"):
        is_joined = unicodedata.combining(character.rstrip(_JOINER)[-1:] or " ") == _VIRAMA
        return is_joined or bool(_LEADING_VOWEL.match(last))
    return last == _JOINER and kind in ("So", "Sm", "Cn")


def width(text: str) -> int:
    """Roughly, in Latin letters. A Chinese character, an emoji or an Indian syllable is two."""
    return sum(map(_width, characters(text)))


def _width(character: str) -> int:
    spacing = [code for code in character if unicodedata.category(code) not in ("Mn", "Cf")]
    is_wide = unicodedata.east_asian_width(character[0]) in ("W", "F")
    return 2 if is_wide or len(spacing) > 1 else 1


def truncate(text: str, most: int) -> str:
    """As many whole characters as fit in a `width` of `most`."""
    if text.isascii():
        return text[:most]
    kept = ""
    for character in characters(text[: (most + 1) * _LONGEST_CHARACTER]):
        most -= _width(character)
        if most < 0:
            break
        kept += character
    return kept


def shorten(text: str, most: int = 40) -> str:
    """The text on one line with a `width` of at most `most`. It ends in "…" if it was cut."""
    kept = truncate(text, most)
    return printable(text if kept == text else truncate(kept, most - 1) + "…")


def wrap(text: str, length: Callable[[str], float], widest: float) -> Iterator[str]:
    """Lines no longer than `widest`, broken at a space if one is near, or else at a character."""
    for paragraph in text.split("\n"):
        rest = characters(printable(paragraph))
        # A line is drawn alone, so each is told which way its paragraph runs.
        mark = ""
        if _has_right_to_left(classes := _classes(rest)):
            mark = _RIGHT_TO_LEFT_MARK if _base_direction(classes) == "R" else _LEFT_TO_RIGHT_MARK
        while len(rest) > 1 and (whole := length("".join(rest))) > widest:
            fits = max(1, int(len(rest) * widest / whole))
            while fits > 1 and length("".join(rest[:fits])) > widest:
                fits -= 1
            cut = _line_end(rest, fits)
            yield mark + "".join(rest[:cut]).rstrip()
            rest = rest[cut:]
        yield mark + "".join(rest).rstrip()


def _line_end(line: list[str], fits: int) -> int:
    for end in range(fits, fits // 2, -1):
        if line[end - 1].endswith((" ", _WORD_BREAK)):
            return end
    while fits > 1 and line[fits][0] in _NEVER_FIRST:
        fits -= 1
    return fits


def direction_levels(line: list[str]) -> list[int]:
    """Each character's level by Unicode's bidirectional algorithm. Odd levels run right to left.

    The rules are named as in that standard. Its embeddings and isolates are left out, since
    `printable` removes them.
    """
    classes = _classes(line)
    if not _has_right_to_left(classes):
        return [0] * len(line)
    base = _base_direction(classes)
    # The line's own direction stands at each end, so that every rule finds a neighbour.
    classes = base + classes + base
    # W2 and W3: digits after Arabic letters are Arabic.
    classes = re.sub("A[^LR]*", lambda run: run[0].replace("E", "N"), classes).replace("A", "R")
    # W4 to W6: signs and separators belong to the numbers that they touch.
    classes = re.sub("(?<=E)[+,](?=E)", "E", classes)
    classes = re.sub("(?<=N),(?=N)", "N", classes)
    classes = re.sub("[$]*E[$]*", lambda run: "E" * len(run[0]), classes)
    classes = re.sub("[+$,]", " ", classes)
    # W7: digits after left-to-right letters run with them.
    classes = re.sub("L[^R]*", lambda run: run[0].replace("E", "L"), classes)

    directions = list(re.sub("[EN]", "R", classes))
    _direct_brackets([" ", *line], directions, base)
    # N1 and N2: what has no direction takes that of its neighbours, if they agree.
    for gap in re.finditer(" +", "".join(directions)):
        start, end = gap.span()
        agreed = directions[start - 1] == directions[end]
        directions[start:end] = [directions[end] if agreed else base] * (end - start)

    levels = {"R": 1, "L": 2 if base == "R" else 0}
    pairs = zip(classes[1:-1], directions[1:-1], strict=True)
    return [2 if kind in "EN" else levels[direction] for kind, direction in pairs]


def _direct_brackets(line: list[str], directions: list[str], base: str) -> None:
    """Rule N0: both of a pair of brackets take one direction, from what they hold."""
    opened: list[int] = []
    pairs = []
    for at, character in enumerate(line):
        kind = unicodedata.category(character[0])
        if kind == "Ps" and unicodedata.mirrored(character[0]):
            opened.append(at)
        elif kind == "Pe":
            # A closing bracket's code is one or two after its opening one's.
            mates = [start for start in opened if 0 < ord(character[0]) - ord(line[start][0]) < 3]
            if mates:
                pairs.append((mates[-1], at))
                del opened[opened.index(mates[-1]) :]
    for start, end in sorted(pairs):
        inside = "".join(directions[start:end]).strip()
        before = "".join(directions[:start]).rstrip()[-1]
        if inside:
            directions[start] = directions[end] = base if base in inside else before


def _classes(line: list[str]) -> str:
    return "".join(_CLASSES.get(unicodedata.bidirectional(each[0]), " ") for each in line)


def _has_right_to_left(classes: str) -> bool:
    return bool(re.search("[RAN]", classes))


def _base_direction(classes: str) -> str:
    """That of the first letter."""
    return "R" if re.match("[^L]*[RA]", classes) else "L"
