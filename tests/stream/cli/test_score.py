import json
import os
import subprocess

import pytest

from tests.stream.files.stores import counts_in
from tests.support import PATIENCE, URNSTREAM, Process, run_cli
from urnstream.state.counts.calibration import BINS
from urnstream.state.model import Model
from urnstream.state.scoring.verdict import WARM_UP_EVENTS
from urnstream.stream.report.highlight import PLAIN, RED

ROUTINE = [f"12:00:{i % 60:02} INFO request {i} served in {i % 97} ms" for i in range(1000)]
ERROR = "12:01:00 FATAL disk controller melted, giving up on volume {}"
LEARN = ("--learn", "--tokenizer", "log")


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


def score(folder, *arguments, stdin=()):
    done = run_cli("score", "--json", *arguments, stdin=lines(stdin), cwd=folder)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_scoring_and_learning_a_file_once_and_remembering_the_calibration(tmp_path):
    (path := tmp_path / "app.log").write_text(lines(ROUTINE))
    rows = score(tmp_path, path, *LEARN)
    expected = Model(tokenizer="log").score(ROUTINE, learn=True)
    assert [row["text"] for row in rows] == ROUTINE
    assert [row["bits"] for row in rows] == pytest.approx(expected.bits)
    assert [row["flagged"] is None for row in rows] == expected.warming_up.tolist()

    path.write_text(lines([*ROUTINE, ERROR.format(1)]))
    [row] = score(tmp_path, path, "--learn")
    assert (row["flagged"], row["text"]) == (True, ERROR.format(1))
    counts = counts_in(tmp_path / "urnstream-store")
    assert counts.events == counts.scores[:BINS].sum() == len(ROUTINE) + 1


def test_frozen_scoring_calibrates_in_private_and_explains(tmp_path):
    run_cli("learn", "--tokenizer", "log", stdin=lines(ROUTINE[:20]), cwd=tmp_path)
    *routine, first, again = score(tmp_path, "--explain", stdin=[*ROUTINE, *[ERROR.format(1)] * 2])
    assert [row["flagged"] for row in routine[WARM_UP_EVENTS - 1 :][:2]] == [None, False]
    assert first["flagged"]
    assert first["bits"] == again["bits"] == pytest.approx(sum(t["bits"] for t in first["tokens"]))
    counts = counts_in(tmp_path / "urnstream-store")
    assert (counts.events, counts.scores.sum()) == (20, 0)


def test_a_novel_line_is_printed_at_once_and_its_repeats_are_counted(tmp_path):
    with Process("score", *LEARN, "--flagged", stdin=subprocess.PIPE, cwd=tmp_path) as process:

        def send(texts, then):
            process.stdin.write(lines(texts).encode())
            process.stdin.flush()
            process.wait_for(lambda: then in process.log + process.output)

        send(ROUTINE[:5], then="warming up")
        send(ROUTINE, then="warmed up")
        send([ERROR.format(0)], then=ERROR.format(0))
        send(map(ERROR.format, range(1, 1000)), then="1,000  times")
        assert process.stop() == 0
        alert, *repeats = process.output.splitlines()
    assert "NOVEL" in alert
    assert len(repeats) <= 4
    assert all("  times  " in line for line in repeats)


def test_a_terminal_gets_colours_but_none_of_the_events_own_escapes(tmp_path):
    screen, terminal = os.openpty()
    subprocess.run(
        [*URNSTREAM, "score", *LEARN, "--flagged", "--explain"],
        input=lines([*ROUTINE[:200], "12:00:00 INFO request 5 \x1b[2Jrefused in 3 ms"]).encode(),
        stdout=terminal,
        cwd=tmp_path,
        env=os.environ | {"NO_COLOR": ""},
        check=True,
        timeout=PATIENCE,
    )
    shown = os.read(screen, 4096).decode()
    os.close(screen)
    os.close(terminal)
    assert f"request 5 \\x1b[2J{RED}refused{PLAIN}" in shown
    assert "count 0, context 0, expected served" in shown


def test_scoring_needs_a_store_unless_it_learns(tmp_path):
    assert "no store" in run_cli("score", stdin="a", cwd=tmp_path, status=2).stderr


def test_a_pipe_loses_nothing_at_the_memory_limit(tmp_path):
    limited = (*LEARN, "--max-memory", "10MB")
    done = run_cli("score", *limited, stdin=lines(ROUTINE[:50]), cwd=tmp_path, status=1)
    assert "--max-memory" in done.stderr
    assert counts_in(tmp_path / "urnstream-store").events == 50
