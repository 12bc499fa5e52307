# SPDX-License-Identifier: BSD-2-Clause
plugin_LTLIBRARIES += event_db_plugins/sqlite/sqlite.la
event_db_plugins_sqlite_sqlite_la_SOURCES = \
	common/snapshot/hosts.c \
	event_db_plugins/sqlite/database.c \
	event_db_plugins/sqlite/database.h \
	event_db_plugins/sqlite/file/backup_lock.h \
	event_db_plugins/sqlite/file/checkpoint.c \
	event_db_plugins/sqlite/file/checkpoint.h \
	event_db_plugins/sqlite/file/file.c \
	event_db_plugins/sqlite/file/file.h \
	event_db_plugins/sqlite/file/filesystem.c \
	event_db_plugins/sqlite/file/filesystem.h \
	event_db_plugins/sqlite/file/owner.c \
	event_db_plugins/sqlite/file/owner.h \
	event_db_plugins/sqlite/file/recovery.c \
	event_db_plugins/sqlite/file/recovery.h \
	event_db_plugins/sqlite/file/vfs.c \
	event_db_plugins/sqlite/file/vfs.h \
	event_db_plugins/sqlite/plugin.c \
	event_db_plugins/sqlite/retention/clock.c \
	event_db_plugins/sqlite/retention/clock.h \
	event_db_plugins/sqlite/retention/logs.c \
	event_db_plugins/sqlite/retention/logs.h \
	event_db_plugins/sqlite/retention/loss.c \
	event_db_plugins/sqlite/retention/loss.h \
	event_db_plugins/sqlite/retention/merge.c \
	event_db_plugins/sqlite/retention/merge.h \
	event_db_plugins/sqlite/retention/retention.c \
	event_db_plugins/sqlite/retention/retention.h \
	event_db_plugins/sqlite/retention/shares.c \
	event_db_plugins/sqlite/retention/shares.h \
	event_db_plugins/sqlite/samples/packing.c \
	event_db_plugins/sqlite/samples/packing.h \
	event_db_plugins/sqlite/samples/read.c \
	event_db_plugins/sqlite/samples/read.h \
	event_db_plugins/sqlite/samples/sample.h \
	event_db_plugins/sqlite/samples/write.c \
	event_db_plugins/sqlite/samples/write.h \
	event_db_plugins/sqlite/schema/indexes.h \
	event_db_plugins/sqlite/schema/migrate.c \
	event_db_plugins/sqlite/schema/migrate.h \
	event_db_plugins/sqlite/schema/rounds.h \
	event_db_plugins/sqlite/schema/routing.h \
	event_db_plugins/sqlite/schema/samples_view.c \
	event_db_plugins/sqlite/schema/samples_view.h \
	event_db_plugins/sqlite/schema/schema.h \
	event_db_plugins/sqlite/schema/version1.c \
	event_db_plugins/sqlite/schema/version2.c \
	event_db_plugins/sqlite/schema/views.c \
	event_db_plugins/sqlite/schema/views.h \
	event_db_plugins/sqlite/write/backlog.c \
	event_db_plugins/sqlite/write/backlog.h \
	event_db_plugins/sqlite/write/counts.c \
	event_db_plugins/sqlite/write/counts.h \
	event_db_plugins/sqlite/write/errors.c \
	event_db_plugins/sqlite/write/errors.h \
	event_db_plugins/sqlite/write/incidents.c \
	event_db_plugins/sqlite/write/incidents.h \
	event_db_plugins/sqlite/write/port_cache.c \
	event_db_plugins/sqlite/write/port_cache.h \
	event_db_plugins/sqlite/write/rollup.c \
	event_db_plugins/sqlite/write/rollup.h \
	event_db_plugins/sqlite/write/rounds.c \
	event_db_plugins/sqlite/write/rounds.h \
	event_db_plugins/sqlite/write/routes.c \
	event_db_plugins/sqlite/write/routes.h \
	event_db_plugins/sqlite/write/sweep.c \
	event_db_plugins/sqlite/write/sweep.h \
	event_db_plugins/sqlite/write/topology.c \
	event_db_plugins/sqlite/write/topology.h \
	event_db_plugins/sqlite/write/unread.c \
	event_db_plugins/sqlite/write/unread.h \
	event_db_plugins/sqlite/write/update.h
event_db_plugins_sqlite_sqlite_la_CPPFLAGS = $(private_cppflags) $(SQLITE_CFLAGS) $(ZLIB_CFLAGS)
event_db_plugins_sqlite_sqlite_la_LDFLAGS = $(module_ldflags)
event_db_plugins_sqlite_sqlite_la_LIBADD = common/libutil.la $(SQLITE_LIBS) $(ZLIB_LIBS) -lm

# Drives a plugin without a subnet manager, for tests and benchmarks.
noinst_PROGRAMS = tests/feeder/feeder
tests_feeder_feeder_SOURCES = tests/feeder/feeder.c tests/feeder/fabric.c tests/feeder/fabric.h \
	tests/feeder/host.c tests/feeder/host.h

# Makes up the demo's past, with the manager's own incidents and windows.
noinst_PROGRAMS += tests/feeder/history
tests_feeder_history_SOURCES = tests/feeder/history.c tests/feeder/consumers.c \
	tests/feeder/consumers.h tests/feeder/host.c tests/feeder/host.h sim/hardware.c sim/hardware.h
tests_feeder_history_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS)
tests_feeder_history_LDFLAGS = -Wl,--wrap=ibpm_wall_ns,--wrap=ibpm_mono_ns \
	-Wl,--wrap=ibpm_hub_publish_table,--wrap=ibpm_requests_read_ports
tests_feeder_history_LDADD = perfmgr/libcore.la

EXTRA_DIST += tests/fixtures tests/feeder/__init__.py tests/feeder/incidents.py \
	tests/feeder/readings.py tests/feeder/table.py
