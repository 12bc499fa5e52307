# SPDX-License-Identifier: BSD-2-Clause
bin_PROGRAMS += tools/ibpm
tools_ibpm_SOURCES = \
	tools/check_config.c \
	tools/cli.c \
	tools/cli.h \
	tools/client.c \
	tools/client.h \
	tools/control.c \
	tools/db.c \
	tools/dump.c \
	tools/human.c \
	tools/human.h \
	tools/main.c \
	tools/present.c \
	tools/present.h \
	tools/status.c \
	tools/table.c \
	tools/table.h
tools_ibpm_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS) -DIBPM_PLUGIN_DIR='"$(plugindir)"'
tools_ibpm_LDADD = common/libcommon.la
