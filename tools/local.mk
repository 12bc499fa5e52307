# SPDX-License-Identifier: BSD-2-Clause
bin_PROGRAMS += tools/ibpm
tools_ibpm_SOURCES = \
	reader/reader.c \
	tools/alerts.c \
	tools/alerts.h \
	tools/answer.c \
	tools/answer.h \
	tools/backpressure.c \
	tools/backpressure.h \
	tools/check_config.c \
	tools/checklist.c \
	tools/checklist.h \
	tools/cli.c \
	tools/cli.h \
	tools/client.c \
	tools/client.h \
	tools/congestion.c \
	tools/control.c \
	tools/db.c \
	tools/dump.c \
	tools/errors.c \
	tools/events.c \
	tools/follow.c \
	tools/follow.h \
	tools/health.c \
	tools/history.c \
	tools/human.c \
	tools/human.h \
	tools/links.c \
	tools/main.c \
	tools/mark.c \
	tools/past.c \
	tools/past.h \
	tools/present.c \
	tools/present.h \
	tools/query/baseline.c \
	tools/query/baseline.h \
	tools/query/database.c \
	tools/query/database.h \
	tools/query/errors.c \
	tools/query/errors.h \
	tools/query/events.c \
	tools/query/events.h \
	tools/query/fabric.c \
	tools/query/fabric.h \
	tools/query/history.c \
	tools/query/history.h \
	tools/query/links.c \
	tools/query/links.h \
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
	tools/top_screen.h \
	tools/when.c \
	tools/when.h \
	tools/window_report.c \
	tools/window_report.h \
	tools/window_usage.c \
	tools/window_usage.h
tools_ibpm_CPPFLAGS = $(private_cppflags) $(NCURSES_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS) \
	-DIBPM_PLUGIN_DIR='"$(plugindir)"'
tools_ibpm_LDADD = common/libcommon.la $(NCURSES_LIBS) $(SQLITE_LIBS)

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/bash-completion/ibpm
