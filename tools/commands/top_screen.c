/* SPDX-License-Identifier: BSD-2-Clause */
#include <curses.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include <ibpm/sections.h>

#include "common/snapshot/selection.h"
#include "common/util/text.h"
#include "tools/cli/client.h"
#include "tools/cli/live.h"
#include "tools/commands/top_screen.h"
#include "tools/output/buffer.h"
#include "tools/output/format.h"

#define POLL_MS 250 /* between looks at the file, while no key comes */
#define LOOKS_PER_MANAGER_CHECK 8

#define HEADING_ROW 2
#define ESCAPE 27
#define DELETE 127

struct screen_state {
	const struct ibpm_cli *cli;
	struct ibpm_reader *reader;
	struct ibpm_ranking ranking;
	size_t most_rows;
	size_t matches;
	bool typing; /* keys go to the filter */
	bool manager_runs, paused;
};

/* Cuts the text at the screen's edge, where curses would wrap it. */
static void draw_line(int row, attr_t style, const char *text)
{
	mbstate_t state = { 0 };
	int column = 0;

	if (move(row, 0) == ERR)
		return;
	attrset(style);
	while (*text) {
		wchar_t code;
		size_t length = mbrtowc(&code, text, strlen(text), &state);

		if (length > 4 || (column += IBPM_MAX(wcwidth(code), 0)) > COLS)
			break;
		addnstr(text, (int)length);
		text += length;
	}
	if (column < COLS)
		hline(' ' | style, COLS - column);
}

static size_t page_rows(void)
{
	return (size_t)IBPM_MAX(LINES - HEADING_ROW - 2, 1);
}

static void draw_ports(struct screen_state *state, const struct ibpm_snapshot *snapshot,
		       const bool *chosen)
{
	struct ibpm_buffer buffer;
	FILE *out = ibpm_buffer_open(&buffer);
	char *rest;

	state->ranking.limit = IBPM_MIN(page_rows(), state->most_rows);
	state->matches =
		ibpm_ranking_print(&state->ranking, snapshot, chosen, out, IBPM_FORMAT_TABLE);
	rest = ibpm_buffer_close(&buffer);
	for (int row = HEADING_ROW; rest && *rest; row++)
		draw_line(row, row == HEADING_ROW ? A_REVERSE : A_NORMAL, strsep(&rest, "\n"));
	free(buffer.text);
}

static void draw_summary(const struct screen_state *state, const struct ibpm_snapshot *snapshot)
{
	static const char *const orders[] = { "traffic", "utilisation", "wait", "errors" };
	bool overdue = ibpm_mono_ns() > ibpm_snapshot_fresh_until(snapshot);
	char text[512];

	snprintf(text, sizeof(text), "%sswept %s, every %s; %u ports, %u missed",
		 !state->manager_runs ? "MANAGER STOPPED: "
		 : state->paused      ? "PAUSED: "
		 : overdue	      ? "STALE: "
				      : "",
		 ibpm_format_time(snapshot->time_ns).text,
		 ibpm_format_duration(snapshot->interval_ns).text, snapshot->ports_linked,
		 snapshot->ports_missed);
	draw_line(0, A_BOLD, text);
	snprintf(text, sizeof(text), "%zu ports by %s", state->matches,
		 orders[state->ranking.order]);
	if (*state->ranking.filter)
		ibpm_text_append(text, sizeof(text), ", matching \"%s\"", state->ranking.filter);
	if (state->ranking.skip)
		ibpm_text_append(text, sizeof(text), ", from number %zu", state->ranking.skip + 1);
	ibpm_text_clean(text, sizeof(text), text, sizeof(text));
	draw_line(1, A_NORMAL, text);
}

