/* SPDX-License-Identifier: BSD-2-Clause */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <ibpm/snapshot.h>

#include "common/util/text.h"
#include "common/util/units.h"
#include "common/config/baseline.h"
#include "common/config/switch_models.h"

#define MAX_BYTES ((size_t)256 << 20) /* a million ports with the longest names */
#define MAX_CABLES 500000U
#define MAX_CELLS 64
#define SEPARATORS ",;\t|"

enum {
	GUID,
	PORT,
	NAME,
	PEER_GUID,
	PEER_PORT,
	PEER_NAME,
	WIDTH,
	SPEED,
	FIELDS
};

static const char *const field_names[FIELDS] = { "guid",      "port",	   "node_name", "peer_guid",
						 "peer_port", "peer_name", "width",	"speed" };

struct reader {
	const char *path;
	struct ibpm_baseline *baseline;
	char separator;
	int columns[FIELDS]; /* -1 for a column that the file lacks */
	char *cells[MAX_CELLS];
	int cell_count;
	struct ibpm_error *error;
};

/* Returns the next cell, unquoted in place. Sets `rest` to NULL after the last cell. */
static char *take_cell(char **rest, char separator)
{
	char *cell = *rest + strspn(*rest, " "), *from = cell, *to = cell;
	bool quoted = *from == '"';

	for (from += quoted; *from && (quoted || *from != separator); from++) {
		if (quoted && *from == '"' && from[1] != '"') {
			quoted = false;
			continue;
		}
		from += quoted && *from == '"';
		*to++ = *from;
	}
	*rest = *from ? from + 1 : NULL;
	*to = '\0';
	cell = ibpm_text_trim(cell);
	/* An apostrophe in front tells a spreadsheet that the rest is text. */
	return cell + (*cell == '\'');
}

/* Returns how many cells are not empty. */
static int split(struct reader *reader, char *line)
{
	int filled = 0;

	for (reader->cell_count = 0; line && reader->cell_count < MAX_CELLS; reader->cell_count++) {
		reader->cells[reader->cell_count] = take_cell(&line, reader->separator);
		filled += *reader->cells[reader->cell_count] != '\0';
	}
	return filled;
}

static bool is_heading(const char *cell, const char *name)
{
	for (; *name; cell++, name++)
		if (tolower((unsigned char)*cell) != *name &&
		    !(*name == '_' && (*cell == ' ' || *cell == '-')))
			return false;
	return !*cell;
}

static bool is_header(struct reader *reader, const char *line)
{
	char copy[4096] = "";

	ibpm_text_append(copy, sizeof(copy), "%s", line);
	split(reader, copy);
	for (int field = 0; field < FIELDS; field++) {
		reader->columns[field] = -1;
		for (int i = reader->cell_count; i-- > 0;)
			if (is_heading(reader->cells[i], field_names[field]))
				reader->columns[field] = i;
	}
	return reader->columns[GUID] >= 0 && reader->columns[PORT] >= 0 &&
	       reader->columns[PEER_GUID] >= 0 && reader->columns[PEER_PORT] >= 0;
}

/* Skips any titles and notes above the header line, and detects the separator. */
static int find_header(struct reader *reader)
{
	for (const char *line; (line = ibpm_lines_next(&reader->baseline->lines));) {
		for (const char *separator = SEPARATORS; *separator; separator++) {
			reader->separator = *separator;
			if (is_header(reader, line))
				return 0;
		}
	}
	return ibpm_fail(
		reader->error,
		"%s has no line that names the columns guid, port, peer_guid and peer_port; "
		"`ibpm links --save FILE` writes a baseline",
		reader->path);
}

static const char *cell(const struct reader *reader, int field)
{
	int column = reader->columns[field];

	return column >= 0 && column < reader->cell_count ? reader->cells[column] : "";
}

static int refuse(const struct reader *reader, int field, const char *expected)
{
	return ibpm_fail(reader->error, "%s, line %u: %s is \"%.40s\"; expected %s", reader->path,
			 reader->baseline->lines.number, field_names[field], cell(reader, field),
			 expected);
}

