"""The choices that are free at every read, checked."""

import math
from pathlib import Path

import webencodings

from urnstream.state.errors import UsageError

Theta = float | str | None

_SMALLEST_THETA, _LARGEST_THETA = 1e-12, 1e18


class Prior:
    """`theta` is None when it is to be fitted. H gives `weights` to the tokens that they name,
    and the rest evenly to `outcomes` outcomes or, if that is None, by spelling."""

    def __init__(
        self, theta: Theta = "auto", base: str | Path = "spelling", discount: str | float = "auto"
    ) -> None:
        if discount not in ("auto", "0", 0):
            raise UsageError(f"--discount is auto or 0, not {discount!r}")
        self.theta = parse_theta(theta)
        self.discounted = discount == "auto"
        self.outcomes: int | None = None
        self.weights: dict[str, float] = {}
        if isinstance(base, str) and base.partition(":")[0] == "uniform":
            self.outcomes = _parse_outcomes(base)
        elif base != "spelling":
            self.weights = _read_weights(Path(base))


def parse_theta(theta: Theta) -> float | None:
    if theta is None or theta == "auto":
        return None
    try:
        value = float(theta)
    except (TypeError, ValueError):
        value = math.nan
    if not _SMALLEST_THETA <= value <= _LARGEST_THETA:
        allowed = f"a positive number, from {_SMALLEST_THETA:g} to {_LARGEST_THETA:g}"
        raise UsageError(f"theta is auto or {allowed}, not {theta!r}")
    return value


def _parse_outcomes(base: str) -> int:
    digits = base.partition(":")[2]
    if not (digits.isdecimal() and len(digits) <= 18 and int(digits)):
        raise UsageError(f"--base uniform:V needs a positive whole number V, not {base!r}")
    return int(digits)


def _read_weights(path: Path) -> dict[str, float]:
    """Weights that sum to less than 1 are probabilities. Any others are scaled to sum to 1."""
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
    except (OSError, UnicodeDecodeError) as error:
        problem = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise UsageError(f"--base is spelling, uniform:V or a file; {path}: {problem}") from None
    weights: dict[str, float] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            token, weight = _parse_line(line, f"--base {path}, line {number}")
            weights[token] = weights.get(token, 0) + weight
    total = math.fsum(weights.values())
    if not total:
        raise UsageError(f"--base {path} gives no token a weight")
    return {token: weight / max(total, 1) for token, weight in weights.items()}


def _parse_line(line: str, where: str) -> tuple[str, float]:
    try:
        token, weight = line.strip().rsplit(maxsplit=1)
        if 0 <= float(weight) < 1e100:
            return token, float(weight)
    except ValueError:
        pass
    raise UsageError(f"{where}: expected a token, white space, and a weight of 0 or more")
