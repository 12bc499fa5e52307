# SPDX-License-Identifier: BSD-2-Clause
# promtool test rules rules-test.yml
rule_files:
  - rules.yml
evaluation_interval: 1m

tests:
  - name: a fabric is stale only once no manager of it is fresh
    interval: 1m
    input_series:
      - {series: 'ibpm_fresh{fabric="a",instance="master"}', values: 1x4 0x10}
      - {series: 'ibpm_fresh{fabric="a",instance="standby"}', values: 0x15}
      - {series: 'up{job="ibpm",fabric="b",instance="gone"}', values: 0x15}
    alert_rule_test:
      - alertname: IbpmNotSweeping
        eval_time: 4m
        exp_alerts:
          - &b_is_stale
            exp_labels: {severity: critical, fabric: b}
            exp_annotations: {summary: No manager of fabric b has fresh data}
      - alertname: IbpmNotSweeping
        eval_time: 8m
        exp_alerts:
          - *b_is_stale
          - exp_labels: {severity: critical, fabric: a}
            exp_annotations: {summary: No manager of fabric a has fresh data}
      - alertname: IbpmUnreachable
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, job: ibpm, fabric: b, instance: gone}
            exp_annotations: {summary: ibpm at gone cannot be scraped}

  - name: faults of a port name both ends
    interval: 1m
    input_series:
      - &leaf_info
        series: 'ibpm_port_info{guid="0x1",port="3",node_name="leaf",peer_name="n1",peer_port="1"}'
        values: 1x30
      - {series: 'ibpm_port_stale{guid="0x1",port="3"}', values: 0 1 0 1x20}
      - {series: 'ibpm_port_degraded{guid="0x1",port="3"}', values: 0x2 1x20}
      - {series: 'infiniband_switch_port_state{guid="0x1",port="3"}', values: 1x4 0x5 1x10}
      - {series: 'infiniband_switch_port_symbol_error_total{guid="0x1",port="3"}',
         values: 9000x5 9000+50x20}
      - {series: 'infiniband_switch_port_receive_errors_total{guid="0x1",port="3"}',
         values: 500x5 500+5x20}
    alert_rule_test:
      - {alertname: IbpmPortStale, eval_time: 7m}
      - alertname: IbpmPortStale
        eval_time: 9m
        exp_alerts:
          - exp_labels: &leaf
              {severity: warning, guid: "0x1", port: 3, node_name: leaf, peer_name: n1,
               peer_port: 1}
            exp_annotations: {summary: "No counters from leaf:3 to n1:1"}
      - alertname: InfinibandLinkDegraded
        eval_time: 9m
        exp_alerts:
          - exp_labels: *leaf
            exp_annotations: {summary: "Narrower or slower than both ends support: leaf:3 to n1:1"}
      - alertname: InfinibandLinkDown
        eval_time: 9m
        exp_alerts:
          - {exp_labels: *leaf, exp_annotations: {summary: "Link down: leaf:3 to n1:1"}}
      - {alertname: InfinibandLinkDown, eval_time: 12m}
      - {alertname: InfinibandSymbolErrors, eval_time: 5m}
      - alertname: InfinibandSymbolErrors
        eval_time: 12m
        exp_alerts:
          - {exp_labels: *leaf, exp_annotations: {summary: "Symbol errors: leaf:3 to n1:1"}}
      - {alertname: InfinibandReceiveErrors, eval_time: 5m}
      - alertname: InfinibandReceiveErrors
        eval_time: 12m
        exp_alerts:
          - {exp_labels: *leaf, exp_annotations: {summary: "Receive errors: leaf:3 to n1:1"}}

  - name: a link flaps only once its count rises at both ends
    interval: 1m
    input_series:
      - *leaf_info
      - {series: 'infiniband_switch_uplink_info{guid="0x1",port="3",uplink_guid="0x2",uplink_port="1"}',
         values: 1x30}
      - {series: 'infiniband_switch_port_link_downed_total{guid="0x1",port="3"}', values: 0+1x30}
      - {series: 'infiniband_hca_port_link_downed_total{guid="0x2",port="1"}', values: 0x10 0+1x19}
    alert_rule_test:
      - {alertname: InfinibandLinkFlapping, eval_time: 10m}
      - alertname: InfinibandLinkFlapping
        eval_time: 20m
        exp_alerts:
          - exp_labels: {<<: *leaf, uplink_guid: "0x2", uplink_port: 1}
            exp_annotations: {summary: "Link flaps: leaf:3 to n1:1"}

  - name: a new epoch makes no rate and no alert
    interval: 1m
    input_series:
      - *leaf_info
      - {series: 'ibpm_port_epoch{guid="0x1",port="3"}', values: 1x9 2x20}
      - {series: 'infiniband_switch_port_symbol_error_total{guid="0x1",port="3"}',
         values: 90000x9 60000x20}
      - {series: 'infiniband_switch_port_transmit_data_bytes_total{guid="0x1",port="3"}',
         values: 0+60x9 1000000+60x20}
      - {series: 'infiniband_switch_port_receive_data_bytes_total{guid="0x1",port="3"}',
         values: 1000000+120x9 5000+120x20}
    alert_rule_test:
      - {alertname: InfinibandSymbolErrors, eval_time: 12m}
    promql_expr_test:
      - {expr: '{__name__=~"port:.*"}', eval_time: 12m}
      - expr: '{__name__=~"port:.*"}'
        eval_time: 20m
        exp_samples:
          - {labels: 'port:infiniband_transmit_data_bytes:rate5m{guid="0x1",port="3"}', value: 1}
          - {labels: 'port:infiniband_receive_data_bytes:rate5m{guid="0x1",port="3"}', value: 2}
