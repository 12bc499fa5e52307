# SPDX-License-Identifier: BSD-2-Clause
noinst_LTLIBRARIES += perfmgr/libcore.la
perfmgr_libcore_la_SOURCES = \
	perfmgr/consumers/alerts/alerts.c \
	perfmgr/consumers/alerts/alerts.h \
	perfmgr/consumers/alerts/mutes.c \
	perfmgr/consumers/alerts/mutes.h \
	perfmgr/consumers/alerts/watch.c \
	perfmgr/consumers/alerts/watch.h \
	perfmgr/consumers/incidents/announce.c \
	perfmgr/consumers/incidents/baseline_file.c \
	perfmgr/consumers/incidents/baseline_file.h \
	perfmgr/consumers/incidents/commands.c \
	perfmgr/consumers/incidents/describe.c \
	perfmgr/consumers/incidents/forgetting.c \
	perfmgr/consumers/incidents/grouping.c \
	perfmgr/consumers/incidents/incident.c \
	perfmgr/consumers/incidents/incidents.c \
	perfmgr/consumers/incidents/incidents.h \
	perfmgr/consumers/incidents/internal.h \
	perfmgr/consumers/incidents/inventory.c \
	perfmgr/consumers/incidents/inventory.h \
	perfmgr/consumers/incidents/maintenance.c \
	perfmgr/consumers/incidents/maintenance.h \
	perfmgr/consumers/incidents/operators.c \
	perfmgr/consumers/incidents/owners.c \
	perfmgr/consumers/incidents/sharing.c \
	perfmgr/consumers/incidents/sharing.h \
	perfmgr/consumers/incidents/storage.c \
	perfmgr/consumers/incidents/symptoms.c \
	perfmgr/consumers/incidents/table.c \
	perfmgr/consumers/modules/modules.c \
	perfmgr/consumers/modules/modules.h \
	perfmgr/consumers/windows/announce.c \
	perfmgr/consumers/windows/announce.h \
	perfmgr/consumers/windows/earlier.c \
	perfmgr/consumers/windows/earlier.h \
	perfmgr/consumers/windows/storage.c \
	perfmgr/consumers/windows/storage.h \
	perfmgr/consumers/windows/windows.c \
	perfmgr/consumers/windows/windows.h \
	perfmgr/control/commands.c \
	perfmgr/control/commands.h \
	perfmgr/control/request.c \
	perfmgr/control/request.h \
	perfmgr/control/requests.c \
	perfmgr/control/requests.h \
	perfmgr/control/server.c \
	perfmgr/control/server.h \
	perfmgr/control/session.c \
	perfmgr/control/session.h \
	perfmgr/diagnostics/diagnostics.c \
	perfmgr/diagnostics/diagnostics.h \
	perfmgr/diagnostics/internal.h \
	perfmgr/diagnostics/ports.c \
	perfmgr/diagnostics/registers.c \
	perfmgr/diagnostics/registers.h \
	perfmgr/diagnostics/visit.c \
	perfmgr/events/call.c \
	perfmgr/events/call.h \
	perfmgr/events/commands.c \
	perfmgr/events/commands.h \
	perfmgr/events/consumer.c \
	perfmgr/events/consumer.h \
	perfmgr/events/delivery.c \
	perfmgr/events/delivery.h \
	perfmgr/events/hub.c \
	perfmgr/events/hub.h \
	perfmgr/events/lifecycle.c \
	perfmgr/events/lifecycle.h \
	perfmgr/events/queue.c \
	perfmgr/events/queue.h \
	perfmgr/events/services.c \
	perfmgr/events/services.h \
	perfmgr/events/spec.h \
	perfmgr/isolation/child.c \
	perfmgr/isolation/child.h \
	perfmgr/isolation/frames.h \
	perfmgr/isolation/spawn.c \
	perfmgr/isolation/spawn.h \
	perfmgr/mad/channel.c \
	perfmgr/mad/channel.h \
	perfmgr/mad/codec.c \
	perfmgr/mad/codec.h \
	perfmgr/mad/devices.c \
	perfmgr/mad/devices.h \
	perfmgr/mad/engine.c \
	perfmgr/mad/engine.h \
	perfmgr/mad/smps.c \
	perfmgr/mad/smps.h \
	perfmgr/mad/transport.h \
	perfmgr/mad/umad.c \
	perfmgr/manager/adapter.h \
	perfmgr/manager/collector.c \
	perfmgr/manager/collector.h \
	perfmgr/manager/manager.c \
	perfmgr/manager/manager.h \
	perfmgr/manager/retention_guard.c \
	perfmgr/manager/retention_guard.h \
	perfmgr/manager/setup.c \
	perfmgr/manager/setup.h \
	perfmgr/manager/speed_check.c \
	perfmgr/manager/speed_check.h \
	perfmgr/manager/topology_feed.c \
	perfmgr/manager/topology_feed.h \
	perfmgr/manager/traps.c \
	perfmgr/manager/traps.h \
	perfmgr/persist/folder_lock.c \
	perfmgr/persist/folder_lock.h \
	perfmgr/persist/renewed_file.c \
	perfmgr/persist/renewed_file.h \
	perfmgr/persist/saved.c \
	perfmgr/persist/saved.h \
	perfmgr/persist/saver.c \
	perfmgr/persist/saver.h \
	perfmgr/persist/state.c \
	perfmgr/persist/state.h \
	perfmgr/persist/table_files.c \
	perfmgr/persist/table_files.h \
	perfmgr/store/changes.c \
	perfmgr/store/changes.h \
	perfmgr/store/merge.c \
	perfmgr/store/raws.c \
	perfmgr/store/raws.h \
	perfmgr/store/store.c \
	perfmgr/store/store.h \
	perfmgr/store/tally.c \
	perfmgr/store/tally.h \
	perfmgr/sweep/fec.c \
	perfmgr/sweep/internal.h \
	perfmgr/sweep/notices.c \
	perfmgr/sweep/notices.h \
	perfmgr/sweep/pma.c \
	perfmgr/sweep/pma.h \
	perfmgr/sweep/polls.c \
	perfmgr/sweep/sums.c \
	perfmgr/sweep/sweeper.c \
	perfmgr/sweep/sweeper.h \
	perfmgr/sweep/targets.c \
	perfmgr/sweep/visit.c \
	perfmgr/topology/link.c \
	perfmgr/topology/link.h \
	perfmgr/topology/queue.c \
	perfmgr/topology/queue.h \
	perfmgr/topology/topology.c \
	perfmgr/topology/topology.h \
	perfmgr/util/event.c \
	perfmgr/util/event.h \
	perfmgr/util/log.c \
	perfmgr/util/log.h \
	perfmgr/util/operator.c \
	perfmgr/util/operator.h \
	perfmgr/util/plugin_loader.c \
	perfmgr/util/plugin_loader.h \
	perfmgr/util/shared.c \
	perfmgr/util/shared.h \
	perfmgr/util/thread.c \
	perfmgr/util/thread.h \
	perfmgr/util/throttle.h
