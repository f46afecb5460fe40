"""Loads, or compiles, the kernels before a worker has to be prompt."""

from urnstream.state.counts.counts import Counts
from urnstream.state.model import Model
from urnstream.state.posterior.prior import Prior
from urnstream.state.text.events import Events
from urnstream.state.text.faults import find_faults
from urnstream.state.text.tokenizer import Tokenizer


def warm_up(order: int, tokenizer: Tokenizer, queries: bool = False) -> None:
    events = Events.of(["déjà vu 1", "", ["vu"] if tokenizer.accepts_tokens else "vu"])
    counts = Counts(order)
    counts.learn(events.select(find_faults(events, tokenizer) == 0), tokenizer)
    counts.add_arrays(counts.to_arrays())
    if queries:
        model = Model.over(counts, tokenizer, Prior())
        model.stats()
        model.predict("vu")
        model.predict(["vu", "vu"])
        model.score("vu vu", learn=True, explain=True)
