# The whole system on one machine, with a sample feed. See docs/operations.md.
name: urnstream

x-urnstream: &urnstream
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    URNSTREAM_KAFKA: kafka:9092
    URNSTREAM_TOPIC: events

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:9092,HOST://:29092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:9092,HOST://127.0.0.1:29092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:29092:29092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 15s
      timeout: 15s
      retries: 10

  # Given no events, `produce` only creates its topic.
  topics:
    <<: *urnstream
    command:
      - sh
      - -c
      - urnstream produce --partitions 4 && urnstream produce --partitions 4 --topic scores
    depends_on:
      kafka: {condition: service_healthy}

  consumer:
    <<: *urnstream
    command: urnstream consume --host 0.0.0.0 --order 3 --scores-topic scores
    restart: unless-stopped
    deploy:
      replicas: 2
    mem_limit: 1g
    stop_grace_period: 30s
    volumes: ["store:/data"]
    depends_on:
      topics: {condition: service_completed_successfully}

  query:
    <<: *urnstream
    command: urnstream serve --host 0.0.0.0
    restart: unless-stopped
    environment:
      URNSTREAM_AUTH_TOKEN: ${URNSTREAM_AUTH_TOKEN:?set it to a secret, which the page will ask for}
    mem_limit: 2g
    ports: ["127.0.0.1:8470:8470"]
    volumes: ["store:/data:ro"]

  feed:
    <<: *urnstream
    command: [sh, -c, "urnstream demo --text-only --speed 0.2 | urnstream produce"]
    init: true
    depends_on:
      topics: {condition: service_completed_successfully}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.3.1
    restart: unless-stopped
    # Anyone on this machine may look, and there is no account with a default password.
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/urnstream.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro

volumes:
  kafka:
  prometheus:
  store:
