"""The one shard that files, stdin and HTTP share."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from urnstream.state.store.errors import StoreUnavailableError
from urnstream.state.store.header import Header, Position
from urnstream.state.store.settings import Settings, Wanted
from urnstream.state.store.store import LOCAL_SHARD, Store
from urnstream.state.store.writer import ShardWriter
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.stream.ingest.batch import Batch
from urnstream.stream.ingest.pending import Pending, metered_compactor
from urnstream.stream.ingest.reasons import Reason

RETRY_SECONDS = 2.0
QUEUE_SECONDS = 30.0  # how long a commit waits behind another thread's

# The position to commit, given the shard's latest. None if the counts must not follow that one.
Advance = Callable[[Position], Position | None]

log = logging.getLogger(__name__)


class LocalShard:
    """Thread-safe. Use it in a `with` block, during which snapshots are made in the background.

    Without --tokenizer a new store is made only at the first good event, which decides it.
    """

    def __init__(self, store: Store, wanted: Wanted) -> None:
        self.store = store
        self.compactor = metered_compactor(store)
        self._wanted = wanted
        self._writer: ShardWriter | None = None
        self._opening, self._committing = threading.Lock(), threading.Lock()
        self._background = ExitStack()
        if wanted.tokenizer or store.read_settings():
            self.open()
        else:
            Settings.new(wanted, "words")  # refuses bad settings now, and not at the first event

    def __enter__(self) -> Self:
        self._background.enter_context(self.compactor)
        return self

    def __exit__(self, *_: object) -> None:
        self._background.close()

    @property
    def is_open(self) -> bool:
        return self._writer is not None

    @property
    def position(self) -> Position:
        return self._writer.head.position if self._writer else {}

    def open(self, default_tokenizer: str = "words") -> ShardWriter:
        with self._opening:
            if not self._writer:
                self.store.open(self._wanted, default_tokenizer)
                self._writer = ShardWriter(self.store, LOCAL_SHARD, self.compactor)
            return self._writer

    def new_pending(self) -> Pending:
        return Pending(self.store, self.open())

    def admit(self, batch: Batch) -> None:
        """Reject what the store cannot take. If any event is left, the store exists."""
        if self.is_open:
            self.new_pending().admit(batch)
        elif tokenizer := batch.first_tokenizer():
            self.open(tokenizer)
            self.admit(batch)
        else:
            batch.check(Tokenizer("whitespace"))

    def learn(self, batch: Batch, skip_bad: bool = False) -> None:
        """Count and commit a batch. Without `skip_bad`, one bad event means none is learned."""

        def is_refused() -> bool:
            return not skip_bad and bool((batch.reasons > Reason.EMPTY).any())

        if not self.is_open:
            batch.check(Tokenizer(batch.first_tokenizer() or "words"))
            if is_refused():
                return  # without making the store
        self.admit(batch)
        if self.is_open and len(batch.reasons) and not is_refused():
            pending = self.new_pending()
            pending.add(batch)
            self.commit(pending, lambda position: position)

    def commit(
        self, pending: Pending, advance: Advance, retry_until: threading.Event | None = None
    ) -> Header | None:
        """The durable commit, or None if `advance` refused. Other writers only delay it."""
        if not self._committing.acquire(timeout=QUEUE_SECONDS):
            raise StoreUnavailableError("the store is not taking commits; nothing was learned")
        try:
            writer = pending.writer
            abandoned = writer.in_doubt  # its sender got an error, and it may or may not count
            while (position := advance(writer.head.position)) is not None:
                try:
                    if abandoned:
                        writer.settle()
                        abandoned = False
                    elif pending.commit(position):
                        return writer.head
                except StoreUnavailableError as error:
                    if not retry_until or retry_until.is_set():
                        raise
                    log.warning("cannot commit, and will try again: %s", error)
                    retry_until.wait(RETRY_SECONDS)
            return None
        finally:
            self._committing.release()
