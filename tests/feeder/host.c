/* SPDX-License-Identifier: BSD-2-Clause */
/* Loads one plugin and calls it. */
#include "host.h"

#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

static const struct ibpm_plugin *plugin;
static char *const *option_list;
static struct ibpm_snapshot *held;
static void *context;
static bool is_open;

static const char *option(const struct ibpm_host *self, const char *key)
{
	size_t length = strlen(key);

	(void)self;
	for (char *const *word = option_list; *word; word++)
		if (strncmp(*word, key, length) == 0 && (*word)[length] == '=')
			return *word + length + 1;
	return NULL;
}

static void print_log(const struct ibpm_host *self, enum ibpm_severity severity, const char *text)
{
	(void)self;
	printf("log %s %s\n", ibpm_severity_name(severity), text);
}

static int print_post(const struct ibpm_host *self, const struct ibpm_event *event)
{
	(void)self;
	printf("post %s %s\n", ibpm_event_type_name(event->type), event->message);
	return 0;
}

static void print_fault(const struct ibpm_host *self, const char *text)
{
	(void)self;
	printf("fault %s\n", text ? text : "");
}

static void print_detail(const struct ibpm_host *self, const char *text)
{
	(void)self;
	printf("detail %s\n", text ? text : "");
}

static const struct ibpm_host host = {
	.size = sizeof(struct ibpm_host),
	.version = IBPM_PLUGIN_VERSION,
	.option = option,
	.log = print_log,
	.post = print_post,
	.set_fault = print_fault,
	.set_detail = print_detail,
};

void host_load(const char *module, char *const *options)
{
	void *library = dlopen(module, RTLD_NOW);

	plugin = library ? dlsym(library, "ibpm_plugin") : NULL;
	if (!plugin)
		errx(1, "%s", dlerror());
	option_list = options;
}

void host_open(void)
{
	host_close();
	is_open = !plugin->open || plugin->open(&host, &context) == 0;
	if (is_open && plugin->start && plugin->start(context) < 0)
		host_close();
}

void host_snapshot(struct ibpm_snapshot *snapshot)
{
	if (is_open && plugin->snapshot && (plugin->events & IBPM_BIT(IBPM_EVENT_SWEEP)))
		plugin->snapshot(context, snapshot);
	free(held);
	held = snapshot;
}

void host_event(const struct ibpm_event *event)
{
	if (is_open && plugin->event && (plugin->events & IBPM_BIT(event->type)))
		plugin->event(context, event);
}

void host_table(const struct ibpm_state_table *table)
{
	if (is_open && plugin->size > offsetof(struct ibpm_plugin, table) && plugin->table)
		plugin->table(context, table);
}

void host_flush(void)
{
	if (is_open && plugin->flush)
		plugin->flush(context);
}

void host_close(void)
{
	if (is_open && plugin->close)
		plugin->close(context);
	is_open = false;
	free(held);
	held = NULL;
}
