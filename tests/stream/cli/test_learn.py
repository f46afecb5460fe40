import random
import signal
import subprocess

import pytest

from tests.stream.files.stores import count, counts_in, numbered, tokens_in
from tests.support import PATIENCE, Process, run_cli
from urnstream.state.store.store import LOCAL_SHARD, Store

EAGER = ("--tokenizer", "whitespace", "--commit-interval", "0.001")


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A file of many blocks, and its counts."""
    path, text = tmp_path_factory.mktemp("text") / "large.txt", numbered("a", 5000)
    path.write_text(text * 1000)
    return path, {token: 1000 * times for token, times in count(text).items()}


def commits(store):
    return Store(store).head(LOCAL_SHARD).last if Store(store).read_settings() else 0


def test_an_empty_file_makes_an_empty_store(store, tmp_path):
    (tmp_path / "empty").touch()
    assert run_cli("learn", tmp_path / "empty", "--store", store).stdout == ""
    assert counts_in(store).n == 0


def test_the_wrong_encoding_is_named_and_a_rerun_puts_it_right(store, tmp_path):
    (path := tmp_path / "menu.txt").write_bytes("tea\ncafé\n".encode("cp1252"))
    error = run_cli("learn", path, "--store", store, status=1).stderr
    assert all(part in error for part in ("menu.txt", "line 2", "--encoding", "--skip-bad"))
    run_cli("learn", path, "--store", store, "--encoding", "windows-1252")
    assert tokens_in(store) == count("tea café")


def test_misuse_leaves_no_store(store, tmp_path):
    missing = run_cli("learn", tmp_path / "typo", "--store", store, "--tokenizer", "log", status=2)
    assert "typo" in missing.stderr
    assert not store.exists()


def test_kills_and_stops_leave_the_exact_counts(store, large):
    path, expected = large
    rng = random.Random(0)
    for ending in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGINT):
        target = commits(store) + rng.randint(1, 3)
        with Process("learn", path, "--store", store, *EAGER) as learner:
            while commits(store) < target and learner.poll() is None:
                pass
            learner.send_signal(ending)
            assert learner.wait(PATIENCE) == (-ending if ending == signal.SIGKILL else 0)
    assert tokens_in(store) != expected, "the file is too short to be interrupted"
    run_cli("learn", path, "--store", store)
    assert tokens_in(store) == expected


def test_processes_at_once_give_the_exact_sum(store, large):
    path, expected = large
    with (
        Process("learn", path, "--store", store, *EAGER) as first,
        Process("learn", path, "--store", store, *EAGER) as second,
        Process("learn", "--store", store, *EAGER, stdin=subprocess.PIPE) as piped,
    ):
        piped.communicate(path.read_bytes(), PATIENCE)
        assert [process.wait(PATIENCE) for process in (first, second, piped)] == [0, 0, 0]
    assert tokens_in(store) == {token: 2 * times for token, times in expected.items()}
