"""Sizes and durations as people write them."""

import re

from typer import BadParameter

_QUANTITY = re.compile(r"(\d{1,18}(?:\.\d*)?|\.\d+)\s*([a-z]*)")
_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
# As in Kubernetes: G is a power of ten, Gi a power of two.
_BYTES = {"": 1, "b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", start=1)
    for suffix, base in (("", 1000), ("b", 1000), ("i", 1024), ("ib", 1024))
}


def _quantity(text: object, units: dict[str, float] | dict[str, int], example: str) -> float:
    match = _QUANTITY.fullmatch(str(text).strip().lower())
    if not match or match[2] not in units or float(match[1]) == 0:
        raise BadParameter(f"{text!r} is not a positive {example}")
    return float(match[1]) * units[match[2]]


def parse_duration(text: str | float) -> float:
    if str(text).strip().endswith("M"):
        raise BadParameter(f"{text!r} could be minutes or months: write 1m or 30d")
    return _quantity(text, _SECONDS, "duration such as 0.5, 90s, 15m, 24h or 7d")


def parse_size(text: str | int) -> int:
    return max(1, round(_quantity(text, _BYTES, "size such as 500MB or 4GiB")))
