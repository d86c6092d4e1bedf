rule_files: [../../k8s/monitoring/rules.yaml]
evaluation_interval: 1m
group_eval_order: [tallgrass-records, tallgrass-alerts]

tests:
  - name: idle, where it is paid for and nothing runs
    interval: 1m
    input_series:
      - {series: 'tallgrass_gpu_seconds_total{instance="idle",state="idle"}', values: 0+60x60}
      - {series: 'tallgrass_gpu_seconds_total{instance="idle",state="busy"}', values: 0x60}
      - {series: 'tallgrass_gpu_cost_usd_total{instance="idle",state="idle"}', values: 0+0.5x60}
      - {series: 'tallgrass_gpu_hour_price_usd{instance="idle"}', values: 30x60}
      - {series: 'tallgrass_gpu_seconds_total{instance="used",state="idle"}', values: 0+57x60}
      - {series: 'tallgrass_gpu_seconds_total{instance="used",state="busy"}', values: 0+3x60}
      - {series: 'tallgrass_gpu_hour_price_usd{instance="used"}', values: 30x60}
      - {series: 'tallgrass_gpu_seconds_total{instance="free",state="idle"}', values: 0+60x60}
    promql_expr_test:
      - expr: round(state:tallgrass_gpu_cost_usd:per_hour5m, 0.01)
        eval_time: 10m
        exp_samples: [{labels: '{state="idle"}', value: 30}]
    alert_rule_test:
      - {alertname: TallgrassGpuIdle, eval_time: 25m}
      - alertname: TallgrassGpuIdle
        eval_time: 35m
        exp_alerts:
          - exp_labels: {instance: idle, severity: warning}
            exp_annotations: {summary: "idle is idle, at $30 an hour."}

  - name: budgets
    interval: 1m
    input_series:
      - {series: 'tallgrass_key_spent_usd{instance="a",key="team"}', values: 0+1x10}
      - {series: 'tallgrass_key_budget_usd{instance="a",key="team"}', values: 10x10}
      - {series: 'tallgrass_key_spent_usd{instance="a",key="unlimited"}', values: 0+99x10}
    alert_rule_test:
      - {alertname: TallgrassBudgetNearlySpent, eval_time: 8m}
      - alertname: TallgrassBudgetNearlySpent
        eval_time: 9m
        exp_alerts:
          - exp_labels: {instance: a, key: team, severity: warning}
            exp_annotations: {summary: The key team has spent 90% of its budget.}

  - name: latency, and the cache
    interval: 1m
    input_series:
      - series: 'tallgrass_request_duration_seconds_bucket{instance="a",model="m",le="2.5"}'
        values: 0+100x20 2090+90x20
      - series: 'tallgrass_request_duration_seconds_bucket{instance="a",model="m",le="5"}'
        values: 0+100x41
      - series: 'tallgrass_request_duration_seconds_bucket{instance="a",model="m",le="+Inf"}'
        values: 0+100x41
      - {series: 'tallgrass_prompt_tokens_total{model="m"}', values: 0+400x10}
      - {series: 'tallgrass_computed_tokens_total{model="m"}', values: 0+100x10}
    promql_expr_test:
      - expr: round(model:tallgrass_cache_hits:ratio5m * 100)
        eval_time: 10m
        exp_samples: [{labels: '{model="m"}', value: 75}]
    alert_rule_test:
      - {alertname: TallgrassLatencyHigh, eval_time: 25m}
      - alertname: TallgrassLatencyHigh
        eval_time: 35m
        exp_alerts:
          - exp_labels: {instance: a, model: m, severity: warning}
            exp_annotations: {summary: m on a takes over 2.5 s at p99.}

  - name: errors of the scorer's own
    interval: 1m
    input_series:
      - {series: 'tallgrass_requests_total{instance="a",code="OK"}', values: 0+90x20}
      - {series: 'tallgrass_requests_total{instance="a",code="INTERNAL"}', values: 0+10x20}
      - {series: 'tallgrass_requests_total{instance="b",code="OK"}', values: 0+10x20}
      - {series: 'tallgrass_requests_total{instance="b",code="INTERNAL"}', values: 0x20}
      - {series: 'tallgrass_requests_total{instance="b",code="UNAUTHENTICATED"}', values: 0+90x20}
    alert_rule_test:
      - {alertname: TallgrassErrorsHigh, eval_time: 4m}
      - alertname: TallgrassErrorsHigh
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations: {summary: a fails 10% of its requests.}

  - name: a back end that dies, and one that never loads
    interval: 1m
    input_series:
      - {series: 'tallgrass_ready{instance="dies"}', values: 0x10 1x10 0x5 1x30}
      - {series: 'tallgrass_ready{instance="never"}', values: 0x60}
    alert_rule_test:
      - {alertname: TallgrassBackendDown, eval_time: 9m}
      - alertname: TallgrassBackendDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: {instance: dies, severity: critical}
            exp_annotations: {summary: "dies is up, but its models are not."}
      - alertname: TallgrassBackendDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: {instance: never, severity: critical}
            exp_annotations: {summary: "never is up, but its models are not."}

  - name: a gateway that is gone, and a disk that is full
    interval: 1m
    input_series:
      - {series: 'up{job="tallgrass",instance="a"}', values: 1 1 0x10}
      - {series: 'up{job="gpu",instance="node"}', values: 0x12}
      - {series: 'tallgrass_ledger_unwritten_seconds{instance="b"}', values: 0.2 0.4 0.1 60 120}
    alert_rule_test:
      - {alertname: TallgrassScorerUnreachable, eval_time: 5m}
      - alertname: TallgrassScorerUnreachable
        eval_time: 8m
        exp_alerts:
          - exp_labels: {instance: a, job: tallgrass, severity: critical}
            exp_annotations: {summary: "a is down, or refuses Prometheus's key."}
      - {alertname: TallgrassLedgerNotWritten, eval_time: 2m}
      - alertname: TallgrassLedgerNotWritten
        eval_time: 3m
        exp_alerts:
          - exp_labels: {instance: b, severity: critical}
            exp_annotations: {summary: b cannot write its ledger. Make room before you stop it.}

  - name: scorers that stop themselves, and scorers that die
    interval: 1m
    input_series:
      - {series: 'up{job="tallgrass",instance="stops"}', values: 1x30 0x1600}
      - {series: 'tallgrass_stops_in_seconds{instance="stops"}', values: 1803-60x30 stale}
      - {series: 'tallgrass_gpu_hour_price_usd{instance="stops"}', values: 30x30 stale}
      - {series: 'tallgrass_gpu_seconds_total{instance="stops",state="idle"}', values: 0+60x30 stale}
      - {series: 'up{job="tallgrass",instance="dies"}', values: 1x9 0x20}
      - {series: 'tallgrass_stops_in_seconds{instance="dies"}', values: 1800x9 stale}
      # It stops itself, is started again with no limit, and dies.
      - {series: 'up{job="tallgrass",instance="again"}', values: 1 0x9 1 0x18}
      - {series: 'tallgrass_stops_in_seconds{instance="again"}', values: 2 stale _x9 Inf stale}
    alert_rule_test:
      - {alertname: TallgrassScorerUnreachable, eval_time: 9m}
      - alertname: TallgrassScorerUnreachable
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: dies, job: tallgrass, severity: critical}
            exp_annotations: {summary: "dies is down, or refuses Prometheus's key."}
          - exp_labels: {instance: again, job: tallgrass, severity: critical}
            exp_annotations: {summary: "again is down, or refuses Prometheus's key."}
      - {alertname: TallgrassGpuIdle, eval_time: 30m}
      - {alertname: TallgrassGpuIdle, eval_time: 33m}
      - {alertname: TallgrassScorerUnreachable, eval_time: 40m}
      - {alertname: TallgrassScorerUnreachable, eval_time: 26h}

  - name: games that move from the scorer a, which keeps their series for 10 minutes, to b
    interval: 1m
    input_series:
      # It ends on b, which then stops.
      - {series: 'tallgrass_run_decisions_total{run="ends",instance="a"}', values: 0 9x10 stale}
      - {series: 'tallgrass_run_playing{run="ends",instance="a"}', values: 1x11 stale}
      - series: 'tallgrass_run_last_report_timestamp_seconds{run="ends",instance="a"}'
        values: 0 60x10 stale
      - {series: 'tallgrass_run_decisions_total{run="ends",instance="b"}', values: _ 0 9 18 stale}
      - {series: 'tallgrass_run_playing{run="ends",instance="b"}', values: _ 0 1 0 stale}
      - series: 'tallgrass_run_last_report_timestamp_seconds{run="ends",instance="b"}'
        values: _ 0 120 180 stale
      # It is interrupted on a, is resumed on b, and stalls there.
      - {series: 'tallgrass_run_decisions_total{run="stalls",instance="a"}', values: 0 9x10 stale}
      - {series: 'tallgrass_run_playing{run="stalls",instance="a"}', values: 1 0x10 stale}
      - series: 'tallgrass_run_last_report_timestamp_seconds{run="stalls",instance="a"}'
        values: 0 60x10 stale
      - {series: 'tallgrass_run_decisions_total{run="stalls",instance="b"}', values: _ 0 9x10}
      - {series: 'tallgrass_run_playing{run="stalls",instance="b"}', values: _ 0 1x10}
      - series: 'tallgrass_run_last_report_timestamp_seconds{run="stalls",instance="b"}'
        values: _ 0 120x10
    promql_expr_test:
      - {expr: sum(run:tallgrass_run_playing:newest), eval_time: 2m, exp_samples: [{value: 2}]}
      - {expr: sum(run:tallgrass_run_playing:newest), eval_time: 3m, exp_samples: [{value: 1}]}
      - {expr: sum(run:tallgrass_run_playing:newest), eval_time: 9m, exp_samples: [{value: 1}]}
    alert_rule_test:
      - {alertname: TallgrassGameStuck, eval_time: 6m}
      - alertname: TallgrassGameStuck
        eval_time: 10m
        exp_alerts:
          - exp_labels: {run: stalls, severity: warning}
            exp_annotations:
              summary: stalls has ended as stuck, or has made no decision for 5 minutes.

  - name: games
    interval: 1m
    input_series:
      - {series: 'tallgrass_run_decisions_total{run="stalls"}', values: 0+9x3 27x9}
      - {series: 'tallgrass_run_playing{run="stalls"}', values: 1x13}
      - {series: 'tallgrass_run_decisions_total{run="plays"}', values: 0+9x13}
      - {series: 'tallgrass_run_playing{run="plays"}', values: 1x13}
      - {series: 'tallgrass_run_decisions_total{run="wins"}', values: 0 9x12}
      - {series: 'tallgrass_run_playing{run="wins"}', values: 1 0x12}
      - {series: 'tallgrass_run_outcomes_total{run="wins",outcome="won"}', values: 0 1x12}
      - {series: 'tallgrass_run_decisions_total{run="begins"}', values: _x5 0 0 0+9x6}
      - {series: 'tallgrass_run_playing{run="begins"}', values: _x5 1x8}
      - {series: 'tallgrass_run_outcomes_total{run="stuck",outcome="stuck"}', values: _x8 0 1x4}
    alert_rule_test:
      - {alertname: TallgrassGameStuck, eval_time: 6m}
      - alertname: TallgrassGameStuck
        eval_time: 10m
        exp_alerts:
          - exp_labels: {run: stalls, severity: warning}
            exp_annotations:
              summary: stalls has ended as stuck, or has made no decision for 5 minutes.
          - exp_labels: {run: stuck, severity: warning}
            exp_annotations:
              summary: stuck has ended as stuck, or has made no decision for 5 minutes.
