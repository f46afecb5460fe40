"""A model's counts in one file of their own, outside any store."""

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from urnstream.state.counts.counts import Counts
from urnstream.state.errors import UsageError
from urnstream.state.limits import MAX_ORDER
from urnstream.state.store import format
from urnstream.state.store.local import LocalBackend


class _Header(Struct):
    order: Annotated[int, Meta(ge=1, le=MAX_ORDER)]
    metadata: dict[str, Any]
    arrays: list[format.ArrayEntry]


def write_counts(path: str | Path, counts: Counts, metadata: dict[str, Any]) -> None:
    """Atomic and durable: a crash leaves the old file or the new one."""
    path, arrays = Path(path), counts.to_arrays()
    header = _Header(counts.order, metadata, format.describe(arrays))
    LocalBackend(path.parent).replace(path.name, format.encode(header, [arrays]))


def read_counts(path: str | Path) -> tuple[Counts, dict[str, Any]]:
    path = Path(path)
    folder = LocalBackend(path.parent)
    found = format.read_header(folder, path.name, _Header)
    if found is None:
        raise UsageError(f"there is no saved model at {path}")
    header, start = found
    counts = Counts(header.order)
    counts.add_arrays(format.read_arrays(folder, path.name, start, header.arrays))
    return counts, header.metadata
