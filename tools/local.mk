# SPDX-License-Identifier: BSD-2-Clause
bin_PROGRAMS += tools/ibpm
tools_ibpm_SOURCES = \
	reader/reader.c \
	tools/alerts.c \
	tools/alerts.h \
	tools/answer.c \
	tools/answer.h \
	tools/backpressure.c \
	tools/backpressure.h \
	tools/check_config.c \
	tools/checklist.c \
	tools/checklist.h \
	tools/cli.c \
	tools/cli.h \
	tools/client.c \
	tools/client.h \
	tools/congestion.c \
	tools/control.c \
	tools/db.c \
	tools/doctor/absence.c \
	tools/doctor/checks.h \
	tools/doctor/clearing.c \
	tools/doctor/doctor.c \
	tools/doctor/findings.c \
	tools/doctor/findings.h \
	tools/doctor/folders.c \
	tools/doctor/loader.c \
	tools/doctor/process.c \
	tools/doctor/process.h \
	tools/doctor/status.c \
	tools/dump.c \
	tools/errors.c \
	tools/events.c \
	tools/follow.c \
	tools/follow.h \
	tools/health.c \
	tools/history.c \
	tools/human.c \
	tools/human.h \
	tools/links.c \
	tools/main.c \
	tools/mark.c \
	tools/past.c \
	tools/past.h \
	tools/present.c \
	tools/present.h \
	tools/query/baseline.c \
	tools/query/baseline.h \
	tools/query/database.c \
	tools/query/database.h \
	tools/query/errors.c \
	tools/query/errors.h \
	tools/query/events.c \
	tools/query/events.h \
	tools/query/fabric.c \
	tools/query/fabric.h \
	tools/query/history.c \
	tools/query/history.h \
	tools/query/links.c \
	tools/query/links.h \
	tools/ranking.c \
	tools/ranking.h \
	tools/rates.c \
	tools/rates.h \
	tools/stat.c \
	tools/status.c \
	tools/table.c \
	tools/table.h \
	tools/top.c \
	tools/top_screen.c \
	tools/top_screen.h \
	tools/when.c \
	tools/when.h \
	tools/window_report.c \
	tools/window_report.h \
	tools/rows.c \
	tools/rows.h \
	tools/serve/serve.c
tools_ibpm_CPPFLAGS = $(private_cppflags) $(NCURSES_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS) \
	$(DASHBOARD_CFLAGS) -DIBPM_PLUGIN_DIR='"$(plugindir)"' -DIBPM_DASHBOARD_DIR='"$(dashboarddir)"'
tools_ibpm_LDADD = common/libcommon.la $(NCURSES_LIBS) $(SQLITE_LIBS)

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/bash-completion/ibpm

dashboarddir = $(pkgdatadir)/dashboard
EXTRA_DIST += tools/dashboard/dygraph.d.ts tools/dashboard/tsconfig.json
if DASHBOARD
tools_ibpm_SOURCES += \
	tools/query/scene.c \
	tools/query/scene.h \
	tools/query/series.c \
	tools/query/series.h \
	tools/query/tiers.c \
	tools/query/tiers.h \
	tools/serve/api.c \
	tools/serve/api.h \
	tools/serve/cable.h \
	tools/serve/http.c \
	tools/serve/http.h \
	tools/serve/routes_map.c \
	tools/serve/routes_past.c \
	tools/serve/routes_present.c \
	tools/serve/routes_window.c
tools_ibpm_LDADD += $(DASHBOARD_LIBS) -lm
dist_dashboard_DATA = \
	tools/dashboard/api.js \
	tools/dashboard/app.js \
	tools/dashboard/chart.js \
	tools/dashboard/dom.js \
	tools/dashboard/events.js \
	tools/dashboard/format.js \
	tools/dashboard/icon.svg \
	tools/dashboard/index.html \
	tools/dashboard/layout.js \
	tools/dashboard/link.js \
	tools/dashboard/map.js \
	tools/dashboard/node.js \
	tools/dashboard/overview.js \
	tools/dashboard/parts.js \
	tools/dashboard/place.js \
	tools/dashboard/search.js \
	tools/dashboard/style.css \
	tools/dashboard/windows.js

# A link, so that the system's updates to the charting library reach the dashboard.
install-data-hook:
	ln -sf "$(DYGRAPHS)" "$(DESTDIR)$(dashboarddir)/dygraph.js"

uninstall-hook:
	rm -f "$(DESTDIR)$(dashboarddir)/dygraph.js"
endif
