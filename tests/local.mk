# SPDX-License-Identifier: BSD-2-Clause
# The system tests compile their own C modules, against the installed headers.
EXTRA_DIST += scripts setup.cfg sim tests/fuzz tests/old_sqlite.py tests/system tests/tally.py

EXTRA_DIST += tests/bench

check_PROGRAMS += tests/bench/subnet
tests_bench_subnet_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS)
tests_bench_subnet_LDADD = tests/agent/libagent.la perfmgr/libcore.la

check_PROGRAMS += tests/bench/latency
tests_bench_latency_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS)
tests_bench_latency_LDADD = tests/agent/libagent.la perfmgr/libcore.la

check_PROGRAMS += tests/bench/loss
tests_bench_loss_SOURCES = tests/bench/loss.c tests/feeder/fabric.c
tests_bench_loss_CPPFLAGS = $(private_cppflags) $(JANSSON_CFLAGS)
tests_bench_loss_LDADD = perfmgr/libcore.la

dist-hook:
	find "$(distdir)/sim" "$(distdir)/tests" -name __pycache__ -prune -exec rm -rf {} +
