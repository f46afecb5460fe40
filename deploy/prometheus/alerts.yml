groups:
  - name: urnstream
    rules:
      # 0.002 is 20 new types in 10,000 tokens, so that a few words cannot trip a quiet stream.
      # A model's first tokens are always newer than its forecast, hence the second line.
      # The observed rate stands still when the stream does, hence the third.
      - alert: UrnstreamNoveltySurge
        expr: |
          urnstream_novelty_observed > 2 * urnstream_novelty_forecast + 0.002
          and urnstream_model_tokens > 5 * urnstream_novelty_observed_tokens
          and changes(urnstream_model_tokens[5m]) > 0
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of tokens are new, over twice the forecast"
          runbook: docs/operations.md#urnstreamnoveltysurge

      - alert: UrnstreamStaleAnswers
        expr: urnstream_stale == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Answers leave out recent events
          runbook: docs/operations.md#urnstreamstaleanswers

      - alert: UrnstreamNoQueryWorker
        expr: absent(urnstream_stale)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No query worker answers
          runbook: docs/operations.md#urnstreamnoqueryworker

      - alert: UrnstreamLagGrowing
        expr: |
          sum by (job) (urnstream_consumer_lag_records) > 10000
          and sum by (job) (delta(urnstream_consumer_lag_records[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Consumers are {{ $value | humanize }} records behind, and losing ground"
          runbook: docs/operations.md#urnstreamlaggrowing

      # The window is shorter than `for`, so that one failure alone never fires.
      - alert: UrnstreamSnapshotsFailing
        expr: increase(urnstream_snapshot_failures_total[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Snapshots keep failing, so small files pile up
          runbook: docs/operations.md#urnstreamsnapshotsfailing

      - alert: UrnstreamEventsRejected
        expr: |
          sum by (job, reason) (rate(urnstream_events_rejected_total[5m]))
          > on (job) group_left 0.01 * sum by (job) (rate(urnstream_events_total[5m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 1 event is rejected as {{ $labels.reason }} for every 100 learned"
          runbook: docs/operations.md#urnstreameventsrejected

      - alert: UrnstreamMemoryHigh
        expr: urnstream_memory_used_bytes / urnstream_memory_limit_bytes > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A worker uses {{ $value | humanizePercentage }} of --max-memory"
          runbook: docs/operations.md#urnstreammemoryhigh
