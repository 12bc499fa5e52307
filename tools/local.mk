# SPDX-License-Identifier: BSD-2-Clause
bin_PROGRAMS += tools/ibpm
tools_ibpm_SOURCES = \
	event_db_plugins/sqlite/database.c \
	event_db_plugins/sqlite/samples/packing.c \
	event_db_plugins/sqlite/samples/read.c \
	event_db_plugins/sqlite/schema/rounds.h \
	event_db_plugins/sqlite/schema/version2.c \
	reader/reader.c \
	tools/analysis/advice.c \
	tools/analysis/advice.h \
	tools/analysis/audit/audit.c \
	tools/analysis/audit/audit.h \
	tools/analysis/audit/internal.h \
	tools/analysis/audit/rails.c \
	tools/analysis/audit/uplinks.c \
	tools/analysis/cable_errors.h \
	tools/analysis/groups.c \
	tools/analysis/groups.h \
	tools/analysis/links.c \
	tools/analysis/links.h \
	tools/analysis/network.c \
	tools/analysis/network.h \
	tools/analysis/path.c \
	tools/analysis/path.h \
	tools/analysis/routes.c \
	tools/analysis/routes.h \
	tools/analysis/speeds.c \
	tools/analysis/speeds.h \
	tools/analysis/stragglers.c \
	tools/analysis/stragglers.h \
	tools/analysis/tiers.c \
	tools/analysis/tiers.h \
	tools/analysis/traffic.c \
	tools/analysis/traffic.h \
	tools/analysis/trees.c \
	tools/analysis/trees.h \
	tools/analysis/trend.c \
	tools/analysis/trend.h \
	tools/cli/cli.c \
	tools/cli/cli.h \
	tools/cli/client.c \
	tools/cli/client.h \
	tools/cli/follow.c \
	tools/cli/follow.h \
	tools/cli/incidents.c \
	tools/cli/incidents.h \
	tools/cli/live.c \
	tools/cli/live.h \
	tools/cli/main.c \
	tools/cli/slurm.c \
	tools/cli/slurm.h \
	tools/cli/subject.c \
	tools/cli/subject.h \
	tools/cli/time_range.c \
	tools/cli/time_range.h \
	tools/cli/unknown.c \
	tools/cli/unknown.h \
	tools/cli/windows.c \
	tools/cli/windows.h \
	tools/commands/alerts.c \
	tools/commands/alerts.h \
	tools/commands/audit.c \
	tools/commands/cable.c \
	tools/commands/check_config.c \
	tools/commands/congestion.c \
	tools/commands/control.c \
	tools/commands/db.c \
	tools/commands/doctor/absence.c \
	tools/commands/doctor/checks.h \
	tools/commands/doctor/clearing.c \
	tools/commands/doctor/doctor.c \
	tools/commands/doctor/findings.c \
	tools/commands/doctor/findings.h \
	tools/commands/doctor/folders.c \
	tools/commands/doctor/loader.c \
	tools/commands/doctor/process.c \
	tools/commands/doctor/process.h \
	tools/commands/doctor/status.c \
	tools/commands/doctor/stuck.c \
	tools/commands/dump.c \
	tools/commands/errors.c \
	tools/commands/events.c \
	tools/commands/health/checks.c \
	tools/commands/health/checks.h \
	tools/commands/health/fabric.c \
	tools/commands/health/health.c \
	tools/commands/health/nodes.c \
	tools/commands/history.c \
	tools/commands/incidents.c \
	tools/commands/job.c \
	tools/commands/links.c \
	tools/commands/maintenance.c \
	tools/commands/mark.c \
	tools/commands/path.c \
	tools/commands/report/page.c \
	tools/commands/report/report.c \
	tools/commands/report/report.h \
	tools/commands/report/sections.c \
	tools/commands/run.c \
	tools/commands/serve.c \
	tools/commands/stat.c \
	tools/commands/status.c \
	tools/commands/top.c \
	tools/commands/top_screen.c \
	tools/commands/top_screen.h \
	tools/commands/tree_sides.c \
	tools/commands/tree_sides.h \
	tools/commands/trend.c \
	tools/commands/window_report.c \
	tools/commands/window_report.h \
	tools/input/times.c \
	tools/input/times.h \
	tools/output/answer.c \
	tools/output/answer.h \
	tools/output/buffer.c \
	tools/output/buffer.h \
	tools/output/cable_report.h \
	tools/output/cable_rows.c \
	tools/output/cable_screen.c \
	tools/output/chart.c \
	tools/output/chart.h \
	tools/output/checklist.c \
	tools/output/checklist.h \
	tools/output/format.c \
	tools/output/format.h \
	tools/output/job_report.c \
	tools/output/job_report.h \
	tools/output/labels.c \
	tools/output/labels.h \
	tools/output/messages.c \
	tools/output/messages.h \
	tools/output/nagios.c \
	tools/output/nagios.h \
	tools/output/ranking.c \
	tools/output/ranking.h \
	tools/output/rows.c \
	tools/output/rows.h \
	tools/output/table.c \
	tools/output/table.h \
	tools/output/trend_rows.c \
	tools/output/trend_rows.h \
	tools/output/unread.c \
	tools/output/unread.h \
	tools/output/window_rows.c \
	tools/output/window_rows.h \
	tools/query/cables.c \
	tools/query/cables.h \
	tools/query/congestion.c \
	tools/query/congestion.h \
	tools/query/coverage.c \
	tools/query/coverage.h \
	tools/query/database.c \
	tools/query/database.h \
	tools/query/drops.c \
	tools/query/drops.h \
	tools/query/errors.c \
	tools/query/errors.h \
	tools/query/events.c \
	tools/query/events.h \
	tools/query/history.c \
	tools/query/history.h \
	tools/query/incidents.c \
	tools/query/incidents.h \
	tools/query/job/counters.c \
	tools/query/job/findings.c \
	tools/query/job/internal.h \
	tools/query/job/job.c \
	tools/query/job/job.h \
	tools/query/job/links.c \
	tools/query/job/loads.c \
	tools/query/job/stragglers.c \
	tools/query/links.c \
	tools/query/links.h \
	tools/query/means.c \
	tools/query/means.h \
	tools/query/modules.c \
	tools/query/modules.h \
	tools/query/naming.c \
	tools/query/naming.h \
	tools/query/old_errors.c \
	tools/query/old_errors.h \
	tools/query/past.c \
	tools/query/past.h \
	tools/query/periods.c \
	tools/query/periods.h \
	tools/query/points.c \
	tools/query/points.h \
	tools/query/ports.c \
	tools/query/ports.h \
	tools/query/rises.c \
	tools/query/rises.h \
	tools/query/routes.c \
	tools/query/routes.h \
	tools/query/scope.c \
	tools/query/scope.h \
	tools/query/trends/internal.h \
	tools/query/trends/rounds.c \
	tools/query/trends/steps.c \
	tools/query/trends/trends.c \
	tools/query/trends/trends.h \
	tools/query/trunks.c \
	tools/query/trunks.h \
	tools/query/worst_cables.c \
	tools/query/worst_cables.h
