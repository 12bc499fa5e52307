/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/control/requests.h"

struct ibpm_snapshot *ibpm_board_read_ports(struct ibpm_board *board,
					    const struct ibpm_snapshot *ports,
					    struct ibpm_error *error)
{
	struct ibpm_snapshot *reading;

	pthread_mutex_lock(&board->lock);
	board->ports_to_read = ports;
	board->read.asked++;
	ibpm_board_wake(board);
	while (board->read.served != board->read.asked && !board->ended)
		pthread_cond_wait(&board->has_read, &board->lock);
	reading = board->reading;
	board->reading = NULL;
	board->ports_to_read = NULL;
	ibpm_fail(error, "%s", board->ended ? "the manager is stopping" : board->read.error.text);
	pthread_mutex_unlock(&board->lock);
	return reading;
}
