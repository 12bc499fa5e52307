# SPDX-License-Identifier: BSD-2-Clause
# Needs only libc, so plugins may link it too.
noinst_LTLIBRARIES += common/libutil.la
common_libutil_la_SOURCES = \
	common/util/base.c \
	common/util/base.h \
	common/util/cond.h \
	common/util/descriptors.c \
	common/util/descriptors.h \
	common/util/files.c \
	common/util/files.h \
	common/util/hostlist.c \
	common/util/hostlist.h \
	common/util/lines.c \
	common/util/lines.h \
	common/util/mhd.h \
	common/util/paths.c \
	common/util/paths.h \
	common/util/text.c \
	common/util/text.h \
	common/util/units.c \
	common/util/units.h
common_libutil_la_CPPFLAGS = $(private_cppflags)

noinst_LTLIBRARIES += common/libcommon.la
common_libcommon_la_SOURCES = \
	common/analysis/congestion.c \
	common/analysis/congestion.h \
	common/analysis/degraded.c \
	common/analysis/degraded.h \
	common/analysis/flaps.h \
	common/analysis/rates.c \
	common/analysis/rates.h \
	common/analysis/rules.c \
	common/analysis/rules.h \
	common/config/baseline.c \
	common/config/baseline.h \
	common/config/cable.h \
	common/config/groups.c \
	common/config/groups.h \
	common/config/locations.c \
	common/config/locations.h \
	common/config/name_map.c \
	common/config/name_map.h \
	common/config/opensm_conf.c \
	common/config/opensm_conf.h \
	common/config/option_checks.c \
	common/config/option_checks.h \
	common/config/option_files.c \
	common/config/option_files.h \
	common/config/option_notes.c \
	common/config/option_notes.h \
	common/config/option_table.c \
	common/config/option_table.h \
	common/config/option_words.c \
	common/config/option_words.h \
	common/config/options.c \
	common/config/options.h \
	common/config/plugin_list.c \
	common/config/plugin_list.h \
	common/config/switch_models.c \
	common/config/switch_models.h \
	common/protocol.c \
	common/protocol.h \
	common/snapshot/address.c \
	common/snapshot/address.h \
	common/snapshot/check.c \
	common/snapshot/check.h \
	common/snapshot/hosts.c \
	common/snapshot/hosts.h \
	common/snapshot/node_list.c \
	common/snapshot/node_list.h \
	common/snapshot/selection.c \
	common/snapshot/selection.h \
	common/snapshot/table.c \
	common/snapshot/table.h \
	common/snapshot/unread.c \
	common/snapshot/unread.h \
	common/window/earlier.c \
	common/window/earlier.h \
	common/window/folder.c \
	common/window/folder.h \
	common/window/usage.c \
	common/window/usage.h \
	common/window/window.c \
	common/window/window.h
common_libcommon_la_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS)
common_libcommon_la_LIBADD = common/libutil.la $(JANSSON_LIBS) -lm
