"""Compiles the kernels into URNSTREAM_CACHE while an image is built."""

from urnstream.state.text.tokenizer import Tokenizer
from urnstream.state.warm_up import warm_up

for name in ("words", "whitespace", "log"):
    for order in (1, 3):
        warm_up(order, Tokenizer(name), queries=True)
