# SPDX-License-Identifier: BSD-2-Clause
dist_examples_DATA += etc/ibpm.conf
