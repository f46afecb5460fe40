import java.util.*;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.processor.api.*;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.*;

/**
 * Kafka Streams, exactly once, with its record cache. Like urnstream it counts each partition
 * apart, which spares it the usual example's repartition topic. It speaks as kafka_peers.py does.
 */
public class WordCount implements Processor<byte[], byte[], Void, Void> {
  static final CountDownLatch done = new CountDownLatch(1);
  static long expected, seen;
  KeyValueStore<Bytes, Long> counts;

  @Override
  public void init(ProcessorContext<Void, Void> context) {
    counts = context.getStateStore("counts");
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    if (seen++ == 0) System.err.println("assigned partitions");
    byte[] line = record.value();
    for (int start = 0, at = 0; at <= line.length; at++) {
      if (at < line.length && line[at] != ' ' && (line[at] < '\t' || line[at] > '\r')) continue;
      if (at > start) {
        Bytes token = Bytes.wrap(Arrays.copyOfRange(line, start, at));
        Long count = counts.get(token);
        counts.put(token, count == null ? 1 : count + 1);
      }
      start = at + 1;
    }
    if (seen == expected) done.countDown();
  }

  /** Arguments: broker, topic, number of records, state folder. */
  public static void main(String[] args) throws InterruptedException {
    expected = Long.parseLong(args[2]);
    var config = new Properties();
    config.putAll(Map.of(
        "application.id", "streams-" + UUID.randomUUID(),
        "bootstrap.servers", args[0],
        "state.dir", args[3],
        "processing.guarantee", "exactly_once_v2",
        "commit.interval.ms", 1000,
        "statestore.cache.max.bytes", 512L << 20,
        "max.poll.records", 10_000,
        "max.partition.fetch.bytes", 4 << 20,
        "batch.size", 256 << 10));
    var store = Stores.keyValueStoreBuilder(
        Stores.inMemoryKeyValueStore("counts"), Serdes.Bytes(), Serdes.Long());
    var raw = Serdes.ByteArray().deserializer();
    var topology = new Topology()
        .addSource("events", raw, raw, args[1])
        .addProcessor("count", WordCount::new, "events")
        .addStateStore(store.withCachingEnabled(), "count");

    var streams = new KafkaStreams(topology, config);
    streams.start();
    done.await();
    System.err.println("caught up");

    var totals = new HashMap<Bytes, Long>();
    var type = QueryableStoreTypes.<Bytes, Long>keyValueStore();
    try (var all = streams.store(StoreQueryParameters.fromNameAndType("counts", type)).all()) {
      all.forEachRemaining(entry -> totals.merge(entry.key, entry.value, Long::sum));
    }
    long squares = totals.values().stream().mapToLong(count -> count * count).sum();
    System.out.println(totals.size() + " " + squares);
    streams.close();
  }
}
