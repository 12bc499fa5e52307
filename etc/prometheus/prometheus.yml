# SPDX-License-Identifier: BSD-2-Clause
# Prometheus's configuration for one fabric.
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - rules.yml
  - incident-rules.yml

# With an Alertmanager, set up as in alertmanager.yml:
# alerting: {alertmanagers: [{static_configs: [{targets: ["127.0.0.1:9093"]}]}]}

scrape_configs:
  - job_name: ibpm
    # On a large fabric, take less. The rules need these three groups.
    # params:
    #   groups: [traffic, errors, links]
    #   types: [switch]
    static_configs:
      # List the standby subnet managers too. Each fabric needs a name of its own.
      - targets: ["127.0.0.1:9315"]
        labels:
          fabric: hall1