perfmgr_libcore_la_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS) $(UMAD_CFLAGS)
perfmgr_libcore_la_LIBADD = common/libcommon.la $(UMAD_LIBS) -lm

if HAVE_OPENSM
lib_LTLIBRARIES += libibpm.la
endif
libibpm_la_SOURCES = \
	perfmgr/hosts/opensm/adapter.c \
	perfmgr/hosts/opensm/adapter.h \
	perfmgr/hosts/opensm/builtin.c \
	perfmgr/hosts/opensm/builtin.h \
	perfmgr/hosts/opensm/console.c \
	perfmgr/hosts/opensm/console.h \
	perfmgr/hosts/opensm/fields.h \
	perfmgr/hosts/opensm/osm.h \
	perfmgr/hosts/opensm/plugin.c \
	perfmgr/hosts/opensm/relay.c \
	perfmgr/hosts/opensm/relay.h \
	perfmgr/hosts/opensm/routes.c \
	perfmgr/hosts/opensm/routes.h \
	perfmgr/hosts/opensm/subnet.c \
	perfmgr/hosts/opensm/subnet.h \
	perfmgr/hosts/opensm/traps.c \
	perfmgr/hosts/opensm/traps.h
libibpm_la_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS) $(OPENSM_CFLAGS) \
	-DIBPM_PLUGIN_DIR='"$(plugindir)"'
libibpm_la_LIBADD = perfmgr/libcore.la -lopensm -losmcomp
# A consumer that hangs is left running, so its code must stay mapped.
libibpm_la_LDFLAGS = $(module_ldflags) -Wl,-z,nodelete

# Beside the plugins, where a manager finds it wherever the installation is unpacked.
plugin_PROGRAMS = perfmgr/isolation/ibpm-plugin-host
perfmgr_isolation_ibpm_plugin_host_SOURCES = perfmgr/isolation/child_main.c perfmgr/util/plugin_loader.c
perfmgr_isolation_ibpm_plugin_host_CPPFLAGS = $(private_cppflags)
perfmgr_isolation_ibpm_plugin_host_LDADD = common/libcommon.la

# Apart from the core, so that it stays out of the subnet manager.
noinst_LTLIBRARIES += perfmgr/selftest/libselftest.la
perfmgr_selftest_libselftest_la_SOURCES = \
	perfmgr/selftest/advice.c \
	perfmgr/selftest/findings.h \
	perfmgr/selftest/inspect.c \
	perfmgr/selftest/inspect.h \
	perfmgr/selftest/record.c \
	perfmgr/selftest/record.h \
	perfmgr/selftest/report.c \
	perfmgr/selftest/report.h \
	perfmgr/selftest/selftest.c \
	perfmgr/selftest/selftest.h \
	perfmgr/selftest/setup.h
perfmgr_selftest_libselftest_la_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS)
