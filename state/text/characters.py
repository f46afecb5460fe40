"""What Unicode says of each character, in a table that fills a page at a time as text needs it."""

import sys
import unicodedata

import numpy as np
import regex

from urnstream.state.text.split import GAP, SOLO, WORD

# Roles that depend on the character before, numbered after those of `split`.
MARK, PICTURE, FLAG_LETTER = 4, 5, 6

PAGE_BITS = 8

_INVISIBLE = regex.compile(r"[\xad\u061c\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]")
_UNSTABLE = regex.compile(r"\P{NFC_Quick_Check=Yes}")
_ROLES = [
    (regex.compile(pattern), role)
    for pattern, role in [
        (r"[\p{White_Space}\p{Cc}\u200b]", GAP),
        (r"[\p{M}\p{Emoji_Modifier}\u200c\u200d\U000e0020-\U000e007f]", MARK),
        (r"\p{Regional_Indicator}", FLAG_LETTER),
        (r"\p{Extended_Pictographic}", PICTURE),
        (r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Line_Break=Complex_Context}]", SOLO),
        (r"[\p{L}\p{N}\p{Pc}]", WORD),
    ]
]

# `folded` is UTF-8 as long as the character's own. Where that is not enough, it is `irregular`.
CHARACTER = np.dtype(
    [("folded", "<u4"), ("role", "u1"), ("combining", "u1"), ("irregular", "?")], align=True
)
TABLE = np.zeros(sys.maxunicode + 1, CHARACTER)
IS_PLAIN = np.zeros(len(TABLE), np.bool_)  # known to be part of a word, just as it stands
FILLED_PAGES = np.zeros(len(TABLE) >> PAGE_BITS, np.bool_)


def normalise(text: str) -> str:
    """Case-folded and NFC, without invisible formatting characters."""
    decomposed = unicodedata.normalize("NFD", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFC", decomposed.casefold())


def fill_pages_for(text: str) -> None:
    for page in {ord(character) >> PAGE_BITS for character in set(text)}:
        if not FILLED_PAGES[page]:
            first, stop = page << PAGE_BITS, (page + 1) << PAGE_BITS
            described = [_describe(chr(point)) for point in range(first, stop)]
            TABLE[first:stop], IS_PLAIN[first:stop] = map(list, zip(*described, strict=True))
            FILLED_PAGES[page] = True


def _describe(character: str) -> tuple[tuple[int, int, int, bool], bool]:
    folded, role = normalise(character), _role(character)
    spelling, combining = character.encode(), unicodedata.combining(character)
    folds_in_place = folded == character or (
        len(folded.encode()) == len(spelling)
        and all(_role(part) == role and not unicodedata.combining(part) for part in folded)
    )
    if folds_in_place:
        spelling = folded.encode()
    irregular = not folds_in_place or bool(_UNSTABLE.match(character))
    is_plain = role == WORD and folded == character and not (irregular or combining)
    return (int.from_bytes(spelling, "little"), role, combining, irregular), is_plain


def _role(character: str) -> int:
    return next((role for pattern, role in _ROLES if pattern.match(character)), SOLO)
