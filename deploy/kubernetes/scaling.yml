# Needs KEDA, which reads the offsets that consumers report to Kafka after each commit.
# It never runs more consumers than the topic has partitions.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: urnstream-consumer
spec:
  scaleTargetRef:
    name: urnstream-consumer
  minReplicaCount: 1 # with none, a quiet topic would look like a dead pipeline
  maxReplicaCount: 16
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: kafka.kafka.svc:9092
        topic: events
        consumerGroup: urnstream
        offsetResetPolicy: earliest
        lagThreshold: "1000000" # records a consumer; keep it above what one commits at a time
