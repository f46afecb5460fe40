"""What is fixed when a store is made. Counts made under other settings would not add up."""

import math
import secrets
from typing import Annotated, Self

import msgspec
from msgspec import Meta, Struct

from urnstream.state.errors import UrnstreamError, UsageError
from urnstream.state.limits import MAX_ORDER, check_order
from urnstream.state.store import format
from urnstream.state.store.window import Window
from urnstream.state.text.tokenizer import Tokenizer

SHORTEST_WINDOW = 1.0


class Wanted(Struct, frozen=True):
    """The settings that a user asked for. None leaves the choice to the store."""

    tokenizer: str | None = None
    keep: str | None = None
    order: int | None = None
    window: float | None = None


class Settings(Struct, frozen=True, kw_only=True):
    format: int
    id: str
    tokenizer: str
    keep: str | None
    revision: int
    order: Annotated[int, Meta(ge=1, le=MAX_ORDER)]
    window: Annotated[float, Meta(ge=SHORTEST_WINDOW)] | None

    @classmethod
    def new(cls, wanted: Wanted, default_tokenizer: str) -> Self:
        tokenizer = Tokenizer(wanted.tokenizer or default_tokenizer, wanted.keep)
        if wanted.order is not None:
            check_order(wanted.order)
        if wanted.window is not None and not SHORTEST_WINDOW <= wanted.window < math.inf:
            raise UsageError(f"--window is {SHORTEST_WINDOW:g}s or more, not {wanted.window:g}s")
        return cls(
            format=format.VERSION,
            id=secrets.token_hex(8),
            tokenizer=tokenizer.name,
            keep=tokenizer.keep,
            revision=tokenizer.revision,
            order=wanted.order or tokenizer.default_order,
            window=wanted.window,
        )

    @property
    def panes(self) -> Window | None:
        return None if self.window is None else Window(self.window)

    @property
    def fingerprint(self) -> int:
        """Every file carries it, so neither a foreign file nor edited settings pass unseen."""
        return format.checksum(msgspec.json.encode(self))

    def make_tokenizer(self) -> Tokenizer:
        return Tokenizer(self.tokenizer, self.keep)

    def check(self, wanted: Wanted) -> None:
        for name, asked in msgspec.structs.asdict(wanted).items():
            if asked not in (None, ours := getattr(self, name)):
                raise UsageError(
                    f"the store was made with {_option(name, ours)}, not {_option(name, asked)}; "
                    f"leave out --{name}, or choose another --store"
                )

    def check_release(self) -> None:
        """Refuse a store that this release would read, or add to, differently."""
        if self.format != format.VERSION:
            raise UrnstreamError(
                f"the store has format {self.format}, and this release reads {format.VERSION}"
            )
        if self.revision != (ours := self.make_tokenizer().revision):
            raise UrnstreamError(
                f"the store was made with revision {self.revision} of the {self.tokenizer} "
                f"tokenizer, and this release has {ours}; use that release, or a new --store"
            )


class Topic(Struct, frozen=True):
    """The Kafka topic whose offsets the store holds. The first consumer binds it."""

    name: str
    id: str


def _option(name: str, value: str | float | None) -> str:
    if value is None:
        return f"no --{name}"
    return f"--{name} {value:.10g}s" if name == "window" else f"--{name} {value}"
