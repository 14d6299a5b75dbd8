# Alerts for Prometheus's rule_files. Fit the two thresholds to your site.
groups:
  - name: agentuser
    rules:
      - alert: AgentuserDown
        expr: agentuser_up == 0
        for: 5m
        annotations:
          summary: "agentuserd does not answer on {{ $labels.instance }}, so no agent can log in"
      - alert: AgentuserMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*agentuser.prom"} > 900
        annotations:
          summary: "agentuser-metrics.timer has stopped writing on {{ $labels.instance }}"
      - alert: AgentuserLowSpace
        expr: agentuser_low_space_problems > 0
        annotations:
          summary: "Agents are filling a filesystem on {{ $labels.instance }}: run agentuser doctor"
      - alert: AgentuserLeftovers
        expr: agentuser_problems > 0
        for: 1h
        annotations:
          summary: "agentuser doctor has something to report on {{ $labels.instance }}"
      - alert: AgentuserTokenSurge
        expr: sum by (owner) (increase(agentuser_tokens_total[1h])) > 20e6
        annotations:
          summary: "The agents of {{ $labels.owner }} used {{ $value | humanize }} tokens in an hour"
      - alert: AgentuserBusyForHours
        expr: rate(agentuser_cpu_seconds_total[15m]) > 0.9
        for: 12h
        annotations:
          summary: "{{ $labels.agent }} of {{ $labels.owner }} has kept a core busy for 12 hours"
