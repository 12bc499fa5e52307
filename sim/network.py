# SPDX-License-Identifier: BSD-2-Clause
"""Network namespaces, for programs that must listen on a fixed port. They need root.

Each block moves the calling thread, and so the programs that it starts meanwhile. ibsim's sockets
belong to a network too, so a simulator and its clients must start in the same one.
"""
import ctypes
import fcntl
import os
import socket
import struct
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from .process import HarnessError

_CLONE_NEWNET = 0x40000000
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1
_libc = ctypes.CDLL(None, use_errno=True)


@contextmanager
def private_network() -> Iterator[None]:
    """A new one, which has only loopback."""
    with _returning():
        _check(_libc.unshare(_CLONE_NEWNET))
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        yield


@contextmanager
def network_of(pid: int) -> Iterator[None]:
    with _returning(), Path(f"/proc/{pid}/ns/net").open() as other:
        _check(_libc.setns(other.fileno(), _CLONE_NEWNET))
        yield


@contextmanager
def _returning() -> Iterator[None]:
    with Path("/proc/thread-self/ns/net").open() as own:
        try:
            yield
        finally:
            _check(_libc.setns(own.fileno(), _CLONE_NEWNET))


def _check(result: int) -> None:
    if result != 0:
        raise HarnessError(f"cannot change the network: {os.strerror(ctypes.get_errno())}")
