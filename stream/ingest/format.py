"""How events are written in records."""

import codecs
from dataclasses import dataclass
from typing import Literal

from urnstream.state.errors import UsageError

Format = Literal["text", "json", "msgpack"]


@dataclass(frozen=True)
class EventFormat:
    """--format, --field, --time-field and --encoding, checked against each other."""

    format: Format = "text"
    field: str | None = None
    time_field: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for option, path in (("--field", self.field), ("--time-field", self.time_field)):
            if path is not None and self.format == "text":
                raise UsageError(f"{option} needs --format json or --format msgpack")
            if path is not None and not all(path.split(".")):
                raise UsageError(f"{option} {path!r} is not a path such as log.message")
        try:
            "\n".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise UsageError(f"--encoding {self.encoding!r} is not a known encoding") from None
        if self.format == "msgpack" and self.codec.name != "utf-8":
            raise UsageError("--encoding does not apply to --format msgpack, which is always UTF-8")

    @property
    def codec(self) -> codecs.CodecInfo:
        return codecs.lookup(self.encoding or "utf-8")
