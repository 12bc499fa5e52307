# SPDX-License-Identifier: BSD-2-Clause
# The system tests compile their own C modules, against the installed headers.
EXTRA_DIST += scripts setup.cfg tests/fuzz tests/sim tests/system tests/tally.py

EXTRA_DIST += tests/bench/publish.c tests/bench/readers.py

dist-hook:
	find "$(distdir)/tests" -name __pycache__ -prune -exec rm -rf {} +
