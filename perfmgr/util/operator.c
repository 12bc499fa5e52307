/* SPDX-License-Identifier: BSD-2-Clause */
#include <pwd.h>
#include <stdio.h>

#include "common/util/text.h"
#include "common/util/units.h"
#include "perfmgr/util/operator.h"

/* Only local users get their names: a directory server could keep this thread waiting. */
static void say_user(struct ibpm_event *event, uid_t uid)
{
	FILE *users = fopen("/etc/passwd", "re");
	struct passwd user = { 0 }, *found = NULL;
	char strings[1024];

	while (users && fgetpwent_r(users, &user, strings, sizeof(strings), &found) == 0 &&
	       user.pw_uid != uid)
		continue;
	if (found)
		ibpm_event_say(event, "%.32s", user.pw_name);
	else
		ibpm_event_say(event, "user %u", (unsigned)uid);
	if (users)
		fclose(users);
}

/* The user who logged in, whatever su and sudo did since. -1 if there is none. */
static int64_t login_uid(pid_t pid)
{
	char path[64], text[16] = "";
	FILE *file;
	int64_t uid;

	snprintf(path, sizeof(path), "/proc/%d/loginuid", (int)pid);
	file = fopen(path, "re");
	if (!file)
		return -1;
	uid = fgets(text, sizeof(text), file) ? ibpm_parse_count(ibpm_text_trim(text)) : -1;
	fclose(file);
	return uid < UINT32_MAX ? uid : -1;
}

struct ibpm_event ibpm_operator_event(struct ibpm_operator who)
{
	struct ibpm_event event = ibpm_event_make(IBPM_EVENT_OPERATOR, IBPM_INFO);
	int64_t login = login_uid(who.pid);

	event.value = who.uid;
	say_user(&event, who.uid);
	if (login >= 0 && login != who.uid) {
		ibpm_event_say(&event, " (logged in as ");
		say_user(&event, (uid_t)login);
		ibpm_event_say(&event, ")");
	}
	ibpm_event_say(&event, " ");
	return event;
}
