# SPDX-License-Identifier: BSD-2-Clause
bin_PROGRAMS += tools/ibpm
tools_ibpm_SOURCES = \
	reader/reader.c \
	tools/backpressure.c \
	tools/backpressure.h \
	tools/check_config.c \
	tools/cli.c \
	tools/cli.h \
	tools/client.c \
	tools/client.h \
	tools/congestion.c \
	tools/control.c \
	tools/db.c \
	tools/dump.c \
	tools/follow.c \
	tools/follow.h \
	tools/human.c \
	tools/human.h \
	tools/main.c \
	tools/present.c \
	tools/present.h \
	tools/ranking.c \
	tools/ranking.h \
	tools/rates.c \
	tools/rates.h \
	tools/stat.c \
	tools/status.c \
	tools/table.c \
	tools/table.h \
	tools/top.c \
	tools/top_screen.c \
	tools/top_screen.h
tools_ibpm_CPPFLAGS = $(private_cppflags) $(NCURSES_CFLAGS) $(JANSSON_CFLAGS) -DIBPM_PLUGIN_DIR='"$(plugindir)"'
tools_ibpm_LDADD = common/libcommon.la $(NCURSES_LIBS)
