# SPDX-License-Identifier: BSD-2-Clause
"""The requests that the control socket answers in version 1 of its protocol."""
from control import exchange

# The socket cannot list its commands. In this order, each of them succeeds.
REQUESTS = ("status", "sweep", "reload", "alerts", "mute 60 n01", "mutes", "unmute n01",
            "mark start job n01", "mark stop job", "mark report job", "mark list",
            "mark delete job", "db qmap dump", "pause", "resume")
_ACCEPTED = b"ok 1\n1" b"ok "  # the version that was agreed on, and the start of the reply


def names(manager):
    for request in REQUESTS:
        words = request.replace(" ", "\t")
        if exchange(manager, f"ibpm 1 1\n{words}\n".encode()).startswith(_ACCEPTED):
            yield f"control {request}"
