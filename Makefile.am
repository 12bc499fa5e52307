# SPDX-License-Identifier: BSD-2-Clause
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -I$(top_srcdir)/include
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -fstack-protector-strong $(WERROR) \
	-Wall -Wextra -Wshadow -Wformat=2 $(QUIET_TRUNCATION) -Wvla -Wundef \
	-Wmissing-prototypes -Wstrict-prototypes
# Event-db plugins know the manager only through include/ibpm/. They may also use common/util/.
private_cppflags = $(AM_CPPFLAGS) -I$(top_srcdir)
# A missing symbol must fail the load, not kill the subnet manager at its first use.
module_ldflags = -module -avoid-version -shared -Wl,-z,now

plugindir = $(pkglibdir)
examplesdir = $(docdir)/examples
pkgconfigdir = $(libdir)/pkgconfig

pkginclude_HEADERS = include/ibpm/cable.h include/ibpm/counters.h include/ibpm/diagnostics.h \
	include/ibpm/events.h include/ibpm/incidents.h include/ibpm/label.h include/ibpm/plugin.h \
	include/ibpm/routes.h include/ibpm/sections.h include/ibpm/snapshot.h include/ibpm/table.h
pkgconfig_DATA = ibpm.pc
dist_man_MANS = man/ibpm.1 man/ibpm.conf.5 man/ibpm-api.7 man/ibpm-metrics.7 man/ibpm-plugin.7 \
	man/ibpm-sql.7
# Laid out as in the source, with all that the pages link to.
nobase_dist_doc_DATA = README.md LICENSE $(dist_man_MANS) docs/accuracy.md docs/alerts.md \
	docs/architecture.md docs/backup.md docs/cables.md docs/compatibility.md \
	docs/dashboard.md docs/dashboard.png docs/database.md docs/demo.md docs/deploying.md \
	docs/enterprise-linux.md docs/incidents.md docs/jobs.md docs/notifications.md \
	docs/operating.md docs/packages.md docs/performance.md docs/prometheus.md \
	docs/selftest.md docs/snmp.md docs/windows.md
dist_examples_DATA = event_db_plugins/qmap/qmap.c

bin_PROGRAMS =
check_PROGRAMS =
lib_LTLIBRARIES =
plugin_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
TESTS =
EXTRA_DIST =

include common/local.mk
include perfmgr/local.mk
include perfmgr/hosts/daemon/local.mk
include etc/local.mk
include etc/grafana/local.mk
include event_db_plugins/notify/local.mk
include event_db_plugins/prometheus/local.mk
include event_db_plugins/qmap/local.mk
include event_db_plugins/snmp/local.mk
include event_db_plugins/sqlite/local.mk
include event_db_plugins/text/local.mk
include reader/local.mk
include rpm/local.mk
include tools/local.mk
include tests/unit/local.mk
include tests/local.mk
