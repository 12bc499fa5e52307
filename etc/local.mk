# SPDX-License-Identifier: BSD-2-Clause
dist_examples_DATA += etc/ibpm.conf

nginx_examplesdir = $(examplesdir)/nginx
dist_nginx_examples_DATA = etc/nginx/ibpm.conf

slurm_examplesdir = $(examplesdir)/slurm
dist_slurm_examples_DATA = etc/slurm/ibpm-functions
dist_slurm_examples_SCRIPTS = etc/slurm/ibpm-epilog etc/slurm/ibpm-prolog
