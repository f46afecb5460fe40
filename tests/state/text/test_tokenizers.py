import random
import unicodedata

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from urnstream.state import UsageError
from urnstream.state.text.events import Events
from urnstream.state.text.tokenizer import Tokenizer

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)

SOLO = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Line_Break=SA}\p{Extended_Pictographic}]"
MARK = r"[\p{M}\p{Emoji_Modifier}\u200c\u200d]"
LETTER = rf"(?:(?!{SOLO})[\p{{L}}\p{{N}}\p{{Pc}}])"
REFERENCE_WORD = regex.compile(
    rf"{LETTER}(?:{LETTER}|{MARK})*"
    rf"|(?:\p{{Regional_Indicator}}{{2}}|[^\p{{White_Space}}\p{{Cc}}\u200b])"
    rf"(?:{MARK}|(?<=.\u200d)\p{{Extended_Pictographic}})*"
)
AWKWARD = (
    "aZ9_ \t\n.,'-éÉßẞİǰΣςДж連ーกิ่डि़्ᄀ각\u0301\u0323\u0345\u00a0\u200b\u212a\ufb01❤\ufe0f👍🏽🇫🇷\0"
)


def tokens(name, *texts, keep=None):
    return Tokenizer(name, keep).split(Events.of(texts)).lists()


def reference_words(text):
    folded = unicodedata.normalize("NFD", text).casefold()
    return REFERENCE_WORD.findall(unicodedata.normalize("NFC", folded))


@seeded
@given(st.lists(st.text("ab \t\n\r\v\f\0\x1c\x85é\u00a0", max_size=200)))
def test_whitespace_is_the_split_of_bytes(texts):
    expected = [[token.decode() for token in text.encode().split()] for text in texts]
    assert tokens("whitespace", *texts) == expected


@seeded
@given(st.lists(st.text(AWKWARD, max_size=80)))
def test_words_match_the_reference(texts):
    assert tokens("words", *texts) == [reference_words(text) for text in texts]


def test_words_match_the_reference_across_the_scripts():
    usable = [c for c in map(chr, range(0x3400)) if unicodedata.category(c) != "Cf"]
    draw = random.Random(1)
    texts = [f"a{c} {c}{draw.choice(usable)}" for c in usable]
    assert tokens("words", *texts) == [reference_words(text) for text in texts]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("डिस्क भरी है", ["डिस्क", "भरी", "है"]),
        ("caf\u00e9 CAFE\u0301", ["café", "café"]),
        ("deploy 🔥✅", ["deploy", "🔥", "✅"]),
        ("👩‍👩‍👧🇫🇷🇩🇪", ["👩‍👩‍👧", "🇫🇷", "🇩🇪"]),
        ("\x1b[32mdisk\x1b[0m ok", ["disk", "ok"]),
        ("\ufeffsoft\u00adware", ["software"]),
        ("Don't, 连接", ["don", "'", "t", ",", "连", "接"]),
    ],
)
def test_words(text, expected):
    assert tokens("words", text) == [expected]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("2024-01-31T08:00:01,123 INFO took 35ms", "<*> info took <*>"),
        ("Tue, 3 June 2008 11:05:30 PM it may rain", "<*> it may rain"),
        ("from 10.0.0.1:80 to bob@example.com via a.b.co.uk", "from <*> to <*> via <*>"),
        ("mac aa:bb:0c:dd:ee:ff or aa:bb:cc:dd:ee:ff or ad hoc", "mac <*> or <*> or ad hoc"),
        ("id 550e8400-e29b-41d4-a716-abcdefabcdef, deadbeef", "id <*>"),
        ("GET /api/v2/users x=-5", "get / api / <*> / users x = <*>"),
        ("java.net.ConnectException", "java . net . connectexception"),
        ("\x1b[1;31mERR\x1b[0mOR disk", "error disk"),
        ("连接超时300ms", "连 接 超 时 <*>"),
        ("<NUM> <*>", "< num > < * >"),
    ],
)
def test_log(line, expected):
    assert tokens("log", "1", line, "2") == [["<*>"], expected.split(), ["<*>"]]


def test_keep_exempts_its_matches():
    lines = ["é 12:00 Status 200 in 31 ms", "no 7", "status 500"]
    expected = [["é", "<*>", "status", "200", "in", "<*>", "ms"], ["no", "<*>"], ["status", "500"]]
    assert tokens("log", *lines, keep=r"status \d+") == expected


@seeded
@given(st.lists(st.text(st.sampled_from([*"a1f.-:/@, \x1b[m連"]), max_size=150), max_size=5))
def test_a_log_line_splits_the_same_in_any_batch(lines):
    assert tokens("log", *lines) == [tokens("log", line)[0] for line in lines]


@pytest.mark.parametrize("piece", ["a.", "1-", "aa:", "jan ", "\x1b[1", "\0", "a.co/"])
def test_a_megabyte_of_one_piece_is_split_without_backtracking(piece):
    [split] = tokens("log", piece * 300_000 + " end 5")
    assert split[-1] == "<*>"


def test_a_query_is_normalised_as_text_is():
    assert Tokenizer("log").normalise(["Disk", "", 17, "<*>"]).lists() == [
        ["disk", "", "<*>", "<*>"]
    ]
    with pytest.raises(UsageError, match="'disk', 'ok'"):
        Tokenizer("words").normalise(["disk ok", " "])


@pytest.mark.parametrize("arguments", [("bpe",), ("words", "x"), ("log", "(")])
def test_bad_choices_name_their_option(arguments):
    with pytest.raises(UsageError, match=r"--tokenizer|--keep"):
        Tokenizer(*arguments)
