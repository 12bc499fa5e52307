# SPDX-License-Identifier: BSD-2-Clause
noinst_LTLIBRARIES += common/libcommon.la
common_libcommon_la_SOURCES = \
	common/base.c \
	common/base.h \
	common/files.c \
	common/files.h \
	common/hostlist.c \
	common/hostlist.h \
	common/lines.c \
	common/lines.h \
	common/opensm_conf.c \
	common/opensm_conf.h \
	common/option_table.c \
	common/option_table.h \
	common/options.c \
	common/options.h \
	common/protocol.c \
	common/protocol.h \
	common/selection.c \
	common/selection.h \
	common/snapshot_check.c \
	common/snapshot_check.h \
	common/text.c \
	common/text.h \
	common/units.c \
	common/units.h \
	common/window.c \
	common/window.h \
	common/window_usage.c \
	common/window_usage.h
common_libcommon_la_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS)
common_libcommon_la_LIBADD = $(JANSSON_LIBS)
