# SPDX-License-Identifier: BSD-2-Clause
plugin_LTLIBRARIES += event_db_plugins/text/text.la
event_db_plugins_text_text_la_SOURCES = event_db_plugins/text/text.c
event_db_plugins_text_text_la_LDFLAGS = $(module_ldflags)
event_db_plugins_text_text_la_CPPFLAGS = $(private_cppflags)
event_db_plugins_text_text_la_LIBADD = common/libutil.la
