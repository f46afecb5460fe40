"""How to read the files of one command."""

import re
from dataclasses import dataclass
from pathlib import Path

from urnstream.stream.ingest.format import EventFormat, Format

STDIN = Path("-")

_FORMATS: dict[str, Format] = {
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".msgpack": "msgpack",
    ".mpk": "msgpack",
}
_COMPRESSION_OR_ROTATION = r"(\.(gz|bz2|xz|lzma)|[.-]\d+)+$"


@dataclass(frozen=True)
class FileOptions:
    format: Format | None = None
    field: str | None = None
    time_field: str | None = None
    encoding: str | None = None
    skip_bad: bool = False
    follow: bool = False

    def format_of(self, path: Path) -> EventFormat:
        """Without --format the extension decides, as in `events.jsonl.1.gz`."""
        name = re.sub(_COMPRESSION_OR_ROTATION, "", path.name.lower())
        format = self.format or _FORMATS.get(Path(name).suffix, "text")
        return EventFormat(format, self.field, self.time_field, self.encoding)
