# SPDX-License-Identifier: BSD-2-Clause
plugin_LTLIBRARIES += event_db_plugins/sqlite/sqlite.la
event_db_plugins_sqlite_sqlite_la_SOURCES = \
	event_db_plugins/sqlite/backlog.c event_db_plugins/sqlite/backlog.h \
	event_db_plugins/sqlite/checkpoint.c event_db_plugins/sqlite/checkpoint.h \
	event_db_plugins/sqlite/claim.c event_db_plugins/sqlite/claim.h \
	event_db_plugins/sqlite/counts.c event_db_plugins/sqlite/counts.h \
	event_db_plugins/sqlite/database.c event_db_plugins/sqlite/database.h \
	event_db_plugins/sqlite/file.c event_db_plugins/sqlite/file.h \
	event_db_plugins/sqlite/ledger.c event_db_plugins/sqlite/ledger.h \
	event_db_plugins/sqlite/migrate.c event_db_plugins/sqlite/migrate.h \
	event_db_plugins/sqlite/plugin.c \
	event_db_plugins/sqlite/recovery.c event_db_plugins/sqlite/recovery.h \
	event_db_plugins/sqlite/merge.c event_db_plugins/sqlite/merge.h \
	event_db_plugins/sqlite/retention.c event_db_plugins/sqlite/retention.h \
	event_db_plugins/sqlite/rollup.c event_db_plugins/sqlite/rollup.h \
	event_db_plugins/sqlite/sample.c event_db_plugins/sqlite/sample.h \
	event_db_plugins/sqlite/shares.c event_db_plugins/sqlite/shares.h \
	event_db_plugins/sqlite/views.c event_db_plugins/sqlite/views.h \
	event_db_plugins/sqlite/schema.c event_db_plugins/sqlite/schema.h \
	event_db_plugins/sqlite/sweep.c event_db_plugins/sqlite/sweep.h \
	event_db_plugins/sqlite/topology.c event_db_plugins/sqlite/topology.h \
	event_db_plugins/sqlite/vfs.c event_db_plugins/sqlite/vfs.h
event_db_plugins_sqlite_sqlite_la_CPPFLAGS = $(AM_CPPFLAGS) $(SQLITE_CFLAGS)
event_db_plugins_sqlite_sqlite_la_LDFLAGS = $(module_ldflags)
event_db_plugins_sqlite_sqlite_la_LIBADD = $(SQLITE_LIBS)

# Drives a plugin without a subnet manager, for tests and benchmarks.
noinst_PROGRAMS = tests/feeder/feeder
tests_feeder_feeder_SOURCES = tests/feeder/feeder.c tests/feeder/fabric.c tests/feeder/fabric.h \
	tests/feeder/host.c tests/feeder/host.h
tests_feeder_feeder_LDADD = -ldl

EXTRA_DIST += tests/fixtures tests/feeder/__init__.py