tools_ibpm_CPPFLAGS = $(private_cppflags) $(NCURSES_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS) \
	$(ZLIB_CFLAGS) $(DASHBOARD_CFLAGS) -DIBPM_PLUGIN_DIR='"$(plugindir)"' -DIBPM_DASHBOARD_DIR='"$(dashboarddir)"'
tools_ibpm_LDADD = common/libcommon.la $(NCURSES_LIBS) $(SQLITE_LIBS) $(ZLIB_LIBS) -lm

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/bash-completion/ibpm

dashboarddir = $(pkgdatadir)/dashboard
EXTRA_DIST += tools/dashboard/web/dygraph.d.ts tools/dashboard/web/tsconfig.json
if DASHBOARD
tools_ibpm_SOURCES += \
	common/util/http_server.c \
	common/util/http_server.h \
	tools/dashboard/server/api.c \
	tools/dashboard/server/api.h \
	tools/dashboard/server/cable.h \
	tools/dashboard/server/http.c \
	tools/dashboard/server/http.h \
	tools/dashboard/server/pool.c \
	tools/dashboard/server/pool.h \
	tools/dashboard/server/routes_cable.c \
	tools/dashboard/server/routes_events.c \
	tools/dashboard/server/routes_fabric.c \
	tools/dashboard/server/routes_history.c \
	tools/dashboard/server/routes_hosts.c \
	tools/dashboard/server/routes_incidents.c \
	tools/dashboard/server/routes_map.c \
	tools/dashboard/server/routes_search.c \
	tools/dashboard/server/routes_window.c \
	tools/dashboard/server/worker.c \
	tools/dashboard/server/worker.h \
	tools/query/fabric_view.c \
	tools/query/fabric_view.h
tools_ibpm_LDADD += $(DASHBOARD_LIBS)
dist_dashboard_DATA = \
	tools/dashboard/web/api.js \
	tools/dashboard/web/app.js \
	tools/dashboard/web/cards.js \
	tools/dashboard/web/chart.js \
	tools/dashboard/web/dom.js \
	tools/dashboard/web/events.js \
	tools/dashboard/web/format.js \
	tools/dashboard/web/freshness.js \
	tools/dashboard/web/history.js \
	tools/dashboard/web/host.js \
	tools/dashboard/web/icon.svg \
	tools/dashboard/web/incident.js \
	tools/dashboard/web/index.html \
	tools/dashboard/web/keep.js \
	tools/dashboard/web/layout.js \
	tools/dashboard/web/link.js \
	tools/dashboard/web/map.js \
	tools/dashboard/web/node.js \
	tools/dashboard/web/overview.js \
	tools/dashboard/web/parts.js \
	tools/dashboard/web/place.js \
	tools/dashboard/web/range.js \
	tools/dashboard/web/search.js \
	tools/dashboard/web/style.css \
	tools/dashboard/web/table.js \
	tools/dashboard/web/windows.js

if HAVE_DYGRAPHS
# A link, so that the system's updates to the charting library reach the dashboard.
install-data-hook:
	ln -sf "$(DYGRAPHS)" "$(DESTDIR)$(dashboarddir)/dygraph.js"

uninstall-hook:
	rm -f "$(DESTDIR)$(dashboarddir)/dygraph.js"
endif
endif
