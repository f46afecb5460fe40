"""`urnstream demo`."""

import tempfile
import threading
from typing import TYPE_CHECKING, Annotated

from urnstream.stream.cli import options as o
from urnstream.stream.demo import TICKS_PER_SECOND, play, script
from urnstream.stream.lifecycle import stop_on_signals

if TYPE_CHECKING:
    from urnstream.stream.ingest.local import LocalShard
    from urnstream.stream.query.worker import QueryWorker

_TICKS_PER_ROW = 5 * TICKS_PER_SECOND
_ROW = "{:>10} {:>8} {:>13} {:>9} {:>9}"


def demo(
    speed: Annotated[float, o.option("speed", "2 plays it twice as fast.", "X", min=0.001)] = 1,
    text_only: Annotated[
        bool, o.option("text-only", "Only print the text, at its pace: a sample feed.")
    ] = False,
    host: o.Host = o.DEFAULT_HOST,
    port: o.Port = None,
    auth_token: o.AuthToken = None,
    no_auth: o.NoAuth = False,
) -> None:
    """Stream text that ships with Python, and serve the live page.

    The subject changes after 30 seconds. The store is temporary.
    """
    with stop_on_signals() as stop:
        if text_only:
            return _print_text(speed, stop)

        from urnstream.state.posterior.prior import Prior
        from urnstream.state.store.settings import Wanted
        from urnstream.state.store.store import Store
        from urnstream.state.warm_up import warm_up
        from urnstream.stream.http.guard import Guard
        from urnstream.stream.ingest.local import LocalShard
        from urnstream.stream.query.worker import QueryWorker
        from urnstream.stream.service import serving_queries

        guard = Guard(host, auth_token, no_auth)
        with (
            tempfile.TemporaryDirectory(prefix="urnstream-demo-") as folder,
            LocalShard(Store(folder), Wanted("words", order=3)) as shard,
            serving_queries(worker := QueryWorker(shard.store, Prior()), guard, port, stop) as url,
        ):
            print(f"Watch it live at {url}/  (Ctrl-C stops)", flush=True)
            settings = shard.store.settings
            warm_up(settings.order, settings.make_tokenizer())  # or the first ticks come in a rush
            _learn_text(shard, worker, speed, stop)
            if not stop.is_set():
                print(f"\nThat is all the text. The model still answers at {url}/", flush=True)
            stop.wait()


def _print_text(speed: float, stop: threading.Event) -> None:
    for act in script():
        for lines in play(act, speed, stop):
            print(*lines, sep="\n", flush=True)


def _learn_text(
    shard: "LocalShard", worker: "QueryWorker", speed: float, stop: threading.Event
) -> None:
    from urnstream.state.text.events import Events
    from urnstream.stream.ingest.batch import Batch

    for act in script():
        for tick, lines in enumerate(play(act, speed, stop), start=1):
            if tick == 1:
                header = _ROW.format("tokens", "types", "mass θ/(θ+n)", "forecast", "observed")
                print(f"\n{act.subject}\n{header}", flush=True)
            shard.learn(Batch.of(Events.of(lines)))
            if tick % _TICKS_PER_ROW == 0:
                print(_figures(worker), flush=True)


def _figures(worker: "QueryWorker") -> str:
    worker.refresh()
    with worker.lock:
        stats = worker.stats()
    shares = (stats.novelty_mass, stats.novelty_forecast, stats.novelty_observed)
    percents = ("-" if share is None else f"{share:.2%}" for share in shares)
    return _ROW.format(f"{stats.n:,}", f"{stats.types:,}", *percents)
