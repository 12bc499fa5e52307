# SPDX-License-Identifier: BSD-2-Clause
# One alert for each of ibpm's incidents. It judges nothing itself.
groups:
  - name: ibpm-incidents
    rules:
      # The labels that change while an incident lasts are left out, or each change would page
      # anew. So is `instance`: with shared_dir, the next master has the same id. While no manager
      # knows the incidents, as in a restart, the alerts stay as they are.
      - alert: IbpmIncident
        expr: |
          max by (fabric, id, kind, severity) (
            ibpm_incident{state="open", muted="false", settling="false"}
            or (ALERTS{alertname="IbpmIncident"} unless on (fabric) ibpm_incidents_open))
        annotations:
          summary: >-
            {{ $labels.kind }}
            {{- with printf "ibpm_incident{fabric=%q, id=%q}" $labels.fabric $labels.id | query }}
            at {{ . | first | label "node_name" }}{{ end }}; see incident {{ $labels.id }} in
            `ibpm incidents`
