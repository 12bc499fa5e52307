# SPDX-License-Identifier: BSD-2-Clause
lib_LTLIBRARIES += reader/libibpm-reader.la
# Not libcommon, which would bring jansson into every program that reads.
reader_libibpm_reader_la_SOURCES = reader/reader.c common/snapshot/check.c common/snapshot/table.c
reader_libibpm_reader_la_LIBADD = common/libutil.la
reader_libibpm_reader_la_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS)
reader_libibpm_reader_la_LDFLAGS = -version-info 2:0:1 -no-undefined \
	-Wl,--version-script=$(top_srcdir)/reader/reader.map
EXTRA_reader_libibpm_reader_la_DEPENDENCIES = reader/reader.map
EXTRA_DIST += reader/reader.map

pkginclude_HEADERS += include/ibpm/reader.h
pkgconfig_DATA += reader/ibpm-reader.pc
dist_man_MANS += man/ibpm-reader.3
