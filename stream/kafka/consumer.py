"""The consumer worker. Kafka keeps the events, so any outage is met by starting afresh."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from urnstream.state.store.compactor import Compactor
from urnstream.state.store.errors import StoreUnavailableError
from urnstream.state.store.settings import Settings, Wanted
from urnstream.state.store.store import Store
from urnstream.state.text.events import Events
from urnstream.state.warm_up import warm_up
from urnstream.stream import metrics
from urnstream.stream.ingest.decoder import Decoder
from urnstream.stream.ingest.live import LiveScorer
from urnstream.stream.ingest.pending import metered_compactor
from urnstream.stream.kafka.cluster import Cluster, KafkaOutageError, Topic, translating_errors
from urnstream.stream.kafka.fetch import Fetch
from urnstream.stream.kafka.first_event import first_tokenizer
from urnstream.stream.kafka.health import Health
from urnstream.stream.kafka.holdings import Holdings
from urnstream.stream.kafka.job import Job
from urnstream.stream.kafka.outlets import Outlets
from urnstream.stream.kafka.publisher import encode_batch
from urnstream.stream.kafka.reader import Reader
from urnstream.stream.kafka.session import Session
from urnstream.stream.kafka.shard import Tools

COMMIT_THREADS = 16  # a commit mostly waits, for the disk or the network
MAX_BACKOFF_SECONDS = 10.0
FIRST_EVENT_SECONDS = 0.25

log = logging.getLogger(__name__)


class Consumer:
    """`run` in one thread; `unhealthy` and `unready` from any."""

    def __init__(self, store: Store, wanted: Wanted, job: Job, stop: threading.Event) -> None:
        self._store, self._wanted, self._job, self._stop = store, wanted, job, stop
        self._health = Health()
        self.unhealthy, self.unready = self._health.unhealthy, self._health.unready
        self._finish_line: dict[int, int] | None = None
        self._has_reached_kafka = self._has_opened_store = False
        if settings := store.read_settings():
            settings.check(wanted)
        else:
            Settings.new(wanted, "words")  # refuses bad settings now, and not at the first event

    def run(self) -> None:
        """Until `stop`, or the topic's end with --until-end. What never worked is not retried."""
        with metered_compactor(self._store) as compactor:
            while not self._stop.is_set():
                try:
                    with translating_errors(), closing(Cluster(self._job.client)) as cluster:
                        self._has_reached_kafka = True
                        topic = cluster.topic(self._job.topic)
                        if self._open_store(cluster, topic):
                            self._consume(cluster, topic, compactor)
                    break
                except KafkaOutageError as outage:
                    self._back_off(outage, self._has_reached_kafka)
                except StoreUnavailableError as outage:
                    self._back_off(outage, self._has_opened_store)
            if not self._stop.is_set():
                compactor.finish()

    def _back_off(self, outage: Exception, worked_before: bool) -> None:
        if not worked_before:
            raise outage
        seconds = min(0.5 * 2 ** min(self._health.failures, 5), MAX_BACKOFF_SECONDS)
        self._health.failed(str(outage))
        log.warning("%s; nothing is lost, starting afresh in %g s", outage, seconds)
        self._stop.wait(seconds)

    def _open_store(self, cluster: Cluster, topic: Topic) -> bool:
        """False if the work ended before there was an event to make a store for."""
        job, tokenizer = self._job, self._wanted.tokenizer
        if not tokenizer and (job.events.format == "text" or job.events.field):
            tokenizer = "words"
        while not (tokenizer or self._store.read_settings()):
            if not (tokenizer := first_tokenizer(cluster, job, self._stop)):
                self._health.recovered()
                self._health.ready = True
                if job.until_end or self._stop.wait(FIRST_EVENT_SECONDS):
                    return False
        self._store.open(self._wanted, tokenizer or "words")
        self._store.bind_topic(topic.name, topic.id, job.accept_gap)
        self._has_opened_store = True
        return True

    def _consume(self, cluster: Cluster, topic: Topic, compactor: Compactor) -> None:
        job, store = self._job, self._store
        if job.until_end and self._finish_line is None:
            self._finish_line = cluster.log_ends(topic.name, topic.leaders)
        scorer = LiveScorer(store, job.prior, job.flag_rate) if job.scores_topic else None
        _warm_up(store.settings, scorer)
        group = job.group or f"urnstream-{store.settings.id}"
        log.info("consuming %s in group %s into %s", topic.name, group, store.location)
        with ExitStack() as stack:
            stack.callback(metrics.CONSUMER_LAG.clear)
            reader = stack.enter_context(closing(Reader(cluster, topic.name, group)))
            pool = stack.enter_context(ThreadPoolExecutor(COMMIT_THREADS, "commit"))
            outlets = Outlets(cluster, job, topic, pool)
            tools = Tools(job, store, compactor, Decoder(job.events), outlets, scorer)
            holdings = Holdings(tools, cluster, topic, reader, pool)
            Session(tools, reader, holdings, self._health, self._stop, self._finish_line).run()


def _warm_up(settings: Settings, scorer: LiveScorer | None) -> None:
    """Everything slow comes before joining, while no partition waits for us."""
    warm_up(settings.order, settings.make_tokenizer(), queries=bool(scorer))
    list(Fetch(0, 0, encode_batch(Events.of(["warm"]))).chunks())
    if scorer:
        scorer.refresh([])
