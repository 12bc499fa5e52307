# SPDX-License-Identifier: BSD-2-Clause
if HAVE_SNMP
mibdir = $(datadir)/snmp/mibs
dist_mib_DATA = event_db_plugins/snmp/IBPM-MIB.txt

plugin_LTLIBRARIES += event_db_plugins/snmp/snmp.la
event_db_plugins_snmp_snmp_la_SOURCES = \
	event_db_plugins/snmp/agent.c \
	event_db_plugins/snmp/agent.h \
	event_db_plugins/snmp/columns.c \
	event_db_plugins/snmp/columns.h \
	event_db_plugins/snmp/incidents.c \
	event_db_plugins/snmp/incidents.h \
	event_db_plugins/snmp/lookup.c \
	event_db_plugins/snmp/lookup.h \
	event_db_plugins/snmp/netsnmp.h \
	event_db_plugins/snmp/notification.c \
	event_db_plugins/snmp/notification.h \
	event_db_plugins/snmp/outbox.c \
	event_db_plugins/snmp/outbox.h \
	event_db_plugins/snmp/plugin.c \
	event_db_plugins/snmp/rows.c \
	event_db_plugins/snmp/rows.h \
	event_db_plugins/snmp/values.c \
	event_db_plugins/snmp/values.h
event_db_plugins_snmp_snmp_la_LIBADD = -lnetsnmpagent -lnetsnmp
event_db_plugins_snmp_snmp_la_LDFLAGS = $(module_ldflags)
endif