/* A fault is shown in place of the ports, since the next sweep may mend it. */
static void draw(struct screen_state *state)
{
	const struct ibpm_snapshot *snapshot = ibpm_reader_load(state->reader);
	struct ibpm_error error;
	bool *chosen = NULL;

	erase();
	if (!snapshot || ibpm_reader_check(state->reader) < 0)
		ibpm_fail(&error, "%s", ibpm_reader_error(state->reader));
	else
		chosen = ibpm_selection(snapshot, state->cli->count,
					(const char *const *)state->cli->arguments, &error);
	if (chosen) {
		draw_ports(state, snapshot, chosen);
		draw_summary(state, snapshot);
	} else {
		draw_line(0, A_BOLD, error.text);
	}
	draw_line(LINES - 1, A_REVERSE,
		  state->typing ? "Type part of a name. Enter keeps the filter, Esc drops it."
				: "t traffic  u utilisation  w wait  e errors  / filter  "
				  "arrows scroll  q quit");
	refresh();
	free(chosen);
}

static void edit_filter(struct screen_state *state, int key)
{
	char *filter = state->ranking.filter;
	size_t length = strlen(filter);

	if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
		while (length && (filter[--length] & 0xc0) == 0x80)
			; /* the rest of a UTF-8 character */
	} else if (key == ESCAPE) {
		length = 0;
	} else if (key >= ' ' && key <= UINT8_MAX && length + 1 < sizeof(state->ranking.filter)) {
		filter[length++] = (char)key;
	}
	filter[length] = '\0';
	state->typing = key != ESCAPE && key != '\n' && key != KEY_ENTER;
	state->ranking.skip = 0;
}

static void handle_key(struct screen_state *state, int key)
{
	static const char order_keys[] = "tuwe";
	const char *order = key > 0 && key < DELETE ? strchr(order_keys, key) : NULL;
	size_t step = key == KEY_NPAGE || key == KEY_PPAGE ? page_rows() : 1;
	size_t last = state->matches - IBPM_MIN(state->matches, state->ranking.limit);
	size_t *skip = &state->ranking.skip;

	if (state->typing || key == ESCAPE) {
		edit_filter(state, key);
	} else if (order) {
		state->ranking.order = (enum ibpm_order)(order - order_keys);
		*skip = 0;
	} else if (key == '/') {
		state->typing = true;
	} else if (key == KEY_DOWN || key == KEY_NPAGE) {
		*skip = IBPM_MIN(*skip + step, last);
	} else if (key == KEY_UP || key == KEY_PPAGE) {
		*skip -= IBPM_MIN(*skip, step);
	}
}

/* With SIGHUP ignored, a terminal that has gone would make getch() spin. */
static bool terminal_has_gone(void)
{
	struct pollfd input = { .fd = STDIN_FILENO };

	return poll(&input, 1, 0) > 0;
}

static void interact(struct screen_state *state)
{
	bool changed = true;

	for (unsigned looks = 0; !terminal_has_gone(); looks++) {
		int key;

		if (looks % LOOKS_PER_MANAGER_CHECK == 0) {
			state->manager_runs = ibpm_client_manager_runs(state->cli->run_dir);
			state->paused = strstr(ibpm_live_idleness(state->cli).text, "paused");
			changed = true;
		}
		if (changed || ibpm_reader_wait(state->reader, 0) > 0)
			draw(state);
		key = getch();
		if (key == 'q' && !state->typing)
			break;
		changed = key != ERR;
		if (changed)
			handle_key(state, key);
	}
}

bool ibpm_top_screen(const struct ibpm_cli *cli, const struct ibpm_ranking *ranking)
{
	struct screen_state state = { .cli = cli,
				      .ranking = *ranking,
				      .most_rows = ranking->limit };
	const struct ibpm_snapshot *snapshot;
	SCREEN *screen;
	bool capable;

	/* Whatever can be refused is, before the screen would hide the message. */
	state.reader = ibpm_live_reader(cli, &snapshot);
	free(ibpm_select(snapshot, cli->count, cli->arguments));
	screen = newterm(NULL, stdout, stdin);
	capable = screen && tigetstr("cup");
	if (capable) {
		cbreak();
		noecho();
		keypad(stdscr, TRUE);
		curs_set(0);
		set_escdelay(50);
		timeout(POLL_MS);
		interact(&state);
	}
	if (screen) {
		endwin();
		delscreen(screen);
	}
	ibpm_reader_close(state.reader);
	return capable;
}
