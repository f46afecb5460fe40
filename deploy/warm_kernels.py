"""Compiles the workers' kernels into URNSTREAM_CACHE while an image is built."""

from urnstream.state.text.events import Events
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.state.warm_up import warm_up
from urnstream.stream.kafka.fetch import Fetch
from urnstream.stream.kafka.publisher import encode_batch

for name in ("words", "whitespace", "log"):
    for order in (1, 3):
        warm_up(order, Tokenizer(name), queries=True)
list(Fetch(0, 0, encode_batch(Events.of(["warm"]))).chunks())
