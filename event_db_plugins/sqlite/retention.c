/* SPDX-License-Identifier: BSD-2-Clause */
#include "retention.h"

void ibpm_sql_retention_init(struct ibpm_sql_retention *retention, const struct ibpm_host *host)
{
	*retention = (struct ibpm_sql_retention){ .host = host };
}

void ibpm_sql_retention_announce(struct ibpm_sql_retention *retention,
				 const struct ibpm_snapshot *snapshot)
{
	retention->announced_ports = snapshot->port_count;
}

int ibpm_sql_maintain(struct ibpm_sql *db, struct ibpm_sql_retention *retention)
{
	(void)db;
	(void)retention;
	return 0;
}
