# SPDX-License-Identifier: BSD-2-Clause
# Alertmanager's configuration: page once for each incident, and when ibpm itself is blind.
# The alerts of rules.yml about single ports have the same causes, so they page nobody.
route:
  receiver: nobody
  routes:
    - matchers: ['alertname =~ "IbpmIncident|IbpmNotSweeping"', 'severity != "info"']
      receiver: on-call
      group_by: [alertname, fabric, id]
      group_wait: 1s # ibpm has waited already
      group_interval: 1m
      repeat_interval: 12h

receivers:
  - name: nobody
  - name: on-call
    webhook_configs:
      - url: http://127.0.0.1:5001/
