# SPDX-License-Identifier: BSD-2-Clause
"""A manager's control socket, byte by byte."""
import socket

from sim.process import PATIENCE


def connect(manager):
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(PATIENCE)
    client.connect(str(manager.run_dir / "control"))
    return client


def exchange(manager, request):
    with connect(manager) as client, client.makefile("rb") as replies:
        client.sendall(request)
        return replies.read()
