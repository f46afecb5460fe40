"""A store under an S3 prefix. Credentials and the endpoint come from the `AWS_*` variables."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

import numpy as np
from obstore.exceptions import AlreadyExistsError, BaseError, GenericError
from obstore.store import S3Store

from urnstream.state.arrays import Bytes
from urnstream.state.errors import UrnstreamError, UsageError
from urnstream.state.store.backend import Chunks
from urnstream.state.store.errors import StoreUnavailableError

RANGE_BYTES = 32 << 20  # a request's timeout covers its whole body


class S3Backend:
    def __init__(self, location: str) -> None:
        self.location = location.rstrip("/")
        try:
            self._bucket = S3Store.from_url(
                self.location,
                # Plain HTTP is used only if the user's own endpoint says so.
                client_options={"timeout": timedelta(minutes=5), "allow_http": True},
                # Callers retry for as long as it takes, and meanwhile report the failure.
                retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
            )
        except (BaseError, ValueError) as error:
            raise UsageError(f"--store {location}: {_summary(error)}") from None

    def prepare(self) -> None:
        """Some S3 servers accept `If-None-Match` and ignore it, which would undo the fence."""
        probe = f"probes/{secrets.token_hex(8)}"
        self.create(probe, [b"first"])
        self.create(probe, [b"second"])
        kept = self.read(probe, 0, 8)
        self.delete([probe])
        if kept is None or kept.tobytes() != b"first":
            raise UrnstreamError(
                f"{self.location} does not honour create-if-absent (If-None-Match: *), "
                "so two workers could overwrite each other's commits; use a server that does"
            )

    def read(self, name: str, start: int, size: int) -> Bytes | None:
        with self._trying("read"), suppress(FileNotFoundError):
            pieces = [np.empty(0, np.uint8)]
            for at in range(start, start + size, RANGE_BYTES):
                pieces.append(self._range(name, at, min(RANGE_BYTES, start + size - at)))
                if len(pieces[-1]) < RANGE_BYTES:
                    break
            return np.concatenate(pieces)
        return None

    def _range(self, name: str, start: int, size: int) -> Bytes:
        try:
            piece: Any = self._bucket.get_range(name, start=start, length=size)
            return np.frombuffer(piece, np.uint8)
        except GenericError:
            if self._bucket.head(name)["size"] > start:
                raise
            return np.empty(0, np.uint8)  # S3 refuses a range that starts past the end

    def create(self, name: str, chunks: Chunks) -> None:
        with self._trying("write to"), suppress(AlreadyExistsError):
            self._bucket.put(name, _joined(chunks), mode="create", use_multipart=False)

    def replace(self, name: str, chunks: Chunks) -> None:
        with self._trying("write to"):
            self._bucket.put(name, _joined(chunks), use_multipart=False)

    def delete(self, names: Sequence[str]) -> None:
        with self._trying("clean"):
            self._bucket.delete(list(names))

    def names(self, folder: str) -> list[str]:
        with self._trying("list"):
            return [entry["path"] for entry in self._bucket.list(folder).collect()]

    def sweep(self, folder: str) -> None:
        """A single PUT leaves nothing behind."""

    @contextmanager
    def _trying(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            cause = _summary(error)
            raise StoreUnavailableError(f"cannot {verb} {self.location}: {cause}") from error


def _joined(chunks: Chunks) -> memoryview:
    """NumPy copies without the GIL, which `bytes.join` would hold for a whole snapshot."""
    return np.concatenate([np.frombuffer(chunk, np.uint8) for chunk in chunks]).data


def _summary(error: Exception) -> str:
    return " ".join(str(error).partition("\n\nDebug source")[0].split())
