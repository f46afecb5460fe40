"""`urnstream verify`"""

from contextlib import ExitStack
from typing import Annotated

from urnstream.state.errors import UrnstreamError
from urnstream.stream.cli import options as o
from urnstream.stream.cli.terminal import escape, print_table, progress

Repair = Annotated[
    bool, o.option("repair", "Rebuild damaged files from those they replaced, or from --kafka.")
]


def verify(
    store: o.Store = o.DEFAULT_STORE,
    repair: Repair = False,
    kafka: o.Kafka = None,
    kafka_option: o.KafkaOption = None,
    format: o.Format = None,
    field: o.Field = None,
    time_field: o.TimeField = None,
    encoding: o.Encoding = None,
    max_memory: o.MaxMemory = None,
) -> None:
    """Check every file and chain in the store; exit 1 on damage.

    It is safe beside running workers. To recount from Kafka, give the consumers' event options.
    """
    from urnstream.state.store.store import Store
    from urnstream.state.store.verify import verify as verify_store

    opened, reports = Store(store, max_memory), []
    with ExitStack() as stack:
        recount = None
        if repair and kafka:
            from urnstream.stream.ingest.format import EventFormat
            from urnstream.stream.kafka.config import DEFAULT_FORMAT, client_config
            from urnstream.stream.kafka.recount import recounting

            events = EventFormat(format or DEFAULT_FORMAT, field, time_field, encoding)
            config = client_config(kafka, kafka_option or ())
            recount = stack.enter_context(recounting(opened, config, events))
        update = stack.enter_context(progress("verifying", len(opened.list_blocks())))
        for report in verify_store(opened, repair, recount):
            reports.append(report)
            update(len(reports), f"shard {report.shard}")

    rows = [
        (r.shard, f"{r.commits:,}", f"{r.files:,}", "ok" if r.is_sound else "damaged")
        for r in reports
    ]
    print_table(("shard", "commits", "files", "state"), rows, "<>><")
    for finding in (finding for report in reports for finding in report.findings):
        outcome = "repaired" if finding.repaired else "damaged"
        print(escape(f"{outcome}: {finding.file}: {finding.problem}"))
    if not all(report.is_sound for report in reports):
        raise UrnstreamError(f"the store at {opened.location} is damaged; {_advice(repair, kafka)}")


def _advice(repair: bool, kafka: str | None) -> str:
    if not repair:
        return "try --repair"
    backup = "restore the named files from a backup, or count the source into a new store"
    return backup if kafka else f"add --kafka to recount a partition's files, {backup}"
