# Set the image, Kafka and the bucket here and in scaling.yml. See docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [consumer.yml, query.yml, scaling.yml]
images:
  - {name: urnstream, newName: registry.example.com/urnstream, newTag: 0.1.0}
configMapGenerator:
  - name: urnstream
    literals:
      - URNSTREAM_STORE=s3://my-bucket/urnstream
      - URNSTREAM_KAFKA=kafka.kafka.svc:9092
      - URNSTREAM_TOPIC=events
      - URNSTREAM_GROUP=urnstream
      - URNSTREAM_LOG_FORMAT=json
