# SPDX-License-Identifier: BSD-2-Clause
if HAVE_OPENSM
plugin_LTLIBRARIES += event_db_plugins/qmap/qmap.la
endif
event_db_plugins_qmap_qmap_la_SOURCES = event_db_plugins/qmap/qmap.c
event_db_plugins_qmap_qmap_la_CPPFLAGS = $(AM_CPPFLAGS) $(OPENSM_CFLAGS)
event_db_plugins_qmap_qmap_la_LIBADD = -losmcomp
event_db_plugins_qmap_qmap_la_LDFLAGS = $(module_ldflags)