/* Accepts "4", "4x" and a spreadsheet's "4.00". Returns 0 for anything else. */
static unsigned small_number(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (*end == '.' || *end == ',')
		end += 1 + strspn(end + 1, "0");
	end += *end == 'x' || *end == 'X';
	return !*end && value <= UINT8_MAX ? (unsigned)value : 0;
}

/* A GUID without 0x must have all 16 digits, or a spreadsheet may have rounded it as a number. */
static int read_end(const struct reader *reader, int field, struct ibpm_end *end)
{
	const char *text = cell(reader, field), *name = cell(reader, field + NAME);
	const char *port = cell(reader, field + PORT);
	const char *digits = text + (strncasecmp(text, "0x", 2) == 0 ? 2 : 0);
	size_t length = strspn(digits, "0123456789abcdefABCDEF");

	*end = (struct ibpm_end){ strtoull(digits, NULL, 16),
				  strchr(port, '/') ? ibpm_parse_label(port) : small_number(port),
				  *name ? name : NULL };
	if (digits[length] || !end->guid || length > 16 || (digits == text && length < 16))
		return refuse(reader, field, "a GUID such as 0x0002c90300a1b2c3");
	return end->port ? 0
			 : refuse(reader, field + PORT,
				  "a port number from 1 to 255, or a label such as 17/2");
}

static int read_cable(const struct reader *reader, struct ibpm_cable *cable)
{
	*cable = (struct ibpm_cable){ .width = small_number(cell(reader, WIDTH)) };
	if (read_end(reader, GUID, &cable->end) < 0 ||
	    read_end(reader, PEER_GUID, &cable->peer) < 0)
		return -1;
	for (unsigned speed = IBPM_SPEED_SDR; ibpm_speed_name(speed); speed++)
		if (strcasecmp(cell(reader, SPEED), ibpm_speed_name(speed)) == 0)
			cable->speed = speed;
	if (!cable->width && *cell(reader, WIDTH))
		return refuse(reader, WIDTH, "a number of lanes, or nothing");
	if (!cable->speed && *cell(reader, SPEED))
		return refuse(reader, SPEED, "a speed from SDR to XDR, or nothing");
	return 0;
}

static int add_cable(struct reader *reader)
{
	struct ibpm_baseline *baseline = reader->baseline;

	if (baseline->count == MAX_CABLES)
		return ibpm_fail(reader->error, "%s, line %u: a baseline may have up to %u cables",
				 reader->path, baseline->lines.number, MAX_CABLES);
	if (!ibpm_grow(&baseline->cables, baseline->count, sizeof(*baseline->cables)))
		return ibpm_fail(reader->error, "out of memory");
	return read_cable(reader, &baseline->cables[baseline->count++]);
}

static int read_rows(struct reader *reader)
{
	for (char *line; (line = ibpm_lines_next(&reader->baseline->lines));)
		if (split(reader, line) && !is_heading(cell(reader, GUID), "guid") &&
		    add_cable(reader) < 0)
			return -1;
	return reader->baseline->count
		       ? 0
		       : ibpm_fail(reader->error, "%s lists no cable", reader->path);
}

struct ibpm_baseline *ibpm_baseline_read(const char *path, struct ibpm_error *error)
{
	struct ibpm_baseline *baseline = calloc(1, sizeof(*baseline));
	struct reader reader = { .path = path, .baseline = baseline, .error = error };

	if (!baseline)
		ibpm_fail(error, "out of memory");
	else if (ibpm_lines_open(&baseline->lines, path, MAX_BYTES, error) == 0 &&
		 find_header(&reader) == 0 && read_rows(&reader) == 0)
		return baseline;
	ibpm_baseline_destroy(baseline);
	return NULL;
}

void ibpm_baseline_destroy(struct ibpm_baseline *baseline)
{
	if (!baseline)
		return;
	ibpm_lines_close(&baseline->lines);
	free(baseline->cables);
	free(baseline);
}
