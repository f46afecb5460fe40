"""What `Model.save` writes, and `Model.load` reads."""

from pathlib import Path

from urnstream.state.counts.counts import Counts
from urnstream.state.errors import UsageError
from urnstream.state.store.counts_file import read_counts, write_counts
from urnstream.state.store.replica import Replica
from urnstream.state.store.store import Store
from urnstream.state.text.tokenizer import Tokenizer


def save_model(path: str | Path, counts: Counts, tokenizer: Tokenizer) -> None:
    described = {
        "tokenizer": tokenizer.name,
        "keep": tokenizer.keep,
        "revision": tokenizer.revision,
    }
    write_counts(path, counts, described)


def load_model(path: str | Path) -> tuple[Counts, Tokenizer]:
    if Path(path).is_file():
        counts, described = read_counts(path)
        tokenizer = Tokenizer(described["tokenizer"], described["keep"])
        if described["revision"] != tokenizer.revision:
            raise UsageError(f"{path} was saved with another revision of `{tokenizer.name}`")
        return counts, tokenizer
    store = Store(path)
    tokenizer, replica = store.settings.make_tokenizer(), Replica(store)
    replica.refresh()
    assert replica.counts is not None
    return replica.counts, tokenizer
