# SPDX-License-Identifier: BSD-2-Clause
sbin_PROGRAMS = perfmgr/hosts/daemon/ibpmd
perfmgr_hosts_daemon_ibpmd_SOURCES = \
	perfmgr/hosts/daemon/adapter.c \
	perfmgr/hosts/daemon/adapter.h \
	perfmgr/hosts/daemon/arguments.c \
	perfmgr/hosts/daemon/arguments.h \
	perfmgr/hosts/daemon/discovery.c \
	perfmgr/hosts/daemon/discovery.h \
	perfmgr/hosts/daemon/lid_check.c \
	perfmgr/hosts/daemon/lid_check.h \
	perfmgr/hosts/daemon/main.c \
	perfmgr/hosts/daemon/ports.c \
	perfmgr/hosts/daemon/ports.h \
	perfmgr/hosts/daemon/rails.c \
	perfmgr/hosts/daemon/rails.h \
	perfmgr/hosts/daemon/route_reader.c \
	perfmgr/hosts/daemon/route_reader.h \
	perfmgr/hosts/daemon/selftest.c \
	perfmgr/hosts/daemon/selftest.h \
	perfmgr/hosts/daemon/survey.c \
	perfmgr/hosts/daemon/survey.h
perfmgr_hosts_daemon_ibpmd_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS) $(NETDISC_CFLAGS) \
	-DIBPM_PLUGIN_DIR='"$(plugindir)"'
perfmgr_hosts_daemon_ibpmd_LDADD = perfmgr/selftest/libselftest.la perfmgr/libcore.la $(NETDISC_LIBS)
dist_man_MANS += man/ibpmd.8
