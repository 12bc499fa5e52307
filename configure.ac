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

# glibc has these in libraries of their own before 2.34.
AC_SEARCH_LIBS([dlopen], [dl], [], [AC_MSG_ERROR([dlopen is missing])])
AC_SEARCH_LIBS([pthread_create], [pthread], [], [AC_MSG_ERROR([pthread_create is missing])])

# The least versions are those of Enterprise Linux 8.
PKG_CHECK_MODULES([UMAD], [libibumad])
PKG_CHECK_MODULES([NETDISC], [libibnetdisc libibmad])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11])
PKG_CHECK_MODULES([NCURSES], [ncursesw])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.26])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_WITH([snmp],
	AS_HELP_STRING([--with-snmp], [build the snmp plugin @<:@if net-snmp is found@:>@]),
	[], [with_snmp=check])
have_snmp=no
# net-snmp 5.8 has no pkg-config file.
AS_IF([test "$with_snmp" != no],
	[AC_CHECK_HEADER([net-snmp/net-snmp-config.h],
		[AC_CHECK_LIB([netsnmpagent], [init_agent], [have_snmp=yes], [], [-lnetsnmp])], [], [ ])])
AS_IF([test "$with_snmp$have_snmp" = yesno],
	[AC_MSG_ERROR([the snmp plugin needs net-snmp; install libsnmp-dev or net-snmp-devel])])
AC_MSG_NOTICE([building the snmp plugin: $have_snmp])
AM_CONDITIONAL([HAVE_SNMP], [test "$have_snmp" = yes])

AC_ARG_WITH([prometheus],
	AS_HELP_STRING([--with-prometheus],
		[build the prometheus plugin @<:@if libmicrohttpd is found@:>@]))
AS_IF([test "$with_prometheus" != no],
	[PKG_CHECK_MODULES([PROMETHEUS], [libmicrohttpd >= 0.9.59 zlib], [with_prometheus=yes],
		[AS_IF([test "$with_prometheus" = yes],
			[AC_MSG_ERROR([the prometheus plugin needs the headers of libmicrohttpd])],
			[AC_MSG_WARN([no prometheus plugin: it needs the headers of libmicrohttpd])])])])
AM_CONDITIONAL([HAVE_PROMETHEUS], [test "$with_prometheus" = yes])

AC_ARG_WITH([dashboard],
	AS_HELP_STRING([--with-dashboard], [build ibpm serve @<:@if libmicrohttpd is found@:>@]))
AS_IF([test "$with_dashboard" != no],
	[PKG_CHECK_MODULES([DASHBOARD], [libmicrohttpd >= 0.9.59],
		[with_dashboard=yes
		AC_DEFINE([HAVE_DASHBOARD], [1], [Define to build ibpm serve.])],
		[AS_IF([test "$with_dashboard" = yes],
			[AC_MSG_ERROR([the dashboard needs the headers of libmicrohttpd])],
			[AC_MSG_WARN([no dashboard: it needs the headers of libmicrohttpd])])])])
AM_CONDITIONAL([DASHBOARD], [test "$with_dashboard" = yes])

AC_ARG_WITH([dygraphs],
	AS_HELP_STRING([--with-dygraphs=FILE],
		[the dygraph.min.js that draws the dashboard's charts @<:@the system's, if it has one@:>@]))
system_dygraphs=/usr/share/javascript/dygraphs/dygraph.min.js
AS_CASE([$with_dygraphs],
	[yes], [with_dygraphs=$system_dygraphs],
	[''], [AS_IF([test -f $system_dygraphs], [with_dygraphs=$system_dygraphs], [with_dygraphs=no])])
AS_CASE([$with_dygraphs],
	[no], [AC_MSG_NOTICE([the dashboard has no charts until dygraphs is added])],
	[/*], [test -f "$with_dygraphs" || AC_MSG_ERROR([$with_dygraphs is missing])],
	[AC_MSG_ERROR([--with-dygraphs needs a full path])])
AC_SUBST([DYGRAPHS], [$with_dygraphs])
AM_CONDITIONAL([HAVE_DYGRAPHS], [test "$with_dygraphs" != no])

AC_ARG_WITH([opensm-includes],
	AS_HELP_STRING([--with-opensm-includes=DIR],
		[the folder with opensm/ and complib/ @<:@/usr/include/infiniband@:>@]),
	[], [with_opensm_includes=/usr/include/infiniband])
AC_ARG_WITH([opensm],
	AS_HELP_STRING([--without-opensm], [leave out OpenSM's plugin and qmap; ibpmd needs neither]))
AS_IF([test "$with_opensm" = no], [],
	[test -f "$with_opensm_includes/opensm/osm_config.h"],
	[AC_DEFINE([HAVE_OPENSM], [1], [Define to build OpenSM's plugin and qmap.])],
	[AC_MSG_ERROR([OpenSM's headers are not in $with_opensm_includes; install libopensm-dev or opensm-devel, or give --without-opensm])])
opensm_default() {
	sed -n "s/^#define HAVE_DEFAULT_${1} \"\(.*\)\"/\1/p" \
		"$with_opensm_includes/opensm/osm_config.h" 2>/dev/null
}
opensm_name_map=$(opensm_default NODENAME_MAP)
AC_DEFINE_UNQUOTED([OPENSM_NODE_NAME_MAP], ["$opensm_name_map"],
	[The name map that OpenSM reads if its options name none.])
AC_ARG_WITH([opensm-config],
	AS_HELP_STRING([--with-opensm-config=FILE],
		[OpenSM's options, for ibpm doctor and the help @<:@as its headers say@:>@]),
	[], [with_opensm_config=$(opensm_default OPENSM_CONFIG_FILE)])
AS_CASE([$with_opensm_config],
	[''], [with_opensm_config=/etc/opensm/opensm.conf],
	[/*], [],
	[AC_MSG_ERROR([--with-opensm-config needs a full path])])
AC_DEFINE_UNQUOTED([OPENSM_OPTIONS_FILE], ["$with_opensm_config"],
	[The options that OpenSM reads if its command line names none.])
AM_CONDITIONAL([HAVE_OPENSM], [test "$with_opensm" != no])
AC_SUBST([OPENSM_CFLAGS], ["-isystem $with_opensm_includes"])

AC_CONFIG_FILES([Makefile ibpm.pc reader/ibpm-reader.pc])
AC_OUTPUT
