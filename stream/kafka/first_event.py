"""Without --tokenizer, a topic's first good event decides what kind of store is made."""

import threading
from collections import defaultdict

from urnstream.state.text.tokenizer import Tokenizer
from urnstream.stream.ingest.decoder import Decoder
from urnstream.stream.kafka.bad_run import BadRun
from urnstream.stream.kafka.cluster import Cluster
from urnstream.stream.kafka.job import Job
from urnstream.stream.kafka.reader import read_range


def first_tokenizer(cluster: Cluster, job: Job, stop: threading.Event) -> str | None:
    """Reads what the topic holds now, outside any group. None if it has no good event yet."""
    partitions = cluster.topic(job.topic).leaders
    starts = cluster.log_starts(job.topic, partitions)
    ends = cluster.log_ends(job.topic, partitions)
    decoder, tokenizer = Decoder(job.events), Tokenizer("whitespace")
    runs: dict[int, BadRun] = defaultdict(BadRun)
    for partition in partitions:
        for chunk in read_range(cluster, job.topic, partition, starts[partition], ends[partition]):
            batch = chunk.decode(decoder)
            if found := batch.first_tokenizer():
                return found
            if stop.is_set():
                return None
            if not job.skip_bad:
                runs[partition].extend(batch.check(tokenizer).reasons)
                if runs[partition].is_too_long:
                    break
    for partition, run in runs.items():
        if run.is_too_long or job.until_end:
            raise run.error(partition, starts[partition])
    return None
