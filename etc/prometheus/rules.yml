# SPDX-License-Identifier: BSD-2-Clause
# Rates and alerts for ibpm's metrics. Test changes with `promtool test rules rules-test.yml`.
groups:
  - name: ibpm-freshness
    rules:
      - alert: IbpmUnreachable
        expr: up{job="ibpm"} == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: >-
            ibpm at {{ $labels.instance }} cannot be scraped

      # A standby is never fresh, so one fresh manager is enough.
      - alert: IbpmNotSweeping
        expr: max by (fabric) (ibpm_fresh or up{job="ibpm"} * 0) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: >-
            No manager of fabric {{ $labels.fabric }} has fresh data

      - alert: IbpmPortStale
        expr: |
          (ibpm_port_stale == 1)
          * on (fabric, job, instance, guid, port)
          group_left (node_name, peer_name, peer_port) ibpm_port_info
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            No counters from
            {{ $labels.node_name }}:{{ $labels.port }} to {{ $labels.peer_name }}:{{ $labels.peer_port }}

  - name: ibpm-links
    rules:
      # Totals jump either way when an epoch begins, so a range that holds two gives nothing.
      - record: port:infiniband_transmit_data_bytes:rate5m
        expr: |
          sum by (fabric, job, instance, guid, port) (
            rate({__name__=~"infiniband_.+_port_transmit_data_bytes_total"}[5m]))
          unless on (fabric, job, instance, guid, port) changes(ibpm_port_epoch[5m]) > 0

      - record: port:infiniband_receive_data_bytes:rate5m
        expr: |
          sum by (fabric, job, instance, guid, port) (
            rate({__name__=~"infiniband_.+_port_receive_data_bytes_total"}[5m]))
          unless on (fabric, job, instance, guid, port) changes(ibpm_port_epoch[5m]) > 0

      - record: port:infiniband_symbol_error:increase15m
        expr: |
          sum by (fabric, job, instance, guid, port) (
            increase({__name__=~"infiniband_.+_port_symbol_error_total"}[15m])) > 0
          unless on (fabric, job, instance, guid, port) changes(ibpm_port_epoch[15m]) > 0

      - record: port:infiniband_receive_errors:increase15m
        expr: |
          sum by (fabric, job, instance, guid, port) (
            increase({__name__=~"infiniband_.+_port_receive_errors_total"}[15m])) > 0
          unless on (fabric, job, instance, guid, port) changes(ibpm_port_epoch[15m]) > 0

      - record: port:infiniband_link_downed:increase6h
        expr: |
          sum by (fabric, job, instance, guid, port) (
            increase({__name__=~"infiniband_.+_port_link_downed_total"}[6h])) > 0
          unless on (fabric, job, instance, guid, port) changes(ibpm_port_epoch[6h]) > 0

      # It ends after a day, since a cable may have been taken out for good.
      - alert: InfinibandLinkDown
        expr: |
          (infiniband_switch_port_state == 0
            and on (fabric, job, instance, guid, port)
            max_over_time(infiniband_switch_port_state[1d]) == 1)
          * on (fabric, job, instance, guid, port)
          group_left (node_name, peer_name, peer_port) ibpm_port_info
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: >-
            Link down:
            {{ $labels.node_name }}:{{ $labels.port }} to {{ $labels.peer_name }}:{{ $labels.peer_port }}

      - alert: InfinibandLinkDegraded
        expr: |
          (ibpm_port_degraded == 1)
          * on (fabric, job, instance, guid, port)
          group_left (node_name, peer_name, peer_port) ibpm_port_info
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            Narrower or slower than both ends support:
            {{ $labels.node_name }}:{{ $labels.port }} to {{ $labels.peer_name }}:{{ $labels.peer_port }}

      # A host that reboots raises the count at the switch's end only.
      - alert: InfinibandLinkFlapping
        expr: |
          ((port:infiniband_link_downed:increase6h >= 3)
            * on (fabric, job, instance, guid, port)
            group_left (uplink_guid, uplink_port) {__name__=~"infiniband_.+_uplink_info"}
            and on (fabric, job, instance, uplink_guid, uplink_port)
            label_replace(label_replace(port:infiniband_link_downed:increase6h >= 3,
              "uplink_guid", "$1", "guid", "(.*)"), "uplink_port", "$1", "port", "(.*)"))
          * on (fabric, job, instance, guid, port)
          group_left (node_name, peer_name, peer_port) ibpm_port_info
        labels:
          severity: warning
        annotations:
          summary: >-
            Link flaps:
            {{ $labels.node_name }}:{{ $labels.port }} to {{ $labels.peer_name }}:{{ $labels.peer_port }}

      - alert: InfinibandSymbolErrors
        expr: |
          (port:infiniband_symbol_error:increase15m > 100)
          * on (fabric, job, instance, guid, port)
          group_left (node_name, peer_name, peer_port) ibpm_port_info
        labels:
          severity: warning
        annotations:
          summary: >-
            Symbol errors:
            {{ $labels.node_name }}:{{ $labels.port }} to {{ $labels.peer_name }}:{{ $labels.peer_port }}

      - alert: InfinibandReceiveErrors
        expr: |
          (port:infiniband_receive_errors:increase15m > 10)
          * on (fabric, job, instance, guid, port)
          group_left (node_name, peer_name, peer_port) ibpm_port_info
        labels:
          severity: warning
        annotations:
          summary: >-
            Receive errors:
            {{ $labels.node_name }}:{{ $labels.port }} to {{ $labels.peer_name }}:{{ $labels.peer_port }}
