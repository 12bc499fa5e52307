# SPDX-License-Identifier: BSD-2-Clause
grafana_examplesdir = $(examplesdir)/grafana
dist_grafana_examples_DATA = etc/grafana/prometheus.json etc/grafana/sqlite.json
