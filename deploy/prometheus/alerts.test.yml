# promtool test rules deploy/prometheus/alerts.test.yml
# Each case holds the series that must fire beside those, much like it, that must not.
rule_files: [alerts.yml]
evaluation_interval: 30s

tests:
  - name: a surge needs a rate well over the forecast, a grown model and a moving stream
    interval: 1m
    input_series:
      - {series: 'urnstream_novelty_observed{job="surge"}', values: 0.03x5 0.15x10}
      - {series: 'urnstream_novelty_forecast{job="surge"}', values: 0.03x15}
      - {series: 'urnstream_novelty_observed_tokens{job="surge"}', values: 10000x15}
      - {series: 'urnstream_model_tokens{job="surge"}', values: 100000+10000x15}

      - {series: 'urnstream_novelty_observed{job="a few words"}', values: 0.001x15}
      - {series: 'urnstream_novelty_forecast{job="a few words"}', values: 0.00001x15}
      - {series: 'urnstream_novelty_observed_tokens{job="a few words"}', values: 10000x15}
      - {series: 'urnstream_model_tokens{job="a few words"}', values: 100000+10000x15}

      - {series: 'urnstream_novelty_observed{job="first backlog"}', values: 0.15x15}
      - {series: 'urnstream_novelty_forecast{job="first backlog"}', values: 0.03x15}
      - {series: 'urnstream_novelty_observed_tokens{job="first backlog"}', values: 900000+100x15}
      - {series: 'urnstream_model_tokens{job="first backlog"}', values: 900000+100x15}

      - {series: 'urnstream_novelty_observed{job="gone quiet"}', values: 0.15x15}
      - {series: 'urnstream_novelty_forecast{job="gone quiet"}', values: 0.03x15}
      - {series: 'urnstream_novelty_observed_tokens{job="gone quiet"}', values: 10000x15}
      - {series: 'urnstream_model_tokens{job="gone quiet"}', values: 100000x15}
    alert_rule_test:
      - {alertname: UrnstreamNoveltySurge, eval_time: 5m}
      - alertname: UrnstreamNoveltySurge
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: surge, severity: warning}
            exp_annotations:
              summary: 15% of tokens are new, over twice the forecast
              runbook: docs/operations.md#urnstreamnoveltysurge

  - name: stale answers fire once they last, and a vanished worker has an alert of its own
    interval: 30s
    input_series:
      - {series: 'urnstream_stale{job="dead"}', values: 0 1x9 stale}
      - {series: 'urnstream_stale{job="blip"}', values: 0x4 1 1 0x3 stale}
    alert_rule_test:
      - alertname: UrnstreamStaleAnswers
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: dead, severity: critical}
            exp_annotations:
              summary: Answers leave out recent events
              runbook: docs/operations.md#urnstreamstaleanswers
      - {alertname: UrnstreamNoQueryWorker, eval_time: 5m}
      - alertname: UrnstreamNoQueryWorker
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No query worker answers
              runbook: docs/operations.md#urnstreamnoqueryworker

  - name: lag fires when it is large and growing
    interval: 1m
    input_series:
      - {series: 'urnstream_consumer_lag_records{job="losing", partition="0"}', values: 0+5000x20}
      - {series: 'urnstream_consumer_lag_records{job="losing", partition="1"}', values: 0+5000x20}
      - {series: 'urnstream_consumer_lag_records{job="gaining"}', values: 900000-5000x20}
      - {series: 'urnstream_consumer_lag_records{job="small"}', values: 0+100x20}
    alert_rule_test:
      - alertname: UrnstreamLagGrowing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: losing, severity: warning}
            exp_annotations:
              summary: Consumers are 200k records behind, and losing ground
              runbook: docs/operations.md#urnstreamlaggrowing

  - name: snapshots fire when they keep failing
    interval: 1m
    input_series:
      - {series: 'urnstream_snapshot_failures_total{job="always"}', values: 0+1x20}
      - {series: 'urnstream_snapshot_failures_total{job="once"}', values: 0 0 1x18}
    alert_rule_test:
      - alertname: UrnstreamSnapshotsFailing
        eval_time: 18m
        exp_alerts:
          - exp_labels: {job: always, severity: warning}
            exp_annotations:
              summary: Snapshots keep failing, so small files pile up
              runbook: docs/operations.md#urnstreamsnapshotsfailing

  - name: rejects fire by reason, and not on an idle stream
    interval: 1m
    input_series:
      - {series: 'urnstream_events_total{job="busy"}', values: 0+1000x20}
      - {series: 'urnstream_events_rejected_total{job="busy", reason="late"}', values: 0+50x20}
      - {series: 'urnstream_events_rejected_total{job="busy", reason="empty"}', values: 0+1x20}
      - {series: 'urnstream_events_total{job="idle"}', values: 0x20}
      - {series: 'urnstream_events_rejected_total{job="idle", reason="late"}', values: 0x20}
    alert_rule_test:
      - alertname: UrnstreamEventsRejected
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: busy, reason: late, severity: warning}
            exp_annotations:
              summary: Over 1 event is rejected as late for every 100 learned
              runbook: docs/operations.md#urnstreameventsrejected

  - name: memory fires before the limit
    interval: 1m
    input_series:
      - {series: 'urnstream_memory_used_bytes{job="full"}', values: 90x10}
      - {series: 'urnstream_memory_limit_bytes{job="full"}', values: 100x10}
      - {series: 'urnstream_memory_used_bytes{job="roomy"}', values: 70x10}
      - {series: 'urnstream_memory_limit_bytes{job="roomy"}', values: 100x10}
    alert_rule_test:
      - alertname: UrnstreamMemoryHigh
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: full, severity: warning}
            exp_annotations:
              summary: A worker uses 90% of --max-memory
              runbook: docs/operations.md#urnstreammemoryhigh
