# SPDX-License-Identifier: BSD-2-Clause
if HAVE_PROMETHEUS
plugin_LTLIBRARIES += event_db_plugins/prometheus/prometheus.la
event_db_plugins_prometheus_prometheus_la_SOURCES = \
	common/snapshot/hosts.c \
	common/util/http_server.c \
	common/util/http_server.h \
	event_db_plugins/prometheus/families.c \
	event_db_plugins/prometheus/families.h \
	event_db_plugins/prometheus/health.c \
	event_db_plugins/prometheus/health.h \
	event_db_plugins/prometheus/incidents.c \
	event_db_plugins/prometheus/incidents.h \
	event_db_plugins/prometheus/latest.c \
	event_db_plugins/prometheus/latest.h \
	event_db_plugins/prometheus/listener.c \
	event_db_plugins/prometheus/listener.h \
	event_db_plugins/prometheus/page.c \
	event_db_plugins/prometheus/page.h \
	event_db_plugins/prometheus/plugin.c \
	event_db_plugins/prometheus/rows.c \
	event_db_plugins/prometheus/rows.h \
	event_db_plugins/prometheus/samples.c \
	event_db_plugins/prometheus/samples.h \
	event_db_plugins/prometheus/selection.c \
	event_db_plugins/prometheus/selection.h \
	event_db_plugins/prometheus/server.c \
	event_db_plugins/prometheus/server.h \
	event_db_plugins/prometheus/text.c \
	event_db_plugins/prometheus/text.h
event_db_plugins_prometheus_prometheus_la_CPPFLAGS = $(private_cppflags) $(PROMETHEUS_CFLAGS)
event_db_plugins_prometheus_prometheus_la_LDFLAGS = $(module_ldflags)
event_db_plugins_prometheus_prometheus_la_LIBADD = common/libutil.la $(PROMETHEUS_LIBS)
endif

prometheus_examplesdir = $(examplesdir)/prometheus
dist_prometheus_examples_DATA = etc/prometheus/prometheus.yml etc/prometheus/remote-write.yml \
	etc/prometheus/rules.yml etc/prometheus/rules-test.yml \
	etc/prometheus/incident-rules.yml etc/prometheus/alertmanager.yml
