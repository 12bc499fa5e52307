/* SPDX-License-Identifier: BSD-2-Clause */
/* A survey discovers the topology once, in a child: libibnetdisc blocks, prints and may exit. */
#ifndef IBPM_HOSTS_DAEMON_SURVEY_H
#define IBPM_HOSTS_DAEMON_SURVEY_H

#include "perfmgr/hosts/daemon/ports.h"
#include "perfmgr/topology/topology.h"

/* The child is `ibpmd IBPM_SURVEY_WORD`. */
#define IBPM_SURVEY_WORD "(survey)"

/* The child reads this. It is not in the arguments, where any user could see the key. */
struct ibpm_survey_request {
	bool local;
	char device[IBPM_DEVICE_NAME_SIZE];
	int number;
	unsigned max_smps;
	uint64_t m_key;
};

enum ibpm_survey_result {
	IBPM_SURVEY_DONE,
	IBPM_SURVEY_PORT_DOWN,
	IBPM_SURVEY_FAILED,
};

/* The child writes this, then the nodes, then the ports. */
struct ibpm_survey {
	enum ibpm_survey_result result;
	struct ibpm_error error;   /* only a warning with IBPM_SURVEY_DONE */
	uint32_t unanswered_links; /* links that are up, and whose far end did not answer */
	uint32_t down_ports;	   /* of this host, with scope=local */
	uint32_t node_count;
	uint32_t port_count;
	uint64_t subnet_prefix;
	uint64_t m_key;
	uint64_t port_guid;   /* of the first local port */
	uint64_t master_guid; /* of the master subnet manager's port; 0 if it is not known */
};

/* In this process. NULL unless survey->result is IBPM_SURVEY_DONE. */
struct ibpm_topology *ibpm_survey_make(const struct ibpm_survey_request *request,
				       struct ibpm_survey *survey);
/* The child's main(). Returns the exit status. */
int ibpm_survey_run(int fd);

#endif
