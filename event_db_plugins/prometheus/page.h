/* SPDX-License-Identifier: BSD-2-Clause */
/* The response to one scrape. It is generated as it is read, since it can exceed 100 MB. */
#ifndef IBPM_PROMETHEUS_PAGE_H
#define IBPM_PROMETHEUS_PAGE_H

#include <sys/types.h>

#include "latest.h"
#include "selection.h"

struct page *ibpm_page_create(struct latest *latest, const struct selection *selection, bool gzip);
void ibpm_page_destroy(struct page *page);

/* The copy of a sweep that the page keeps in memory, or NULL. */
const struct copy *ibpm_page_sweep(const struct page *page);
/* Returns its size without gzip, or -1. Call it before reading; it takes as long as that. */
ssize_t ibpm_page_measure(struct page *page);

/* Returns the number of bytes read, 0 at the end, or -1 on failure. */
ssize_t ibpm_page_read(struct page *page, char *to, size_t size);

#endif
