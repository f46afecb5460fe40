"""Answers as tables. Each takes an answer as JSON carries it, and the fields that were asked."""

import json
import re
import time
from typing import Any

from urnstream.stream.cli.terminal import escape, print_table

Json = dict[str, Any]


def harmless_json(text: bytes) -> str:
    """The same JSON, with the controls that it allows as they are, such as C1, escaped too."""
    return re.sub(
        "[^ -~]",
        lambda match: match[0] if escape(match[0]) == match[0] else json.dumps(match[0])[1:-1],
        text.decode(),
    )


def _number(value: float | None, missing: str = "-") -> str:
    if value is None:
        return missing
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 1e6 else f"{value:,.6g}"


def _token(token: str) -> str:
    return token or "(end of event)"


def _age(moment: float | None) -> str:
    if moment is None:
        return "-"
    seconds = max(0.0, time.time() - moment)
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit} ago"
    return f"{seconds:.0f} s ago"


def _show_stats(answer: Json, _: Json) -> None:
    figures = {
        "n": "tokens",
        "types": "distinct tokens",
        "events": "learned",
        "rejected": "bad events skipped",
        "order": f"with the {answer['tokenizer']} tokenizer" if answer["tokenizer"] else "",
        "window": "seconds",
        "theta": "the concentration",
        "novelty_mass": "theta / (theta + n)",
        "unseen_probability": "that the next token is new, by the Dirichlet process",
        "novelty_forecast": "new types per token, by Good-Turing",
        "novelty_observed": "new types per token, as a running worker saw them",
    }
    rows = [(name, _number(answer[name]), meaning) for name, meaning in figures.items()]
    print_table((), [row for row in rows if row[:2] != ("window", "-")], "<><")
    shards = [
        (
            shard["shard"],
            *(_number(shard[name]) for name in ("offset", "lag")),
            *(_age(shard[name]) for name in ("commit_time", "snapshot_time")),
        )
        for shard in answer["shards"]
    ]
    if shards:
        print()
        print_table(("shard", "offset", "lag", "commit", "snapshot"), shards, "<>>>>")


def _show_predict(answer: Json, asked: Json) -> None:
    columns = (asked["tokens"], answer["counts"], answer["probabilities"], answer["bits"])
    rows = [
        (_token(token), _number(count), _number(chance), "inf" if bits is None else f"{bits:.2f}")
        for token, count, chance, bits in zip(*columns, strict=True)
    ]
    print_table(("token", "count", "probability", "bits"), rows, "<>>>")
    print(f"\nn {answer['n']:,}, theta {_number(answer['theta'])}, ", end="")
    print(f"novelty mass {_number(answer['novelty_mass'])}")


def _show_shares(heading: str, tokens: list[str], shares: list[float], rest: float) -> None:
    rows = [(_token(token), _number(share)) for token, share in zip(tokens, shares, strict=True)]
    print_table(("token", heading), [*rows, ("(the rest)", _number(rest))], "<>")


def _show_next(answer: Json, _: Json) -> None:
    _show_shares("probability", answer["tokens"], answer["probabilities"], answer["rest"])


def _show_posterior(answer: Json, asked: Json) -> None:
    rows = [
        (name, *(_number(share[figure]) for figure in ("alpha", "mean", "low", "high")))
        for name, share in (*answer["cells"].items(), ("(the rest)", answer["rest"]))
    ]
    print_table(("cell", "alpha", "mean", "low", "high"), rows, "<>>>>")
    evidence = _number(answer["log_evidence"], missing="-inf")
    print(f"\n{100 * asked['level']:g}% credible intervals; log evidence {evidence}")


def _show_forecast(answer: Json, asked: Json) -> None:
    rows = [
        ("Dirichlet process", _number(answer["dirichlet"])),
        ("Pitman-Yor", _number(answer["pitman_yor"])),
    ]
    print_table(("by", f"new types in the next {asked['tokens']:,} tokens"), rows, "<>")


def _show_sample(answer: Json, _: Json) -> None:
    if answer["weights"] is None:
        print_table((), [(token,) for token in answer["tokens"]], "<")
    else:
        _show_shares("weight", answer["tokens"], answer["weights"], answer["rest"])


SHOW = {
    "stats": _show_stats,
    "predict": _show_predict,
    "next": _show_next,
    "posterior": _show_posterior,
    "forecast": _show_forecast,
    "sample": _show_sample,
}
