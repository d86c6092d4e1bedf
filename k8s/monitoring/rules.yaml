# Tallgrass's recording rules and alerts. They expect the job name tallgrass.
groups:
  - name: tallgrass-records
    rules:
      - record: state:tallgrass_gpu_cost_usd:per_hour5m
        expr: sum by (state) (rate(tallgrass_gpu_cost_usd_total[5m])) * 3600
      - record: instance:tallgrass_gpu_idle:ratio5m
        expr: |
          sum by (instance) (rate(tallgrass_gpu_seconds_total{state="idle"}[5m]))
          / sum by (instance) (rate(tallgrass_gpu_seconds_total[5m]))
      - record: instance_key:tallgrass_budget_spent:ratio
        expr: |
          max by (instance, key) (tallgrass_key_spent_usd)
          / max by (instance, key) (tallgrass_key_budget_usd > 0)
      - record: instance_model:tallgrass_request_duration_seconds:p99_5m
        expr: |
          histogram_quantile(
            0.99, sum by (instance, model, le) (rate(tallgrass_request_duration_seconds_bucket[5m]))
          )
      - record: model:tallgrass_cache_hits:ratio5m
        expr: |
          1 - sum by (model) (rate(tallgrass_computed_tokens_total[5m]))
          / sum by (model) (rate(tallgrass_prompt_tokens_total[5m]))
      # A wrong request, a wrong key and a spent budget are not the scorer's errors.
      - record: instance:tallgrass_request_errors:ratio5m
        expr: |
          sum by (instance) (
            rate(tallgrass_requests_total{code=~"INTERNAL|UNAVAILABLE|RESOURCE_EXHAUSTED|CANCELLED"}[5m])
          )
          / sum by (instance) (rate(tallgrass_requests_total[5m]))
      # A game can move. Only the scorer that heard of it last knows whether it goes on.
      - record: run:tallgrass_run_playing:newest
        expr: |
          max by (run) (
            tallgrass_run_playing
            unless (
              tallgrass_run_last_report_timestamp_seconds < on (run) group_left ()
              max by (run) (last_over_time(tallgrass_run_last_report_timestamp_seconds[15m]))
            )
          )
      # It reads its own last value, so that it lasts for as long as the scorer stays away.
      - record: instance:tallgrass_stops_in_seconds:last
        expr: |
          max by (instance) (last_over_time(tallgrass_stops_in_seconds[5m]))
          or (last_over_time(instance:tallgrass_stops_in_seconds:last[1d]) and on (instance) up)

  - name: tallgrass-alerts
    rules:
      - alert: TallgrassGpuIdle
        expr: |
          tallgrass_gpu_hour_price_usd > 0
          and on (instance) instance:tallgrass_gpu_idle:ratio5m > 0.99
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is idle, at ${{ $value }} an hour."
      - alert: TallgrassBudgetNearlySpent
        expr: instance_key:tallgrass_budget_spent:ratio >= 0.9
        labels: {severity: warning}
        annotations:
          summary: "The key {{ $labels.key }} has spent {{ $value | humanizePercentage }} of its budget."
      - alert: TallgrassLatencyHigh
        expr: instance_model:tallgrass_request_duration_seconds:p99_5m > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} on {{ $labels.instance }} takes over 2.5 s at p99."
      - alert: TallgrassErrorsHigh
        expr: instance:tallgrass_request_errors:ratio5m > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} fails {{ $value | humanizePercentage }} of its requests."
      # A gateway's first load may take half an hour.
      - alert: TallgrassBackendDown
        expr: |
          tallgrass_ready == 0
          and (max_over_time(tallgrass_ready[1h]) == 1 or tallgrass_ready offset 30m == 0)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is up, but its models are not."
      # Not one that was about to stop itself, by --stop-when-idle or --max-spend.
      - alert: TallgrassScorerUnreachable
        expr: |
          up{job="tallgrass"} == 0
          unless on (instance) instance:tallgrass_stops_in_seconds:last < 30
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is down, or refuses Prometheus's key."
      - alert: TallgrassLedgerNotWritten
        expr: tallgrass_ledger_unwritten_seconds > 30
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its ledger. Make room before you stop it."
      # Over all scorers, since a game can move from one to another.
      - alert: TallgrassGameStuck
        expr: |
          sum by (run) (tallgrass_run_outcomes_total{outcome="stuck"}) > 0
          or (
            sum by (run) (increase(tallgrass_run_decisions_total[5m])) == 0
            and min_over_time(run:tallgrass_run_playing:newest[5m]) == 1
            and run:tallgrass_run_playing:newest offset 5m
            and run:tallgrass_run_playing:newest
          )
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.run }} has ended as stuck, or has made no decision for 5 minutes."
