"""POST /v1/events: the shapes of its body, and the rule that all of it is learned or none."""

from typing import Any, ClassVar

from msgspec import Raw, Struct

from urnstream.state.errors import UsageError
from urnstream.state.limits import MAX_QUERY_ITEMS, check_limit
from urnstream.state.text.events import Events
from urnstream.stream.files.options import FileOptions
from urnstream.stream.http import wire
from urnstream.stream.http.parsing import decode
from urnstream.stream.ingest.batch import Batch
from urnstream.stream.ingest.decoder import Decoder
from urnstream.stream.ingest.format import EventFormat
from urnstream.stream.ingest.local import LocalShard
from urnstream.stream.ingest.reasons import Reason
from urnstream.stream.query.answers import Learned


class PostedEvents(Struct):
    """Learns `texts` or `events`, and answers once they are durable. Only `urnstream run` does.

    The body may also be one event, a list of them, or JSON Lines as application/x-ndjson.
    """

    answer: ClassVar[type] = Learned
    methods: ClassVar[tuple[str, ...]] = ("POST",)

    texts: list[str | list[str | int]] | None = None
    events: list[Raw] | None = None


class Intake:
    """Posted events obey --field, --time-field and --skip-bad, as those in files do."""

    def __init__(self, shard: LocalShard, options: FileOptions) -> None:
        self._shard, self._skip_bad = shard, options.skip_bad
        self._json = Decoder(EventFormat("json", options.field, options.time_field))
        self._msgpack = Decoder(EventFormat("msgpack", options.field, options.time_field))

    def learn(self, body: bytearray, media_type: bytes) -> Learned:
        batch = self._decode(body, media_type)
        self._shard.learn(batch, self._skip_bad)
        bad = batch.reasons > Reason.EMPTY  # as in a file, a blank is no event
        if bad.any() and not self._skip_bad:
            first = int(bad.argmax())
            explanation = Reason(batch.reasons[first]).explanation
            raise UsageError(f"event {first + 1} {explanation}; nothing was learned")
        return Learned(len(batch.events), len(batch.reasons) - len(batch.events))

    def _decode(self, body: bytearray, media_type: bytes) -> Batch:
        if media_type == wire.JSON_LINES:
            check_limit("events", body.count(b"\n"), MAX_QUERY_ITEMS)
            return self._json.decode(Events.from_lines(body.removesuffix(b"\n") + b"\n"))
        shape: Any = dict[str, Raw] | list[Raw]
        outline = decode(body, media_type, shape)
        if isinstance(outline, list):
            posted = PostedEvents(events=outline)
        elif outline.keys() <= set(PostedEvents.__struct_fields__):
            posted = decode(body, media_type, PostedEvents)
        else:
            posted = PostedEvents()  # one event, even if it has a key named `events` too
        if posted.texts is not None and posted.events is not None:
            raise UsageError("send `texts` or `events`, not both")
        check_limit("events", len(posted.texts or posted.events or ()), MAX_QUERY_ITEMS)
        if posted.texts is not None:
            return Batch.of(Events.of(posted.texts))
        records = [body] if posted.events is None else posted.events
        decoder = self._json if media_type == wire.JSON else self._msgpack
        return decoder.decode(Events.from_items(list(map(bytes, records))))
