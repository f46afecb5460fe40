"""The bytes of one file or pipe, decompressed. Reading never blocks for long."""

import bz2
import gzip
import logging
import lzma
import os
import select
import stat
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from urnstream.state.errors import UrnstreamError, UsageError
from urnstream.stream.files.options import STDIN

BLOCK_BYTES = 1 << 20  # stays in the cache, yet threads seldom hand over
POLL_SECONDS = 0.05

_WITNESS_BYTES = 1024
_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".lzma": lzma.open,
}

log = logging.getLogger(__name__)


class InputError(UrnstreamError):
    """The input cannot be read on. What came before the fault is good."""


def is_file(path: Path) -> bool:
    """Whether `path` can be read again, unlike stdin and pipes. Refuses what cannot be read."""
    if path == STDIN:
        return False
    try:
        mode = path.stat().st_mode
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if stat.S_ISDIR(mode):
        raise UsageError(f"{path} is a folder: name the files in it, as in {path / '*'}")
    return stat.S_ISREG(mode)


class Source:
    def __init__(self, path: Path, follow: bool) -> None:
        self.name = "stdin" if path == STDIN else str(path)
        self._path = path
        # Without O_NONBLOCK, opening a named pipe waits for its writer and cannot be stopped.
        descriptor = os.dup(0) if path == STDIN else os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        self._raw = os.fdopen(descriptor, "rb", buffering=0)
        status = os.fstat(descriptor)
        self.inode = status.st_ino
        self.is_file = path != STDIN and stat.S_ISREG(status.st_mode)
        self._decompress = _DECOMPRESSORS.get(path.suffix.lower()) if self.is_file else None
        self.follows = follow and self.is_file and not self._decompress
        self.rewind()
        if self._raw.isatty():
            log.info("reading what you type, one event a line; Ctrl-D ends it")

    def rewind(self) -> None:
        if self.is_file:
            self._raw.seek(0)
        self._stream = self._decompress(self._raw) if self._decompress else self._raw
        self._witness = b""  # the last bytes read: if they change, the file was rewritten
        self.ended = False

    def close(self) -> None:
        self._raw.close()

    @property
    def offset(self) -> int:
        return self._raw.tell() if self.is_file else 0

    def read(self) -> bytes:
        """The next bytes, if any. A followed file ends only when another takes its place."""
        try:
            if not self.is_file:
                return self._read_pipe()
            if self.follows:
                return self._read_followed()
            data: bytes = self._stream.read(BLOCK_BYTES)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"cannot read {self.name}: {error}") from None
        self.ended = not data
        return data

    def _read_pipe(self) -> bytes:
        data = bytearray()
        while len(data) < BLOCK_BYTES and not self.ended:
            if not select.select([self._raw], [], [], 0 if data else POLL_SECONDS)[0]:
                break
            more = self._raw.read(1 << 16)
            self.ended = more == b""
            data += more or b""
        return bytes(data)

    def _read_followed(self) -> bytes:
        rotated = self._is_rotated()  # asked first, so that nothing written before it is missed
        witness_at = self._raw.tell() - len(self._witness)
        data = self._raw.read(BLOCK_BYTES)
        if os.pread(self._raw.fileno(), len(self._witness), witness_at) != self._witness:
            self.ended = True
            return b""
        self._witness = (self._witness + data[-_WITNESS_BYTES:])[-_WITNESS_BYTES:]
        self.ended = rotated and not data
        return data

    def _is_rotated(self) -> bool:
        """Until the new file has something in it, the writer may still be using the old one."""
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return False
        return status.st_ino != self.inode and status.st_size > 0
