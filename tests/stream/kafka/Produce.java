import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends the same records in each codec named. Arguments: broker, topic, records, codec... */
public class Produce {
  public static void main(String[] args) {
    for (int codec = 3; codec < args.length; codec++) {
      Map<String, Object> config =
          Map.of("bootstrap.servers", args[0], "compression.type", args[codec],
              "batch.size", 200_000, "linger.ms", 50);
      try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
        for (int i = 0; i < Integer.parseInt(args[2]); i++) {
          String value = i % 97 == 0 ? null : ("café " + i + " ").repeat(i % 40);
          var record = new ProducerRecord<>(args[1], i % 3 == 0 ? null : "key" + i, value);
          record.headers().add("trace", new byte[i % 5]);
          producer.send(record);
        }
      }
    }
  }
}
