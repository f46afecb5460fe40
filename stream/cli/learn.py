"""`urnstream learn`"""

import logging

from urnstream.stream.cli import options as o
from urnstream.stream.cli.terminal import progress
from urnstream.stream.lifecycle import stop_on_signals

log = logging.getLogger(__name__)


def learn(
    files: o.Files = None,
    store: o.Store = o.DEFAULT_STORE,
    tokenizer: o.Tokenizer = None,
    keep: o.Keep = None,
    order: o.Order = None,
    window: o.Window = None,
    format: o.Format = None,
    field: o.Field = None,
    time_field: o.TimeField = None,
    encoding: o.Encoding = None,
    skip_bad: o.SkipBad = False,
    follow: o.Follow = False,
    commit_interval: o.CommitInterval = o.DEFAULT_COMMIT_INTERVAL,
    max_memory: o.MaxMemory = None,
) -> None:
    """Count files or stdin into the store.

    A file that was learned before is resumed, and never counted twice.
    """
    from urnstream.state.store.settings import Wanted
    from urnstream.state.store.store import Store
    from urnstream.stream.files.feed import checked_paths, total_bytes
    from urnstream.stream.files.learning import Totals, learn_files
    from urnstream.stream.files.options import FileOptions
    from urnstream.stream.ingest.local import LocalShard

    options = FileOptions(format, field, time_field, encoding, skip_bad, follow)
    paths = checked_paths(files, options)
    wanted = Wanted(tokenizer, keep, order, window)
    with stop_on_signals() as stop, LocalShard(Store(store, max_memory), wanted) as shard:
        with progress("learning", total_bytes(paths, options)) as update:

            def show(totals: Totals) -> None:
                update(totals.bytes_read, f"{totals.tokens:,} tokens")

            totals = learn_files(shard, paths, options, commit_interval, stop, show)
        learned = f"{totals.events:,} new events ({totals.tokens:,} tokens)"
        if stop.is_set():
            log.info("stopped after learning %s", learned)
        else:
            shard.open()  # an empty input makes an empty store
            shard.compactor.finish()
            resumed = (
                "; what was read before is not read again" if files and not totals.events else ""
            )
            log.info("learned %s into %s%s", learned, shard.store.location, resumed)
