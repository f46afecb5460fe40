"""From raw records to counts: the steps that files, Kafka and HTTP share."""
