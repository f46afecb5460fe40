"""`urnstream consume`."""

from urnstream.stream.cli import options as o
from urnstream.stream.lifecycle import stop_on_signals


def consume(
    kafka: o.Kafka = None,
    topic: o.Topic = None,
    store: o.Store = o.DEFAULT_STORE,
    format: o.Format = None,
    field: o.Field = None,
    time_field: o.TimeField = None,
    encoding: o.Encoding = None,
    skip_bad: o.SkipBad = False,
    until_end: o.UntilEnd = False,
    accept_gap: o.AcceptGap = False,
    scores_topic: o.ScoresTopic = None,
    rejects_topic: o.RejectsTopic = None,
    group: o.Group = None,
    kafka_option: o.KafkaOption = None,
    commit_interval: o.CommitInterval = o.DEFAULT_COMMIT_INTERVAL,
    max_memory: o.MaxMemory = None,
    tokenizer: o.Tokenizer = None,
    keep: o.Keep = None,
    order: o.Order = None,
    window: o.Window = None,
    theta: o.Theta = "auto",
    base: o.Base = "spelling",
    discount: o.Discount = "auto",
    flag_rate: o.FlagRate = None,
    host: o.Host = o.DEFAULT_HOST,
    port: o.Port = None,
) -> None:
    """Count a Kafka topic into the store, as one worker of a group."""
    with stop_on_signals() as stop:
        from urnstream.state.posterior.prior import Prior
        from urnstream.state.store.settings import Wanted
        from urnstream.state.store.store import Store
        from urnstream.stream.http.probes import serving_probes
        from urnstream.stream.kafka.consumer import Consumer
        from urnstream.stream.kafka.job import Job

        job = Job.of(
            *(kafka, topic, kafka_option, format, field, time_field, encoding),
            group=group,
            commit_interval=commit_interval,
            until_end=until_end,
            accept_gap=accept_gap,
            skip_bad=skip_bad,
            scores_topic=scores_topic,
            rejects_topic=rejects_topic,
            prior=Prior(theta, base, discount),
            flag_rate=flag_rate,
        )
        wanted = Wanted(tokenizer, keep, order, window)
        consumer = Consumer(Store(store, max_memory), wanted, job, stop)
        with serving_probes(host, port, consumer.unhealthy, consumer.unready):
            consumer.run()
