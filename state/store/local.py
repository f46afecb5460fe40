"""A store in a folder: every write is a temporary file, an fsync and an atomic link."""

import fcntl
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from urnstream.state.arrays import Bytes
from urnstream.state.store.backend import Chunks
from urnstream.state.store.errors import StoreUnavailableError

PRIVATE = 0o700  # counts reveal the text
TEMPORARY = ".unfinished-"
SECONDS_TO_LOCK = 60


class LocalBackend:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.location = str(root)

    def prepare(self) -> None:
        with self._trying("create"):
            self.root.mkdir(PRIVATE, parents=True, exist_ok=True)
            if not any(self.root.iterdir()):
                with suppress(PermissionError):  # a mounted volume may belong to another user
                    self.root.chmod(PRIVATE)
                _sync(self.root.absolute().parent)

    def read(self, name: str, start: int, size: int) -> Bytes | None:
        with self._trying("read"), suppress(FileNotFoundError), (self.root / name).open("rb") as f:
            buffer = np.empty(max(0, min(size, os.fstat(f.fileno()).st_size - start)), np.uint8)
            if len(buffer):
                f.seek(start)
            return buffer[: f.readinto(buffer.data)]
        return None

    def create(self, name: str, chunks: Chunks) -> None:
        with self._written(name, chunks) as temporary, suppress(FileExistsError):
            (self.root / name).hardlink_to(temporary)

    def replace(self, name: str, chunks: Chunks) -> None:
        with self._written(name, chunks) as temporary:
            temporary.replace(self.root / name)

    def delete(self, names: Sequence[str]) -> None:
        with self._trying("clean"):
            # The file that supersedes these may be another process's, and not yet durable.
            for folder in {(self.root / name).parent for name in names}:
                _sync(folder)
            for name in names:
                (self.root / name).unlink(missing_ok=True)

    def names(self, folder: str) -> list[str]:
        found = []
        with self._trying("list"), suppress(FileNotFoundError), os.scandir(self.root / folder) as s:
            for entry in s:
                name = f"{folder}/{entry.name}"
                found += self.names(name) if entry.is_dir() else [name]
        return found

    def sweep(self, folder: str) -> None:
        with self._trying("clean"):
            for path in (self.root / folder).glob(f"{TEMPORARY}*"):
                with suppress(FileNotFoundError, BlockingIOError), path.open("r+b") as file:
                    # A live writer holds the lock from just before its first byte.
                    status = os.fstat(file.fileno())
                    if status.st_size or time.time() - status.st_mtime > SECONDS_TO_LOCK:
                        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        path.unlink()

    @contextmanager
    def _written(self, name: str, chunks: Chunks) -> Iterator[Path]:
        """A durable temporary file. The name that the caller gives it is made durable too."""
        with self._trying("write to"):
            folder = self._folder(Path(name).parent)
            descriptor, path = tempfile.mkstemp(prefix=TEMPORARY, dir=folder)
            try:
                with os.fdopen(descriptor, "wb") as file:
                    fcntl.flock(file, fcntl.LOCK_EX)
                    file.writelines(chunks)
                    file.flush()
                    os.fsync(file.fileno())
                    yield Path(path)
            finally:
                Path(path).unlink(missing_ok=True)
            _sync(folder)

    def _folder(self, relative: Path) -> Path:
        """Never makes the root: a store that vanished must not come back empty."""
        folder = self.root / relative
        if relative.parts and not folder.is_dir():
            parent = self._folder(relative.parent)
            folder.mkdir(PRIVATE, exist_ok=True)
            _sync(parent)
        return folder

    @contextmanager
    def _trying(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = error.strerror or error
            raise StoreUnavailableError(f"cannot {verb} {self.location}: {cause}") from error


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
