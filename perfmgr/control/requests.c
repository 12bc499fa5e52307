/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/control/requests.h"

struct ibpm_snapshot *ibpm_requests_read_ports(struct ibpm_requests *requests,
					       const struct ibpm_snapshot *ports,
					       struct ibpm_error *error)
{
	struct ibpm_snapshot *reading;

	pthread_mutex_lock(&requests->lock);
	requests->ports_to_read = ports;
	requests->read.asked++;
	ibpm_requests_wake(requests);
	while (requests->read.served != requests->read.asked && !requests->ended)
		pthread_cond_wait(&requests->has_read, &requests->lock);
	reading = requests->reading;
	requests->reading = NULL;
	requests->ports_to_read = NULL;
	ibpm_fail(error, "%s",
		  requests->ended ? "the manager is stopping" : requests->read.error.text);
	pthread_mutex_unlock(&requests->lock);
	return reading;
}
