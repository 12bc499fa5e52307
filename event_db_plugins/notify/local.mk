# SPDX-License-Identifier: BSD-2-Clause
plugin_LTLIBRARIES += event_db_plugins/notify/notify.la
event_db_plugins_notify_notify_la_SOURCES = \
	event_db_plugins/notify/backlog.c \
	event_db_plugins/notify/backlog.h \
	event_db_plugins/notify/plugin.c \
	event_db_plugins/notify/run.c \
	event_db_plugins/notify/run.h
event_db_plugins_notify_notify_la_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS)
event_db_plugins_notify_notify_la_LDFLAGS = $(module_ldflags)
event_db_plugins_notify_notify_la_LIBADD = common/libutil.la $(JANSSON_LIBS)

notify_examplesdir = $(examplesdir)/notify
dist_notify_examples_SCRIPTS = etc/notify/mail etc/notify/webhook
