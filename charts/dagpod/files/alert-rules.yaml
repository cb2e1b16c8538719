groups:
  - name: dagpod
    rules:
      - alert: DagpodNotScheduling
        expr: absent(dagpod_leading == 1)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: No replica holds the lease. The operator or its database is down.}
      - alert: DagpodSchedulesLate
        expr: histogram_quantile(0.9, sum by (le, namespace) (rate(dagpod_schedule_lag_seconds_bucket[30m]))) > 300
        for: 30m
        labels: {severity: warning}
        annotations: {summary: Runs are made over five minutes late. A DAG may be stuck at max_active_runs.}
      - alert: DagpodPodsSlowToStart
        expr: histogram_quantile(0.9, sum by (le, namespace) (rate(dagpod_pod_start_seconds_bucket[15m]))) > 60
        for: 15m
        labels: {severity: warning}
        annotations: {summary: Task Pods take over a minute to start.}
      - alert: DagpodPodsLost
        expr: sum by (namespace, reason) (increase(dagpod_tries_total{outcome="lost"}[30m])) > 5
        labels: {severity: warning}
        annotations: {summary: The cluster keeps ending task Pods.}
      - alert: DagpodAlertsNotSent
        expr: increase(dagpod_alert_errors_total[20m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: Mail or a webhook has been failing for half an hour.}
      - alert: DagpodLogsNearBudget
        expr: dagpod_log_budget_used_ratio > 0.85 and dagpod_leading == 1
        for: 1h
        labels: {severity: warning}
        annotations: {summary: Logs are about to be deleted before their time. Raise retention.logMebibytes.}
