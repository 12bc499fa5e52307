# SPDX-License-Identifier: BSD-2-Clause
# `rpmbuild -tb` finds the spec in the tarball. The units and options are those of every package.
EXTRA_DIST += rpm/ibpm.spec rpm/rpmlint.toml rpm/selinux/ibpm.fc rpm/selinux/ibpm.te \
	debian/ibpm-serve.service debian/ibpm.conf debian/ibpmd.service
