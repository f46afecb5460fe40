import random

import numpy as np

from urnstream.state.results import Scores
from urnstream.state.text.events import Events
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.stream.report import repeats
from urnstream.stream.report.highlight import PLAIN, RED, YELLOW, highlight
from urnstream.stream.report.lines import escaped, format_lines, shown


def scores_of(bits, flagged=(), warming_up=()):
    bits, indices = np.array(bits, float), np.arange(len(bits))
    ones = np.ones(len(bits), np.int64)
    return Scores(
        bits, ones, ones, bits / 7, np.isin(indices, flagged), np.isin(indices, warming_up)
    )


def test_lines_are_formatted_as_python_would():
    rng = random.Random(0)
    bits = [0, 0.004, 9.999, 99_999.996, np.inf, *(10 ** rng.uniform(-3, 9) for _ in range(500))]
    events = Events.of([f"line {index}\r" for index in range(len(bits))])
    printed = format_lines(events, scores_of(bits, flagged=[1], warming_up=[0])).tobytes().decode()
    verdicts = ["warm-up", "NOVEL"] + ["-"] * len(bits)
    assert printed == "".join(
        f" {value:8.2f} {value / 7:8.2f}  {verdicts[index]:9}line {index}\n"
        for index, value in enumerate(bits)
    )


def test_bulk_escaping_misses_nothing():
    texts = [f"a{chr(code)}b" for code in range(0x2100)]
    events = escaped(Events.of([*texts, ["x", "y\n"]]))
    assert [events.text(i) for i in range(len(events))] == [*map(shown, texts), "x y\\n"]
    assert shown("\t\x1b[2J") == "\t\\x1b[2J"


def test_surprising_tokens_are_coloured_in_the_original_text():
    bits = {"<NUM>": 30, ":": 0, "disk": 1, "is": 1, "on": 12, "fire": 40}
    coloured = highlight("12: Disk is ON Fire\x07", list(bits), [*bits.values(), 1])
    assert coloured == f"12: Disk is {YELLOW}ON{PLAIN} {RED}Fire{PLAIN}\\x07"


class TestRepeats:
    def add(self, groups, texts, flagged=()):
        alerts, risen = groups.add(Events.of(texts), scores_of([1] * len(texts), flagged))
        return alerts, [(group.text, group.count) for group in risen]

    def test_the_same_tokens_are_one_alert_with_a_rising_count(self):
        groups = repeats.Repeats(Tokenizer("words"))
        texts = ["disk full", "Disk full", "diskfull", "DISK  FULL", "full disk"]
        assert self.add(groups, texts, flagged=[1, 3, 4]) == ({1: 2, 4: 1}, [])
        reports = [self.add(groups, ["disk full"], flagged=[0]) for _ in range(120)]
        assert [report for report in reports if report != ({}, [])] == [
            ({}, [("Disk full", 10)]),
            ({}, [("Disk full", 100)]),
        ]
        assert [group.count for group in groups.finish()] == [122]

    def test_the_quietest_group_is_forgotten_with_its_last_count(self, monkeypatch):
        monkeypatch.setattr(repeats, "MAX_GROUPS", 2)
        groups = repeats.Repeats(Tokenizer("words"))
        self.add(groups, ["a", "a"], flagged=[0])
        self.add(groups, ["a"])
        self.add(groups, ["b"], flagged=[0])
        assert self.add(groups, ["c"], flagged=[0]) == ({0: 1}, [("a", 3)])
        assert self.add(groups, ["a", "b"], flagged=[0, 1])[0] == {0: 1}

    def test_after_a_long_quiet_it_is_news_again(self, monkeypatch):
        monkeypatch.setattr(repeats, "QUIET_SECONDS", -1)
        groups = repeats.Repeats(Tokenizer("words"))
        assert [self.add(groups, ["a"], flagged=[0]) for _ in range(2)] == [({0: 1}, [])] * 2
