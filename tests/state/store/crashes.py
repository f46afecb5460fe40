"""Kills a writer at each file operation in turn, and checks the store that it leaves.

It forks, so it runs as a program of its own: `python -m tests.state.store.crashes FOLDER`.
"""

import itertools
import os
import signal
import sys
from pathlib import Path

from tests.state.store.support import Feed, counted, first_lines, new_store, read_all, spans

COMMITS = 9  # a snapshot's worth, and one more


def write_all(root):
    feed = Feed(new_store(root))
    feed.commit_many(COMMITS - feed.writer.head.last).compactor.finish()
    return feed.store


def die_at(operation):
    operations = itertools.count()

    def watch(event, arguments):
        is_write = event in ("os.mkdir", "os.link", "os.remove", "fcntl.flock", "tempfile.mkstemp")
        if is_write and next(operations) == operation:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)


def main(folder):
    """Returns the number of kills."""
    counted().add_arrays(counted("load the kernels once").to_arrays())
    for operation in itertools.count():
        root = folder / str(operation)
        if (child := os.fork()) == 0:
            die_at(operation)
            write_all(root)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == 0:
            return operation
        assert status == -signal.SIGKILL
        store = new_store(root)
        assert read_all(store) == first_lines(store.head("0").last)
        assert read_all(write_all(root)) == first_lines(COMMITS)
        assert spans(store) == [(1, 8), (9, 9)]
        assert len([path for path in root.glob("shards/0/*") if path.stat().st_size]) == 2


if __name__ == "__main__":
    print(main(Path(sys.argv[1])))
