"""The commands that ask the store, or a worker. Each takes the path that an HTTP query takes."""

import inspect
import json
import logging
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from urnstream.state.errors import UsageError
from urnstream.stream.cli import options as o
from urnstream.stream.cli import tables

Fields = dict[str, Any]

log = logging.getLogger(__name__)


def _ask(
    route: str,
    fields: Fields,
    store: o.Store = o.DEFAULT_STORE,
    url: o.Url = None,
    auth_token: o.AuthToken = None,
    theta: o.AskedTheta = None,
    base: o.Base = "spelling",
    discount: o.Discount = "auto",
    max_memory: o.MaxMemory = None,
    as_json: o.Json = False,
) -> None:
    from urnstream.stream.http import wire

    fields = fields | {"theta": theta}
    if url is None:
        from urnstream.state.posterior.prior import Prior
        from urnstream.state.store.store import Store
        from urnstream.stream.query.queries import QUERIES, make_query
        from urnstream.stream.query.worker import ask_store

        query = make_query(QUERIES[route], fields)
        answer = ask_store(Store(store, max_memory), Prior(theta, base, discount), query)
    elif (base, discount) != ("spelling", "auto"):
        raise UsageError("a worker has its own --base and --discount: give them to `serve`")
    else:
        from urnstream.stream.client import Client

        with Client(url, auth_token) as client:
            answer = client.ask(route, dict, **fields)

    text = wire.encode(answer, wire.JSON)
    if as_json:
        print(tables.harmless_json(text))
    else:
        tables.SHOW[route](json.loads(text), fields)
        if answer["stale"]:
            log.warning("this answer is stale: %s", answer.get("stale_reason", "see `stats`"))


def _command(describe: Callable[..., Fields]) -> Callable[..., None]:
    """Makes a command of a function that gives a query's fields. It gains `_ask`'s options."""
    own = inspect.signature(describe).parameters
    shared = list(inspect.signature(_ask).parameters.values())[2:]

    def command(**given: Any) -> None:
        _ask(command.__name__, describe(**{name: given.pop(name) for name in own}), **given)

    command.__name__, command.__doc__ = describe.__name__.rstrip("_"), describe.__doc__
    command.__annotations__ = describe.__annotations__ | _ask.__annotations__
    command.__signature__ = inspect.Signature([*own.values(), *shared])  # type: ignore[attr-defined]
    return command


@_command
def stats() -> Fields:
    """Show the model's size, its novelty and its shards."""
    return {}


@_command
def predict(
    tokens: Annotated[list[str], Argument(metavar="TOKEN", show_default=False)],
    context: Annotated[str | None, Option(metavar="TEXT", help="The event so far.")] = None,
) -> Fields:
    """Give each token's probability of coming next."""
    return {"tokens": tokens, "context": context}


@_command
def next_(
    words: Annotated[list[str] | None, Argument(metavar="WORD", help="The event so far.")] = None,
    k: Annotated[int, Option("-k", "--k", metavar="N", help="How many tokens to list.")] = 10,
) -> Fields:
    """List the likeliest next tokens."""
    return {"context": " ".join(words) if words else None, "k": k}


@_command
def posterior(
    tokens: Annotated[
        list[str] | None, Argument(metavar="TOKEN", help="Each is a cell of its own.")
    ] = None,
    cell: Annotated[
        list[str] | None, Option(metavar="NAME=A,B", help="A named set of tokens; repeatable.")
    ] = None,
    level: Annotated[float, Option(metavar="P", help="Of the credible intervals.")] = 0.95,
) -> Fields:
    """Give the shares of sets of tokens, with credible intervals."""
    cells = {token: [token] for token in tokens or ()}
    for entry in cell or ():
        name, _, members = entry.partition("=")
        if not members or name in cells:
            raise typer.BadParameter("each --cell is NAME=TOKEN,TOKEN,... with a name of its own")
        cells[name] = members.split(",")
    if not cells:
        raise typer.BadParameter("give a TOKEN or a --cell")
    return {"cells": cells, "level": level}


@_command
def forecast(
    tokens: Annotated[int, Option(metavar="M", help="How far to look ahead.")] = 1_000_000,
) -> Fields:
    """Say how many new types to expect in the coming tokens."""
    return {"tokens": tokens}


@_command
def sample(
    kind: Annotated[
        Literal["urn", "measure"], Option(help="Future tokens, or the whole distribution.")
    ] = "urn",
    size: Annotated[int, Option(metavar="N", help="How many tokens.")] = 10,
    seed: Annotated[int | None, Option(metavar="N", help="Makes the draw repeatable.")] = None,
) -> Fields:
    """Draw from the posterior."""
    return {"kind": kind, "size": size, "seed": seed}
