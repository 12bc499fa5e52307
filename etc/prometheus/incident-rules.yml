# SPDX-License-Identifier: BSD-2-Clause
# One alert for each of ibpm's incidents. It judges nothing itself.
groups:
  - name: ibpm-incidents
    rules:
      # The labels that change while an incident lasts are left out, or each change would page
      # anew. So is `instance`: with shared_dir, the next master has the same id.
      - alert: IbpmIncident
        expr: |
          max by (fabric, id, kind, severity, node_name) (
            ibpm_incident{state="open", muted="false", settling="false"})
        annotations:
          summary: >-
            {{ $labels.kind }} at {{ $labels.node_name }}; see incident {{ $labels.id }} in
            `ibpm incidents`
