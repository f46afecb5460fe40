"""`urnstream score`"""

import logging
from contextlib import closing, nullcontext

from urnstream.stream.cli import options as o
from urnstream.stream.cli.terminal import progress
from urnstream.stream.lifecycle import stop_on_signals

log = logging.getLogger(__name__)


def score(
    files: o.Files = None,
    learn: o.Learn = False,
    explain: o.Explain = False,
    flagged: o.Flagged = False,
    flag_rate: o.FlagRate = None,
    json: o.Json = False,
    store: o.Store = o.DEFAULT_STORE,
    tokenizer: o.Tokenizer = None,
    keep: o.Keep = None,
    order: o.Order = None,
    window: o.Window = None,
    theta: o.Theta = "auto",
    base: o.Base = "spelling",
    discount: o.Discount = "auto",
    format: o.Format = None,
    field: o.Field = None,
    time_field: o.TimeField = None,
    encoding: o.Encoding = None,
    skip_bad: o.SkipBad = False,
    follow: o.Follow = False,
    commit_interval: o.CommitInterval = o.DEFAULT_COMMIT_INTERVAL,
    max_memory: o.MaxMemory = None,
) -> None:
    """Say how surprising each event is, and flag the novel ones.

    To watch a log: tail -f app.log | urnstream score --learn --tokenizer log --flagged
    """
    from urnstream.state.posterior.prior import Prior
    from urnstream.state.scoring.verdict import check_flag_rate
    from urnstream.state.store.settings import Wanted
    from urnstream.state.store.store import Store
    from urnstream.stream.files.feed import checked_paths, total_bytes
    from urnstream.stream.files.options import FileOptions
    from urnstream.stream.files.scoring import ScoreJob
    from urnstream.stream.report.output import Output
    from urnstream.stream.report.printer import Printer

    options = FileOptions(format, field, time_field, encoding, skip_bad, follow)
    paths, prior = checked_paths(files, options), Prior(theta, base, discount)
    wanted, rate = Wanted(tokenizer, keep, order, window), check_flag_rate(flag_rate)
    with stop_on_signals() as stop:
        output = Output(stop)
        # A bar would be drawn over the scores, on a terminal or in a pager that they are piped to.
        bar = progress("scoring", total_bytes(paths, options)) if output.is_file else nullcontext()
        with bar as update, closing(Printer(output, json, explain, flagged)) as printer:

            def show(bytes_read: int) -> None:
                if update:
                    update(bytes_read, f"{printer.scored:,} events")

            job = ScoreJob(Store(store, max_memory), wanted, prior, rate, printer, stop, show)
            if learn:
                job.score_and_learn(paths, options, commit_interval)
            else:
                job.score(paths, options)
    if learn and files and not printer.scored:
        log.info("no new events: with --learn, what was learned before is not scored again")
