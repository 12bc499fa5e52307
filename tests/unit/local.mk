# SPDX-License-Identifier: BSD-2-Clause
if HAVE_CMOCKA
unit_tests = tests/unit/test_files tests/unit/test_link tests/unit/test_text
unit_tests += tests/unit/test_addressing tests/unit/test_clearing tests/unit/test_counts \
	tests/unit/test_histories tests/unit/test_loss tests/unit/test_restarts tests/unit/test_sums
unit_tests += tests/unit/test_when
unit_tests += tests/unit/test_alerts tests/unit/test_rails
unit_tests += tests/unit/test_engine
unit_tests += tests/unit/test_records
unit_tests += tests/unit/test_hub
unit_tests += tests/unit/test_publishing
unit_tests += tests/unit/test_fec tests/unit/test_port0 tests/unit/test_selftest tests/unit/test_smps
unit_tests += tests/unit/test_diagnostics
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif

unit_cppflags = $(private_cppflags) $(JANSSON_CFLAGS) $(CMOCKA_CFLAGS)
unit_libs = perfmgr/libcore.la $(CMOCKA_LIBS)
EXTRA_DIST += tests/unit/fixture.h tests/unit/unit.h

check_LTLIBRARIES += tests/agent/libagent.la
tests_agent_libagent_la_SOURCES = \
	tests/agent/agent.c \
	tests/agent/agent.h \
	tests/agent/device.c \
	tests/agent/device.h \
	tests/agent/rig.c \
	tests/agent/rig.h \
	tests/agent/smps.c \
	tests/agent/smps.h
tests_agent_libagent_la_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS)
agent_libs = tests/agent/libagent.la $(unit_libs)

tests_unit_test_files_CPPFLAGS = $(unit_cppflags)
tests_unit_test_files_LDADD = $(unit_libs)

tests_unit_test_link_CPPFLAGS = $(unit_cppflags)
tests_unit_test_link_LDADD = $(unit_libs)

tests_unit_test_rails_SOURCES = tests/unit/test_rails.c perfmgr/hosts/daemon/rails.c
tests_unit_test_rails_CPPFLAGS = $(unit_cppflags)
tests_unit_test_rails_LDADD = $(unit_libs)

tests_unit_test_text_SOURCES = tests/unit/test_text.c
tests_unit_test_text_CPPFLAGS = $(unit_cppflags)
tests_unit_test_text_LDADD = $(unit_libs)

tests_unit_test_addressing_CPPFLAGS = $(unit_cppflags)
tests_unit_test_addressing_LDADD = $(agent_libs)

tests_unit_test_alerts_CPPFLAGS = $(unit_cppflags)
tests_unit_test_alerts_LDADD = $(agent_libs)

tests_unit_test_clearing_CPPFLAGS = $(unit_cppflags)
tests_unit_test_clearing_LDADD = $(agent_libs)

tests_unit_test_counts_CPPFLAGS = $(unit_cppflags)
tests_unit_test_counts_LDADD = $(agent_libs)

tests_unit_test_histories_CPPFLAGS = $(unit_cppflags)
tests_unit_test_histories_LDADD = $(agent_libs)

tests_unit_test_loss_CPPFLAGS = $(unit_cppflags)
tests_unit_test_loss_LDADD = $(agent_libs)

tests_unit_test_restarts_CPPFLAGS = $(unit_cppflags)
tests_unit_test_restarts_LDADD = $(agent_libs)

tests_unit_test_sums_CPPFLAGS = $(unit_cppflags)
tests_unit_test_sums_LDADD = $(agent_libs)

tests_unit_test_when_SOURCES = tests/unit/test_when.c tools/input/times.c
tests_unit_test_when_CPPFLAGS = $(unit_cppflags)
tests_unit_test_when_LDADD = $(unit_libs)

tests_unit_test_engine_CPPFLAGS = $(unit_cppflags)
tests_unit_test_engine_LDADD = $(unit_libs)

tests_unit_test_records_CPPFLAGS = $(unit_cppflags)
tests_unit_test_records_LDADD = $(unit_libs)

tests_unit_test_hub_CPPFLAGS = $(unit_cppflags)
tests_unit_test_hub_LDADD = $(unit_libs)

tests_unit_test_publishing_CPPFLAGS = $(unit_cppflags)
tests_unit_test_publishing_LDADD = $(agent_libs)

tests_unit_test_fec_CPPFLAGS = $(unit_cppflags)
tests_unit_test_fec_LDADD = $(agent_libs)

tests_unit_test_port0_CPPFLAGS = $(unit_cppflags)
tests_unit_test_port0_LDADD = $(agent_libs)

tests_unit_test_selftest_CPPFLAGS = $(unit_cppflags)
tests_unit_test_selftest_LDADD = perfmgr/selftest/libselftest.la $(agent_libs)

tests_unit_test_smps_SOURCES = tests/unit/test_smps.c perfmgr/hosts/daemon/lid_check.c
tests_unit_test_smps_CPPFLAGS = $(unit_cppflags)
tests_unit_test_smps_LDADD = $(agent_libs)

tests_unit_test_diagnostics_CPPFLAGS = $(unit_cppflags)
tests_unit_test_diagnostics_LDADD = $(agent_libs)
