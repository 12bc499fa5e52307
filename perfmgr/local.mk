# SPDX-License-Identifier: BSD-2-Clause
noinst_LTLIBRARIES += perfmgr/libcore.la
perfmgr_libcore_la_SOURCES = \
	perfmgr/alerts/alerts.c \
	perfmgr/alerts/alerts.h \
	perfmgr/alerts/mutes.c \
	perfmgr/alerts/mutes.h \
	perfmgr/alerts/rules.c \
	perfmgr/alerts/rules.h \
	perfmgr/alerts/watch.c \
	perfmgr/alerts/watch.h \
	perfmgr/windows/shelf.c \
	perfmgr/windows/shelf.h \
	perfmgr/windows/windows.c \
	perfmgr/windows/windows.h \
	perfmgr/board.c \
	perfmgr/board.h \
	perfmgr/collector.c \
	perfmgr/collector.h \
	perfmgr/event.c \
	perfmgr/event.h \
	perfmgr/folder_lock.c \
	perfmgr/folder_lock.h \
	perfmgr/link.c \
	perfmgr/link.h \
	perfmgr/log.c \
	perfmgr/log.h \
	perfmgr/manager.c \
	perfmgr/manager.h \
	perfmgr/name_map.c \
	perfmgr/name_map.h \
	perfmgr/saver.c \
	perfmgr/saver.h \
	perfmgr/setup.c \
	perfmgr/setup.h \
	perfmgr/thread.c \
	perfmgr/thread.h \
	perfmgr/throttle.h \
	perfmgr/topology.c \
	perfmgr/topology.h \
	perfmgr/view.c \
	perfmgr/view.h \
	perfmgr/control/commands.c \
	perfmgr/control/commands.h \
	perfmgr/control/server.c \
	perfmgr/control/server.h \
	perfmgr/control/session.c \
	perfmgr/control/session.h \
	perfmgr/events/calls.c \
	perfmgr/events/consumer.c \
	perfmgr/events/consumer.h \
	perfmgr/events/delivery.c \
	perfmgr/events/hub.c \
	perfmgr/events/hub.h \
	perfmgr/events/loader.c \
	perfmgr/events/loader.h \
	perfmgr/events/services.c \
	perfmgr/isolation/child.c \
	perfmgr/isolation/child.h \
	perfmgr/isolation/frames.h \
	perfmgr/isolation/spawn.c \
	perfmgr/isolation/spawn.h \
	perfmgr/store/changes.c \
	perfmgr/store/changes.h \
	perfmgr/store/merge.c \
	perfmgr/store/saved.c \
	perfmgr/store/saved.h \
	perfmgr/store/state.c \
	perfmgr/store/state.h \
	perfmgr/store/store.c \
	perfmgr/store/store.h \
	perfmgr/store/tally.c \
	perfmgr/store/tally.h \
	perfmgr/sweep/exchange.c \
	perfmgr/sweep/exchange.h \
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
	perfmgr/sweep/transport.h \
	perfmgr/sweep/umad.c \
	perfmgr/sweep/visit.c
perfmgr_libcore_la_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS) $(UMAD_CFLAGS)
perfmgr_libcore_la_LIBADD = common/libcommon.la $(UMAD_LIBS)

if HAVE_OPENSM
lib_LTLIBRARIES += libibpm.la
endif
libibpm_la_SOURCES = \
	perfmgr/opensm/builtin.c \
	perfmgr/opensm/builtin.h \
	perfmgr/opensm/console.c \
	perfmgr/opensm/console.h \
	perfmgr/opensm/fields.h \
	perfmgr/opensm/host.c \
	perfmgr/opensm/host.h \
	perfmgr/opensm/osm.h \
	perfmgr/opensm/plugin.c \
	perfmgr/opensm/relay.c \
	perfmgr/opensm/relay.h \
	perfmgr/opensm/subnet.c \
	perfmgr/opensm/subnet.h \
	perfmgr/opensm/traps.c \
	perfmgr/opensm/traps.h
libibpm_la_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS) $(OPENSM_CFLAGS) \
	-DIBPM_PLUGIN_DIR='"$(plugindir)"'
libibpm_la_LIBADD = perfmgr/libcore.la -lopensm -losmcomp
# A consumer that hangs is left running, so its code must stay mapped.
libibpm_la_LDFLAGS = $(module_ldflags) -Wl,-z,nodelete

# Beside the plugins, where a manager finds it wherever the installation is unpacked.
plugin_PROGRAMS = perfmgr/isolation/ibpm-plugin-host
perfmgr_isolation_ibpm_plugin_host_SOURCES = perfmgr/isolation/plugin_host.c perfmgr/events/loader.c
perfmgr_isolation_ibpm_plugin_host_CPPFLAGS = $(private_cppflags)
perfmgr_isolation_ibpm_plugin_host_LDADD = common/libcommon.la
