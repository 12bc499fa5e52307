/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <zlib.h>

#include "families.h"
#include "health.h"
#include "incidents.h"
#include "page.h"

#define PIECE_SIZE (64 << 10)
#define ROW_RESERVE (8 << 10) /* exceeds what an incident writes, or a port for one family */
#define GZIP_WINDOW (16 + MAX_WBITS)
#define GZIP_MEMORY_LEVEL 8

struct page {
	struct view view;
	struct rows rows;
	struct families families;
	uint32_t incident; /* the next to write; they come before the families */
	size_t family;
	uint32_t row;
	bool has_samples; /* the current family has had a sample */

	bool gzip;
	bool gzip_ended;
	z_stream stream;

	struct text piece;
	size_t taken; /* bytes of the piece that have been read */
	char bytes[PIECE_SIZE];
};

static bool is_written(const struct page *page)
{
	return page->family == page->families.count;
}

static bool has_room(const struct page *page)
{
	return page->piece.length < PIECE_SIZE - ROW_RESERVE;
}

/* A family without samples gets no header either. */
static void write_row(struct page *page, const struct family *family, const struct row *row)
{
	struct text *piece = &page->piece;
	size_t before = piece->length, after_header;

	if (!page->has_samples)
		ibpm_put_header(piece, family->name, family->metric_type, family->help);
	after_header = piece->length;
	family->write(piece, family, page->view.snapshot, row);
	if (piece->length > after_header)
		page->has_samples = true;
	else
		piece->length = before;
}

static void write_next_piece(struct page *page)
{
	struct ibpm_incident incident;

	page->piece.length = page->taken = 0;
	for (;
	     has_room(page) && ibpm_incident_read(page->view.incidents, page->incident, &incident);
	     page->incident++)
		ibpm_put_incident(&page->piece, &incident);
	while (!is_written(page) && has_room(page)) {
		const struct family *family = &page->families.all[page->family];

		if (page->row < page->rows.count) {
			const struct row *row = &page->rows.all[page->row++];

			if (!family->node_type || family->node_type == row->type)
				write_row(page, family, row);
		} else {
			page->family++;
			page->row = 0;
			page->has_samples = false;
		}
	}
}

static void write_first_piece(struct page *page)
{
	page->piece = (struct text){ .bytes = page->bytes, .size = sizeof(page->bytes) };
	page->taken = page->family = page->incident = 0;
	ibpm_put_health(&page->piece, &page->view);
	if (page->view.incidents)
		ibpm_put_incident_counts(&page->piece, page->view.incidents);
}

struct page *ibpm_page_create(struct latest *latest, const struct selection *selection, bool gzip)
{
	struct page *page = calloc(1, sizeof(*page));

	if (!page)
		return NULL;
	page->view = ibpm_view_take(latest);
	write_first_piece(page);
	if (page->view.fresh)
		ibpm_families_list(&page->families, selection);
	if (page->families.count &&
	    ibpm_rows_list(&page->rows, page->view.snapshot, page->view.diagnostics, selection) < 0)
		goto fail;
	if (gzip && deflateInit2(&page->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW,
				 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		goto fail;
	page->gzip = gzip;
	return page;
fail:
	ibpm_page_destroy(page);
	return NULL;
}

void ibpm_page_destroy(struct page *page)
{
	if (!page)
		return;
	if (page->gzip)
		deflateEnd(&page->stream);
	ibpm_rows_release(&page->rows);
	ibpm_view_release(&page->view);
	free(page);
}

const struct copy *ibpm_page_sweep(const struct page *page)
{
	return page->view.copy;
}

ssize_t ibpm_page_measure(struct page *page)
{
	size_t size = 0;

	for (; page->piece.length; write_next_piece(page))
		size += page->piece.length;
	if (page->piece.overflowed)
		return -1;
	write_first_piece(page);
	return (ssize_t)size;
}

/* Writes the next piece if this one is used up. Returns its unread bytes; 0 at the page's end. */
static size_t refill(struct page *page)
{
	if (page->taken == page->piece.length)
		write_next_piece(page);
	return page->piece.length - page->taken;
}

static ssize_t read_plain(struct page *page, char *to, size_t size)
{
	size_t waiting = refill(page);
	size_t length = waiting < size ? waiting : size;

	memcpy(to, page->bytes + page->taken, length);
	page->taken += length;
	return (ssize_t)length;
}

static ssize_t read_gzip(struct page *page, char *to, size_t size)
{
	z_stream *stream = &page->stream;

	stream->next_out = (Bytef *)to;
	stream->avail_out = (uInt)size;
	while (stream->avail_out && !page->gzip_ended) {
		size_t waiting = refill(page);
		int result;

		stream->next_in = (Bytef *)page->bytes + page->taken;
		stream->avail_in = (uInt)waiting;
		result = deflate(stream, waiting ? Z_NO_FLUSH : Z_FINISH);
		if (result != Z_OK && result != Z_STREAM_END)
			return -1;
		page->taken += waiting - stream->avail_in;
		page->gzip_ended = result == Z_STREAM_END;
	}
	return (ssize_t)(size - stream->avail_out);
}

ssize_t ibpm_page_read(struct page *page, char *to, size_t size)
{
	ssize_t length = page->gzip ? read_gzip(page, to, size) : read_plain(page, to, size);

	return page->piece.overflowed ? -1 : length;
}
