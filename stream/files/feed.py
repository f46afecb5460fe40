"""Several files or pipes as one stream of batches."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from urnstream.state.errors import UsageError
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.stream.files.marks import FileKey, Mark, Marks
from urnstream.stream.files.options import STDIN, FileOptions
from urnstream.stream.files.reader import Admit, Reader
from urnstream.stream.files.source import POLL_SECONDS, InputError, is_file
from urnstream.stream.ingest.batch import Batch
from urnstream.stream.ingest.reasons import Reason

log = logging.getLogger(__name__)


class Feed:
    """Reads paths in order or, with --follow, in turn. It can go back to the last commit."""

    def __init__(self, paths: Iterable[Path], options: FileOptions, marks: Iterable[Mark]) -> None:
        self.marks = Marks(marks)
        self.needs_commit = False  # before a rotated file is let go, since it cannot be reopened
        self._options = options
        self._waiting = deque(paths)
        self._finished: list[Path] = []  # since the last commit
        self._readers: dict[Path, Reader] = {}
        self._bytes_finished = 0

    @property
    def ended(self) -> bool:
        return not self._waiting

    @property
    def reading(self) -> list[FileKey]:
        files = (reader for reader in self._readers.values() if reader.source.is_file)
        return [key for reader in files for key in (reader.path, reader.source.inode)]

    @property
    def bytes_read(self) -> int:
        return self._bytes_finished + sum(r.source.offset for r in self._readers.values())

    def read(self, admit: Admit, stop: threading.Event) -> Batch | None:
        """The next batch, or None after a short wait, so that the caller can commit or stop."""
        for _ in range(len(self._waiting)):
            path = self._waiting[0]
            if reader := self._readers.get(path) or self._open(path):
                if batch := reader.read(admit):
                    reader.record(self.marks)
                    return batch
                if reader.ended:
                    self._finish(path, reader)
                    return None
                if not reader.source.is_file:
                    return None
            self._waiting.rotate(-1)
        stop.wait(POLL_SECONDS)
        return None

    def go_on(self, marks: Iterable[Mark]) -> None:
        """All that was read is committed, with these marks."""
        self.marks, self.needs_commit = Marks(marks), False
        self._finished.clear()

    def go_back(self, marks: Iterable[Mark]) -> None:
        """All that was read since the last commit is dropped: read again from these marks."""
        self._waiting.extendleft(reversed(self._finished))
        self.go_on(marks)
        for reader in self._readers.values():
            reader.resume(self.marks)

    def close(self) -> None:
        for reader in self._readers.values():
            reader.source.close()

    def _open(self, path: Path) -> Reader | None:
        try:
            reader = Reader(path, self._options)
        except OSError as error:
            if self._options.follow and isinstance(error, FileNotFoundError):
                return None  # in the middle of a rotation
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        if reader.source.is_file and reader.source.inode in self.reading:
            reader.source.close()  # it is still being read under its old name
            return None
        self._readers[path] = reader
        reader.resume(self.marks)
        return reader

    def _finish(self, path: Path, reader: Reader) -> None:
        if not reader.source.follows:
            self._finished.append(self._waiting.popleft())
        elif self.marks.changed:
            self.needs_commit = True
            return
        self._bytes_finished += reader.source.offset
        self._readers.pop(path).source.close()


def checked_paths(paths: Sequence[Path] | None, options: FileOptions) -> list[Path]:
    """`paths`, or stdin without any. Misuse is refused before anything is read."""
    paths = list(paths or [STDIN])
    for path in paths:
        options.format_of(path)
    kinds = {is_file(path) for path in paths}
    if options.follow and len(kinds) > 1:
        raise UsageError("--follow takes files or pipes, not both at once")
    return paths


def total_bytes(paths: Sequence[Path], options: FileOptions) -> int | None:
    """What `bytes_read` will come to, if that can be known."""
    if options.follow or not all(map(is_file, paths)):
        return None
    return sum(path.stat().st_size for path in paths)


def read_batches(
    paths: Sequence[Path] | None,
    options: FileOptions,
    stop: threading.Event,
    admit: Admit = lambda batch: batch.check(Tokenizer("whitespace")),
    progress: Callable[[int], None] = lambda bytes_read: None,
) -> Iterator[Batch]:
    """Every event, as soon as it can be read, for a command that remembers no position."""
    skipped: Counter[str] = Counter()
    with closing(Feed(checked_paths(paths, options), options, ())) as feed:
        while not feed.ended and not stop.is_set():
            if batch := feed.read(admit, stop):
                feed.go_on(())
                progress(feed.bytes_read)
                skipped += batch.rejects()
                if len(batch.events):
                    yield batch
    report_skipped(skipped)


def report_skipped(skipped: Counter[str]) -> None:
    for label, count in skipped.items():
        explanation = Reason[label.upper()].explanation
        log.warning("skipped %s of the events: each %s", f"{count:,}", explanation)
