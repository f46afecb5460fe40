"""The events of one file or pipe, and how far they have been read."""

import logging
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import xxhash

from urnstream.stream.files import framing
from urnstream.stream.files.marks import Mark, Marks
from urnstream.stream.files.options import FileOptions
from urnstream.stream.files.source import InputError, Source
from urnstream.stream.ingest.batch import Batch
from urnstream.stream.ingest.decoder import Decoder
from urnstream.stream.ingest.reasons import Reason

Admit = Callable[[Batch], object]  # rejects, in place, the events that the caller cannot take

# Blank lines and events outside the window say nothing against the file or the options.
_STOPS = ~np.isin(np.arange(len(Reason)), (Reason.NONE, Reason.EMPTY, Reason.LATE, Reason.FUTURE))

log = logging.getLogger(__name__)


class Reader:
    def __init__(self, path: Path, options: FileOptions) -> None:
        self._written = options.format_of(path)
        self._skip_bad = options.skip_bad
        self._is_lines = self._written.format != "msgpack"
        self._cut = framing.cut_lines if self._is_lines else framing.cut_msgpack
        self._decoder = Decoder(self._written)
        self._narrowed_decoder = Decoder(replace(self._written, encoding=None))
        self.path = os.fsencode(path.resolve())
        self.source = Source(path, options.follow)
        self._restart()

    def _restart(self) -> None:
        self.source.rewind()
        self._narrower = framing.Narrower(self._written)
        self._buffer = bytearray()
        self._digest = xxhash.xxh3_128()
        self._size = self._records = 0
        self._skipping = False
        self._mark: Mark | None = None
        self._failure: InputError | None = None

    @property
    def ended(self) -> bool:
        return self.source.ended and not self._buffer and not self._failure

    def resume(self, marks: Marks) -> None:
        """Go to the furthest mark whose bytes the file still begins with, else to its start."""
        if not self.source.is_file:
            return
        candidates = marks.of(self.path, self.source.inode)
        for mark in candidates:
            self._restart()
            while self._size < mark.size and (self._fill() or self._buffer):
                self._consume(min(len(self._buffer), mark.size - self._size))
            if self._digest.digest() == mark.checksum:
                self._mark, self._records, self._skipping = mark, mark.records, mark.skipping
                self.record(marks)
                log.debug("%s: resuming after %s bytes", self.source.name, f"{mark.size:,}")
                return
        if any(mark.path == self.path for mark in candidates):
            log.info("%s does not begin as it did, so it counts as a new file", self.source.name)
        self._restart()

    def record(self, marks: Marks) -> None:
        """Note in `marks` that everything read so far is learned."""
        if self.source.is_file and self._size:
            position = (self._size, self._digest.digest(), self._records, self._skipping)
            old, self._mark = self._mark, Mark(self.path, self.source.inode, *position)
            marks.replace(old, self._mark)

    def read(self, admit: Admit) -> Batch | None:
        """The next events, if any are ready. A bad one ends the batch and fails the next call."""
        if self._failure:
            raise self._failure
        while True:
            more = self._fill()
            if frame := self._next_frame():
                break
            if not (more and self.source.is_file):
                return None

        decoder = self._narrowed_decoder if self._narrower.transcodes else self._decoder
        batch = decoder.decode(frame.records)
        admit(batch)
        if not self._skip_bad and batch.reasons.max() > Reason.EMPTY:
            batch = self._stop_at_first_bad(batch)
        if taken := len(batch.reasons):
            size = int(frame.ends[taken - 1])
            unfinished = self._is_lines and self._buffer[size - 1] not in b"\r\n"
            self._skipping = unfinished and int(batch.reasons[-1]) == Reason.EVENT_TOO_LONG
            self._records += taken - unfinished
            self._consume(size)
        batch.reasons = batch.reasons[batch.reasons != Reason.EMPTY]  # a blank line is no event
        return batch

    def _fill(self) -> bool:
        if self.source.ended:
            return False
        data = self.source.read()
        try:
            self._buffer += self._narrower.convert(data, self.source.ended)
        except framing.FramingError as error:
            raise InputError(f"{self.source.name} {error}") from None
        return bool(data)

    def _consume(self, size: int) -> None:
        self._digest.update(memoryview(self._buffer)[:size])
        self._size += size
        self._buffer = self._buffer[size:]  # a new buffer: events may still point into the old one

    def _next_frame(self) -> framing.Frame | None:
        if self._skipping:
            rest = framing.rest_of_line(self._buffer)
            self._skipping = rest is None
            self._consume(len(self._buffer) if rest is None else rest)
        try:
            return self._cut(self._buffer, self.source.ended)
        except framing.FramingError as error:
            raise InputError(f"{self._place(0)} {error}") from None

    def _stop_at_first_bad(self, batch: Batch) -> Batch:
        if not len(bad := np.flatnonzero(_STOPS[batch.reasons])):
            return batch
        explanation = Reason(batch.reasons[bad[0]]).explanation
        self._failure = InputError(
            f"{self._place(bad[0])} {explanation}; --skip-bad skips such events"
        )
        return batch.before(int(bad[0]))

    def _place(self, index: int) -> str:
        unit = "line" if self._is_lines else "event"
        return f"{self.source.name}: {unit} {self._records + index + 1}"
