"""Logs on stderr, one line each, as text or JSON. Callers keep event text and secrets out."""

import json
import logging
import re
import sys
import threading
import traceback
from datetime import UTC, datetime
from pathlib import Path

from urnstream.state.errors import UrnstreamError

# Controls, line separators, direction overrides and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape(text: str) -> str:
    """`text` on one line, with nothing that a terminal would act on."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def describe(error: BaseException) -> str:
    """An error, fit for a log. A foreign message may quote an event, so only its place is given."""
    if isinstance(error, UrnstreamError | OSError):
        return str(error) or type(error).__name__
    frames = traceback.extract_tb(error.__traceback__)[:-4:-1]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return f"{type(error).__name__} at {places}"


class _Lines(logging.Handler):
    as_json = False

    def emit(self, record: logging.LogRecord) -> None:
        moment = datetime.fromtimestamp(record.created, UTC)
        time = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        level = record.levelname.lower()
        message = record.getMessage().rstrip("\n")
        if record.exc_info and record.exc_info[1]:
            message += f": {describe(record.exc_info[1])}"
        if self.as_json:
            fields = {"time": time, "level": level, "logger": record.name, "message": message}
            line = json.dumps(fields)
        else:
            line = f"{time} {level}: {escape(message)}"
        try:
            # Looked up each time, because a progress display swaps it to print above itself.
            sys.stderr.write(line + "\n")
        except OSError:
            self.handleError(record)


_lines = _Lines()


def start() -> None:
    """Libraries are held to warnings at any level: their debug logs hold events and passwords."""
    logging.basicConfig(handlers=[_lines], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    threading.excepthook = lambda failure: logging.getLogger("urnstream").error(
        "a thread failed", exc_info=failure.exc_value
    )
    set_level("info")


def set_format(name: str) -> None:
    _lines.as_json = name == "json"


def set_level(name: str) -> None:
    logging.getLogger("urnstream").setLevel(name.upper())
    _lines.setLevel(name.upper())
