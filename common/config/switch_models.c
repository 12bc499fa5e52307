/* SPDX-License-Identifier: BSD-2-Clause */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/config/switch_models.h"
#include "common/util/lines.h"
#include "common/util/units.h"

/* Each switch is compared with each line, in the subnet manager. */
#define MAX_MODELS 256
#define MAX_FILE_SIZE (1 << 20)
#define NVIDIA 0x2c9
#define QUANTUM 0xd2f0
#define QUANTUM_2 0xd2f2

struct model {
	struct ibpm_switch_kind kind;
	uint8_t panel;
	const char *pattern; /* for its name; NULL for any */
};

struct ibpm_switch_models {
	struct ibpm_lines lines; /* has the patterns */
	struct model items[MAX_MODELS];
	size_t count;
};

/* The last port of each leads to its aggregation node. */
static const struct model built_in[] = {
	/* A director has the same chips as a QM8700, behind panels of another kind. */
	{ { NVIDIA, QUANTUM, 41 }, 0, "*CS85[0-9]0*" },
	{ { NVIDIA, QUANTUM, 81 }, 0, "*CS85[0-9]0*" },
	{ { NVIDIA, QUANTUM, 41 }, IBPM_PANEL(IBPM_CAGE_OF_ONE, 1), NULL },
	{ { NVIDIA, QUANTUM, 81 }, IBPM_PANEL(IBPM_CAGE_OF_TWO, 1), NULL },
	{ { NVIDIA, QUANTUM_2, 65 }, IBPM_PANEL(IBPM_CAGE_OF_TWO, 1), NULL },
	{ { NVIDIA, QUANTUM_2, 129 }, IBPM_PANEL(IBPM_CAGE_OF_FOUR, 1), NULL },
};

static const char *next_word(char **rest)
{
	const char *word;

	*rest += strspn(*rest, " \t");
	word = *rest;
	*rest += strcspn(word, " \t#");
	if (**rest == '#')
		**rest = '\0';
	else if (**rest)
		*(*rest)++ = '\0';
	return word;
}

/* In hex, as ibnetdiscover's vendid and devid. 0 if it is not one. */
static unsigned long parse_id(const char *text, unsigned long most)
{
	char *end;
	unsigned long id = strtoul(text, &end, 16);

	return !*end && id <= most ? id : 0;
}

static const char *parse_panel(const char *text, struct model *model)
{
	static const char *const endings[] = {
		[IBPM_CAGE_OF_ONE] = "", [IBPM_CAGE_OF_TWO] = "x2", [IBPM_CAGE_OF_FOUR] = "x2x2"
	};
	char *ending;
	unsigned long cages = strtoul(text, &ending, 10), ports = model->kind.last_port;

	if (strcasecmp(text, "none") == 0)
		return NULL;
	for (unsigned cage = IBPM_CAGE_OF_ONE; cages && cage < IBPM_COUNT(endings); cage++) {
		if (strcasecmp(ending, endings[cage]) != 0)
			continue;
		if (cages > ports >> (cage - 1))
			return "the cages have more ports than the switch";
		ports -= cages << (cage - 1);
		model->panel = IBPM_PANEL(cage, ports);
		return ports > IBPM_MAX_INNER_PORTS ? "over 63 ports have no cage" : NULL;
	}
	return "CAGES must be like 40, 32x2 or 32x2x2, or none";
}

/* Returns what is wrong with it, or NULL. */
static const char *parse_line(char *line, struct model *model)
{
	const char *fault;
	int64_t ports;

	model->kind.vendor_id = (uint32_t)parse_id(next_word(&line), 0xffffff);
	model->kind.device_id = (uint16_t)parse_id(next_word(&line), UINT16_MAX);
	if (!model->kind.vendor_id || !model->kind.device_id)
		return "expected VENDOR DEVICE PORTS CAGES [NAME], such as 0x2c9 0xd2f2 65 32x2";
	ports = ibpm_parse_count(next_word(&line));
	if (ports < 1 || ports > 254)
		return "PORTS must be a number from 1 to 254";
	model->kind.last_port = (uint8_t)ports;
	fault = parse_panel(next_word(&line), model);
	model->pattern = ibpm_lines_value(line);
	if (!model->pattern)
		return "the quotes around NAME are not closed, or text follows them";
	if (!*model->pattern)
		model->pattern = NULL;
	return fault;
}

static int read_models(struct ibpm_switch_models *models, const char *path,
		       struct ibpm_error *error)
{
	char *line;

	while ((line = ibpm_lines_next(&models->lines))) {
		const char *fault = models->count < MAX_MODELS
					    ? parse_line(line, &models->items[models->count++])
					    : "a file may have up to 256 models";

		if (fault)
			return ibpm_fail(error, "%s:%u: %s", path, models->lines.number, fault);
	}
	return 0;
}

struct ibpm_switch_models *ibpm_switch_models_read(const char *path, struct ibpm_error *error)
{
	struct ibpm_switch_models *models = calloc(1, sizeof(*models));

	ibpm_fail(error, "out of memory for %s", path);
	if (models && ibpm_lines_open(&models->lines, path, MAX_FILE_SIZE, error) == 0 &&
	    read_models(models, path, error) == 0)
		return models;
	ibpm_switch_models_destroy(models);
	return NULL;
}

void ibpm_switch_models_destroy(struct ibpm_switch_models *models)
{
	if (models)
		ibpm_lines_close(&models->lines);
	free(models);
}

static bool has_name(const struct model *model, const char *name)
{
	return !model->pattern || (name && fnmatch(model->pattern, name, FNM_CASEFOLD) == 0);
}

uint8_t ibpm_find_panel(const struct ibpm_switch_models *site, struct ibpm_switch_kind kind,
			const char *description, const char *mapped_name)
{
	size_t own = site ? site->count : 0;

	for (size_t i = 0; i < own + IBPM_COUNT(built_in); i++) {
		const struct model *model = i < own ? &site->items[i] : &built_in[i - own];

		if (model->kind.vendor_id == kind.vendor_id &&
		    model->kind.device_id == kind.device_id &&
		    model->kind.last_port == kind.last_port &&
		    (has_name(model, description) || has_name(model, mapped_name)))
			return model->panel;
	}
	return 0;
}

/* Each part after the cage halves it. A leading 1 counts for nothing, so the next may be a cage. */
unsigned ibpm_parse_label(const char *text)
{
	bool may_have_prefix = strncmp(text, "1/", 2) == 0;
	unsigned long before = 0;

	for (unsigned parts = 1; *text >= '1' && *text <= '9' && parts <= 4; parts++) {
		char *end;
		unsigned long part = strtoul(text, &end, 10);
		bool is_cage = parts == 1 || (parts == 2 && may_have_prefix && *end);

		if (part > (is_cage ? UINT8_MAX : 2))
			break;
		before = 2 * before + part - 1;
		if (*end != '/')
			return !*end && parts > 1 && before < UINT8_MAX ? (unsigned)before + 1 : 0;
		text = end + 1;
	}
	return 0;
}

unsigned ibpm_find_label(const struct ibpm_node *node, const char *text)
{
	unsigned number = ibpm_parse_label(text);
	struct ibpm_label label = ibpm_port_label(node, number);

	return strcmp(text, label.text) == 0 ||
			       (strchr(label.text, '/') && strncmp(text, "1/", 2) == 0 &&
				strcmp(text + 2, label.text) == 0)
		       ? number
		       : 0;
}
