"""The demo's stream: real text that ships with Python, paced, with a change of subject midway."""

import random
import re
import sysconfig
import threading
import time
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

TICKS_PER_SECOND = 2
_NAMES_USED = 16_000
_DOCSTRING = re.compile(r':\n +"""(.*?)"""', re.DOTALL)
_SENTENCE_BREAK = re.compile(r"(?<=\.)\s+|\n\s*\n")
_PROSE = re.compile(r"[A-Z][a-z]* .{10,300}\.")


class Act(NamedTuple):
    subject: str
    lines: list[str]
    seconds: int


def script() -> list[Act]:
    """Each subject is shuffled, which makes it a steady stream: only the change stands out."""
    sentences, names = _docstring_sentences(), _character_names()
    shuffler = random.Random(0)
    shuffler.shuffle(sentences)
    turn = len(sentences) * 3 // 4
    return [
        Act("Sentences from Python's docstrings", sentences[:turn], 30),
        Act(
            "A change of subject: Unicode's character names",
            shuffler.sample(names, _NAMES_USED),
            45,
        ),
        Act("Back to the docstrings", sentences[turn:], 20),
    ]


def play(act: Act, speed: float, stop: threading.Event) -> Iterator[list[str]]:
    """The act's lines, a tick at a time. The ticks are the same at any speed."""
    ticks, size, start = act.seconds * TICKS_PER_SECOND, len(act.lines), time.monotonic()
    for tick in range(ticks):
        due = start + (tick + 1) / TICKS_PER_SECOND / speed
        if stop.wait(due - time.monotonic()):
            return
        yield act.lines[size * tick // ticks : size * (tick + 1) // ticks]


def _docstring_sentences() -> list[str]:
    library = Path(sysconfig.get_path("stdlib"))
    sources = [*library.glob("*.py"), *library.glob("*/*.py")]
    sentences = {
        " ".join(sentence.split())
        for source in sources
        if source.parent.name not in ("site-packages", "test")
        for docstring in _DOCSTRING.findall(source.read_text("utf-8", "replace"))
        for sentence in _SENTENCE_BREAK.split(docstring)
    }
    return sorted(filter(_PROSE.fullmatch, sentences))


def _character_names() -> list[str]:
    """Those made of words: the others are serial numbers."""
    names = (unicodedata.name(chr(code), "") for code in range(0x20000))
    return [name for name in names if re.fullmatch("[A-Z ]+", name)]
