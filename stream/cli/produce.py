"""`urnstream produce`."""

import logging
from contextlib import closing

from urnstream.state.errors import UsageError
from urnstream.stream.cli import options as o
from urnstream.stream.cli.terminal import progress
from urnstream.stream.lifecycle import stop_on_signals

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 60  # with a broker that is restarting


def produce(
    files: o.Files = None,
    kafka: o.Kafka = None,
    topic: o.Topic = None,
    partitions: o.Partitions = None,
    format: o.Format = None,
    encoding: o.Encoding = None,
    skip_bad: o.SkipBad = False,
    follow: o.Follow = False,
    kafka_option: o.KafkaOption = None,
) -> None:
    """Send each line of files or stdin to Kafka as an event."""
    from urnstream.state.text.tokenizer import Tokenizer
    from urnstream.stream.files.feed import checked_paths, read_batches
    from urnstream.stream.files.options import FileOptions
    from urnstream.stream.ingest.batch import Batch
    from urnstream.stream.kafka.cluster import Cluster, translating_errors
    from urnstream.stream.kafka.config import DEFAULT_FORMAT, check_topic_name, client_config
    from urnstream.stream.kafka.lines import encode_lines, reject_malformed
    from urnstream.stream.kafka.publisher import Publisher

    if not (kafka and topic):
        raise UsageError("produce needs --kafka and --topic")
    check_topic_name("--topic", topic)
    config = client_config(kafka, kafka_option or ())
    as_lines = FileOptions("text", encoding=encoding, skip_bad=skip_bad, follow=follow)
    paths = checked_paths(files, as_lines)
    written, *others = {FileOptions().format_of(path).format for path in paths}
    if others or written == "msgpack":
        raise UsageError("produce takes text files or JSON Lines files, and one kind at a time")

    def admit(batch: Batch) -> None:
        batch.check(Tokenizer("whitespace"))
        if written == "json":
            reject_malformed(batch)

    with stop_on_signals() as stop, translating_errors(), closing(Cluster(config)) as cluster:
        if partitions:
            cluster.create_topic(topic, partitions)
        publisher, sent = Publisher(cluster, topic, PATIENCE_SECONDS), 0
        try:
            with progress("sending") as update:
                for batch in read_batches(paths, as_lines, stop, admit):
                    publisher.spread(encode_lines(batch.events, written, format or DEFAULT_FORMAT))
                    sent += len(batch.events)
                    update(sent, f"{sent:,} events")
        finally:  # after a failure too, since a rerun would send these again
            log.info("sent %s events to %s", f"{sent:,}", topic)
