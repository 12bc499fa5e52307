# SPDX-License-Identifier: BSD-2-Clause
# For Enterprise Linux 8 and 9: rpmbuild -tb ibpm-VERSION.tar.gz
# The scriptlets are written out, and not Red Hat's macros, so that any rpmbuild makes the same ones.

# --without opensm is for a host whose subnet manager is not the system's OpenSM.
%bcond_without opensm
%bcond_with werror

%global units ibpmd.service ibpm-serve.service
%global unit_folder %{_prefix}/lib/systemd/system
%global policy %{_datadir}/selinux/packages/ibpm.pp
# The header is missing while only the source package is built.
%global opensm_version %(grep -s 'define OSM_VERSION' %{_includedir}/infiniband/opensm/osm_version.h | grep -oE '[0-9]+([.][0-9]+)+' || echo 0)
# Plugins are modules, which nothing links to.
%global __provides_exclude_from ^%{_libdir}/(ibpm/.*|libibpm[.]so)$
# An example must not bring in its interpreter.
%global __requires_exclude_from ^%{_docdir}/

Name:           ibpm
Version:        0.1.0
Release:        1%{?dist}
Summary:        InfiniBand fabric monitor
License:        BSD-2-Clause
Source0:        ibpm-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  net-snmp-devel
BuildRequires:  pkgconfig(jansson) >= 2.11
BuildRequires:  pkgconfig(libibmad)
BuildRequires:  pkgconfig(libibnetdisc)
BuildRequires:  pkgconfig(libibumad)
BuildRequires:  pkgconfig(libmicrohttpd) >= 0.9.59
BuildRequires:  pkgconfig(ncursesw)
BuildRequires:  pkgconfig(sqlite3) >= 3.26
BuildRequires:  pkgconfig(zlib)
%if %{with opensm}
BuildRequires:  opensm-devel
BuildRequires:  selinux-policy-devel
%endif
Requires(pre):  shadow-utils
Suggests:       sqlite

%description
ibpm reads the counters of every port of a fabric, and keeps 64-bit totals
that only rise, with their history.

This package has the ibpm command and its dashboard, the ibpmd daemon, which
works beside any subnet manager, and the plugins for SQLite, SNMP and
Prometheus. Its services are installed disabled.

%if %{with opensm}
%package opensm
Summary:        InfiniBand fabric monitor - OpenSM plugin
Requires:       ibpm%{?_isa} = %{version}-%{release}
Requires:       opensm%{?_isa} = %{opensm_version}
Requires:       (ibpm-selinux = %{version}-%{release} if selinux-policy-targeted)

%description opensm
The event plugin that runs ibpm inside OpenSM, which loads only plugins built
for its exact version. It has no effect until OpenSM's options file names it.

%package selinux
Summary:        InfiniBand fabric monitor - SELinux policy
BuildArch:      noarch
Requires:       selinux-policy-targeted
Requires(post): policycoreutils
Requires(post): selinux-policy-targeted
Requires(postun): policycoreutils

%description selinux
The policy module that lets OpenSM write ibpm's folders and run its plugins.
%endif

%package libs
Summary:        InfiniBand fabric monitor - library that reads the totals

%description libs
The library with which other programs read ibpm's totals.

%package devel
Summary:        InfiniBand fabric monitor - development files
Requires:       ibpm-libs%{?_isa} = %{version}-%{release}

%description devel
The headers for ibpm's event-db plugins and for libibpm-reader.

%prep
%setup -q

%build
# Outside the source folder, as the project's own builds are.
mkdir build
cd build
%global _configure ../configure
%configure --docdir=%{_docdir}/ibpm --with-snmp --with-prometheus --with-dashboard \
    --without-dygraphs --with-opensm-config=%{_sysconfdir}/rdma/opensm.conf \
    %{!?with_opensm:--without-opensm} %{?with_werror:--enable-werror}
%make_build
%if %{with opensm}
make -C ../rpm/selinux -f %{_datadir}/selinux/devel/Makefile ibpm.pp
%endif

%install
%make_install -C build
find %{buildroot} -name '*.la' -delete
install -D -m 644 debian/ibpm.conf %{buildroot}%{_sysconfdir}/ibpm/ibpm.conf
for unit in %{units}; do
    install -D -m 644 debian/$unit %{buildroot}%{unit_folder}/$unit
done
%if %{with opensm}
install -D -m 644 rpm/selinux/ibpm.pp %{buildroot}%{policy}
%endif

%pre
getent group ibpm >/dev/null || groupadd --system ibpm
getent passwd ibpm >/dev/null ||
    useradd --system --gid ibpm --home-dir / --no-create-home --shell /sbin/nologin ibpm

%post
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
fi

%preun
if [ "$1" -eq 0 ]; then
    systemctl --no-reload disable --now %{units} >/dev/null 2>&1 || :
fi

%postun
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
    if [ "$1" -ge 1 ]; then
        systemctl try-restart %{units} || :
    fi
fi

%if %{with opensm}
%post selinux
semodule --noreload --store targeted --priority 200 --install %{policy}
if selinuxenabled; then
    load_policy || :
fi

%posttrans selinux
if selinuxenabled; then
    # By now the files of the other packages are there, whatever the order was.
    restorecon -R -i /usr/lib64/ibpm /var/lib/ibpm /run/ibpm || :
fi

%postun selinux
if [ "$1" -eq 0 ]; then
    semodule --noreload --store targeted --priority 200 --remove ibpm || :
    if selinuxenabled; then
        load_policy || :
        restorecon -R -i /var/lib/ibpm /run/ibpm || :
    fi
fi
%endif

# No package has /var/lib/ibpm, so the history outlasts them all.
%files
%license LICENSE
%dir %{_sysconfdir}/ibpm
%config(noreplace) %{_sysconfdir}/ibpm/ibpm.conf
%{unit_folder}/*.service
%{_bindir}/ibpm
%{_sbindir}/ibpmd
%{_libdir}/ibpm/
%{_datadir}/bash-completion/
%{_datadir}/ibpm/
%{_datadir}/snmp/
%{_docdir}/ibpm/
%{_mandir}/man[1578]/*

%if %{with opensm}
%files opensm
%{_libdir}/libibpm.so

%files selinux
%license LICENSE
%{policy}
%endif

%files libs
%license LICENSE
%{_libdir}/libibpm-reader.so.*

%files devel
%{_includedir}/ibpm/
%{_libdir}/libibpm-reader.so
%{_libdir}/pkgconfig/*.pc
%{_mandir}/man3/*

%changelog
* Tue Dec 29 2026 The ibpm project <maintainers@ibpm.example> - 0.1.0-1
- First RPM packages
