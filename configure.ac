# SPDX-License-Identifier: BSD-2-Clause
AC_INIT([ibpm], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
LT_INIT([disable-static dlopen])

AC_ARG_ENABLE([werror], AS_HELP_STRING([--enable-werror], [treat warnings as errors]))
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

# Messages and names are cut to their buffers on purpose. Only gcc has this warning.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#ifdef __clang__
#error
#endif]])], [AC_SUBST([QUIET_TRUNCATION], [-Wno-format-truncation])])

PKG_CHECK_MODULES([UMAD], [libibumad])
PKG_CHECK_MODULES([NETDISC], [libibnetdisc libibmad])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([NCURSES], [ncursesw])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.26])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_WITH([snmp],
	AS_HELP_STRING([--with-snmp], [build the snmp plugin @<:@if net-snmp is found@:>@]),
	[], [with_snmp=check])
have_snmp=no
AS_IF([test "$with_snmp" != no], [PKG_CHECK_EXISTS([netsnmp-agent], [have_snmp=yes])])
AS_IF([test "$with_snmp$have_snmp" = yesno],
	[AC_MSG_ERROR([the snmp plugin needs net-snmp; install libsnmp-dev])])
AC_MSG_NOTICE([building the snmp plugin: $have_snmp])
AM_CONDITIONAL([HAVE_SNMP], [test "$have_snmp" = yes])

AC_ARG_WITH([prometheus],
	AS_HELP_STRING([--with-prometheus],
		[build the prometheus plugin @<:@if libmicrohttpd and zlib are found@:>@]))
AS_IF([test "$with_prometheus" != no],
	[PKG_CHECK_MODULES([PROMETHEUS], [libmicrohttpd >= 0.9.71 zlib], [with_prometheus=yes],
		[AS_IF([test "$with_prometheus" = yes],
			[AC_MSG_ERROR([the prometheus plugin needs libmicrohttpd-dev and zlib1g-dev])],
			[AC_MSG_WARN([no prometheus plugin: it needs libmicrohttpd-dev and zlib1g-dev])])])])
AM_CONDITIONAL([HAVE_PROMETHEUS], [test "$with_prometheus" = yes])

AC_ARG_WITH([dygraphs],
	AS_HELP_STRING([--with-dygraphs=FILE], [dygraph.min.js, for the dashboard; no leaves that out]),
	[], [with_dygraphs=/usr/share/javascript/dygraphs/dygraph.min.js])
PKG_CHECK_MODULES([DASHBOARD], [libmicrohttpd >= 0.9.71], [], [with_dygraphs=no])
AS_IF([test -f "$with_dygraphs"],
	[AC_DEFINE([HAVE_DASHBOARD], [1], [Define to build ibpm serve.])],
	[AC_MSG_NOTICE([no dashboard: it needs libmicrohttpd and dygraphs])])
AC_SUBST([DYGRAPHS], [$with_dygraphs])
AM_CONDITIONAL([DASHBOARD], [test -f "$with_dygraphs"])

AC_ARG_WITH([opensm-includes],
	AS_HELP_STRING([--with-opensm-includes=DIR],
		[the folder with opensm/ and complib/ @<:@/usr/include/infiniband@:>@]),
	[], [with_opensm_includes=/usr/include/infiniband])
AC_ARG_WITH([opensm],
	AS_HELP_STRING([--without-opensm], [leave out OpenSM's plugin and qmap; ibpmd needs neither]))
AS_IF([test "$with_opensm" = no], [],
	[test -f "$with_opensm_includes/opensm/osm_config.h"],
	[AC_DEFINE([HAVE_OPENSM], [1], [Define to build OpenSM's plugin and qmap.])],
	[AC_MSG_ERROR([OpenSM's headers are not in $with_opensm_includes; install libopensm-dev, or give --without-opensm])])
opensm_name_map=$(sed -n 's/^#define HAVE_DEFAULT_NODENAME_MAP "\(.*\)"/\1/p' \
	"$with_opensm_includes/opensm/osm_config.h" 2>/dev/null)
AC_DEFINE_UNQUOTED([OPENSM_NODE_NAME_MAP], ["$opensm_name_map"],
	[The name map that OpenSM reads if its options name none.])
AM_CONDITIONAL([HAVE_OPENSM], [test "$with_opensm" != no])
AC_SUBST([OPENSM_CFLAGS], ["-isystem $with_opensm_includes"])

AC_CONFIG_FILES([Makefile ibpm.pc reader/ibpm-reader.pc])
AC_OUTPUT
