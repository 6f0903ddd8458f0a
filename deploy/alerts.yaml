# Prometheus rules for a gateway that is scraped as the job "remit".
groups:
  - name: remit
    rules:
      - alert: RemitDown
        expr: up{job="remit"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: The gateway does not answer.}
      - alert: RemitCannotRecord
        expr: remit_ledger_writable == 0 or increase(remit_record_failures_total[5m]) > 0
        labels: {severity: critical}
        annotations: {summary: "The ledger cannot be written, so agents' calls are refused. See /healthz."}
      - alert: RemitDiskFilling
        expr: predict_linear(remit_disk_free_bytes[6h], 7 * 86400) < 2^30
        for: 1h
        labels: {severity: warning}
        annotations: {summary: The disk will have less than 1 GiB free within a week.}
      - alert: RemitSlowLedger
        expr: histogram_quantile(0.99, rate(remit_record_seconds_bucket[10m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Syncs take over a second. Calls are refused at five.}
      - alert: RemitPolicyNotInForce
        expr: remit_policy_load_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: The newest policy failed to load. See remit policy status.}
      - alert: RemitConnectionDown
        expr: remit_connection_up == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.connection }} cannot be reached. See remit connection list."}
      - alert: RemitUnknownOutcomes
        expr: >-
          increase(remit_run_errors_total{outcome="unknown"}[15m]) > 0
          or remit_run_errors_total{outcome="unknown"} unless remit_run_errors_total offset 15m
        labels: {severity: warning}
        annotations: {summary: Some calls may or may not have run.}
      - alert: RemitHoldWaiting
        expr: remit_holds_oldest_seconds > 86400
        labels: {severity: info}
        annotations: {summary: A held call has waited for a day.}
      - alert: RemitBudgetLow
        expr: remit_budget_highest_ratio > 0.9
        labels: {severity: info}
        annotations: {summary: An engagement has spent nine tenths of its budget. See remit engagement list.}
      - alert: RemitCertificateExpiring
        expr: remit_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: {severity: warning}
        annotations: {summary: The TLS certificate expires within two weeks.}
      - alert: RemitTokenExpiring
        expr: remit_token_expiry_timestamp_seconds - time() < 7 * 86400
        labels: {severity: info}
        annotations: {summary: A token expires within a week. See remit token list.}
