# SPDX-License-Identifier: BSD-2-Clause
if HAVE_CMOCKA
unit_tests = tests/unit/test_link tests/unit/test_text
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif

unit_cppflags = $(private_cppflags) $(JANSSON_CFLAGS) $(CMOCKA_CFLAGS)
unit_libs = perfmgr/libcore.la $(CMOCKA_LIBS)
EXTRA_DIST += tests/unit/unit.h

tests_unit_test_link_CPPFLAGS = $(unit_cppflags)
tests_unit_test_link_LDADD = $(unit_libs)

tests_unit_test_text_SOURCES = tests/unit/test_text.c tools/hostlist.c
tests_unit_test_text_CPPFLAGS = $(unit_cppflags)
tests_unit_test_text_LDADD = $(unit_libs)
