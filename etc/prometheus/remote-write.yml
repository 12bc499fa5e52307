# SPDX-License-Identifier: BSD-2-Clause
# Append this to each fabric's prometheus.yml to send its history on to one store.
remote_write:
  - url: http://store.example:8428/api/v1/write
    # VictoriaMetrics cluster: http://vminsert.example:8480/insert/0/prometheus/api/v1/write
    # Thanos Receive:          http://receive.example:19291/api/v1/receive
    # Mimir:                   http://mimir.example:8080/api/v1/push
    # headers:
    #   X-Scope-OrgID: infiniband  # Mimir's tenant
    write_relabel_configs:
      # Without that label, two fabrics' series could mix.
      - source_labels: [fabric]
        regex: .+
        action: keep
    queue_config:
      # A scrape of a large fabric is a burst of several 100,000 samples.
      capacity: 50000
      max_samples_per_send: 10000
      max_shards: 16
      batch_send_deadline: 5s
