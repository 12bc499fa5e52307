# SPDX-License-Identifier: BSD-2-Clause
sbin_PROGRAMS = perfmgr/daemon/ibpmd
perfmgr_daemon_ibpmd_SOURCES = \
	perfmgr/daemon/arguments.c \
	perfmgr/daemon/arguments.h \
	perfmgr/daemon/discovery.c \
	perfmgr/daemon/discovery.h \
	perfmgr/daemon/host.c \
	perfmgr/daemon/host.h \
	perfmgr/daemon/lid_check.c \
	perfmgr/daemon/lid_check.h \
	perfmgr/daemon/main.c \
	perfmgr/daemon/ports.c \
	perfmgr/daemon/ports.h \
	perfmgr/daemon/rails.c \
	perfmgr/daemon/rails.h \
	perfmgr/daemon/survey.c \
	perfmgr/daemon/survey.h
perfmgr_daemon_ibpmd_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS) $(NETDISC_CFLAGS) \
	-DIBPM_PLUGIN_DIR='"$(plugindir)"'
perfmgr_daemon_ibpmd_LDADD = perfmgr/libcore.la $(NETDISC_LIBS)
dist_man_MANS += man/ibpmd.8
