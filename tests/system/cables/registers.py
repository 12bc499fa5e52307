# SPDX-License-Identifier: BSD-2-Clause
"""Scripts the devices behind interpose/registers.c. A reply is found only by the exact request."""
import struct

from sim.process import read_text

GENERAL_INFO, ACCESS_REGISTER = 0x17, 0x51
PMLP, PPCNT, PLIB, PDDR = 0x5002, 0x5008, 0x500a, 0x5031
BUSY, NO_CLASS, NO_REGISTER, BAD_PARAMETER = 0x01, 0x04, 0x14, 0x1c
OPTICAL, ACTIVE, COPPER, UNPLUGGED = 0x20, 0x10, 0x30, 0x40


def page(fields):
    """Takes bytes by their offset."""
    data = bytearray(212)
    for offset, value in fields.items():
        data[offset:offset + len(value)] = value
    return bytes(data)


def words(*values):
    return b"".join(struct.pack(">h" if value < 0 else ">H", value) for value in values)


def module(serial="SN1", kind=COPPER, form=8, length=0x41, technology=0x0a, more=None):
    return page({0: bytes([technology]), 4: bytes([kind, length, form]),
                 20: b"NVIDIA".ljust(16), 36: b"MCP4Y10-N001".ljust(16), 52: b"\0\0A3",
                 60: serial.encode("latin-1").ljust(16), **(more or {})})


def optics(serial, rx, tx, limits, more=None):
    """`limits` are RX high and low, and TX high and low."""
    return module(serial, OPTICAL, technology=0, more={
        76: words(45 * 256), 80: words(*rx), 96: words(*tx), 112: words(*[4000] * len(rx)),
        128: words(80 * 256), 136: words(*limits), 158: b"\x1f", **(more or {})})


def phy(ms, bits, raw=(), effective=0, symbol=0):
    no_errors = b"\xff\x0f"  # 15E-255
    return page({0: struct.pack(">QQQ", ms, bits, symbol), 32: struct.pack(f">{len(raw)}Q", *raw),
                 98: no_errors, 102: no_errors, 124: struct.pack(">Q", effective)})


def drop(reason, peer_reason=0, blame=0):
    return page({3: bytes([0x20 | blame]), 7: bytes([reason]), 11: bytes([peer_reason])})


class Registers:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def asked(self):
        """Each request, with its LID."""
        return [(int(line.split()[0]), bytes.fromhex(line.split()[1]))
                for line in read_text(self.folder / "asked").split("\n")[:-1]]

    def _write(self, name, register, status=0, length=256):
        mad = bytes(4) + struct.pack(">H", status) + bytes(30) + register.ljust(220, b"\0")
        (self.folder / "new").write_bytes(mad[:length])
        (self.folder / "new").replace(self.folder / name)

    def answer(self, lid, register, head, reply, **how):
        self._write(f"{lid}-{ACCESS_REGISTER:x}-{register:x}-{head.hex()}", reply, **how)

    def add_node(self, lid, otherwise=BAD_PARAMETER, abilities=b"\x00\x10\x00\x00", **how):
        self._write(f"{lid}-{GENERAL_INFO:x}-0-{'0' * 16}", bytes(160 - 36) + abilities, **how)
        self._write(f"{lid}-other", b"", status=otherwise)

    def map_port(self, lid, local, number):
        head = bytes([0, local]) + bytes(6)
        self.answer(lid, PLIB, head, bytes([0, local]) + words(number))

    def set_lanes(self, lid, local, tx, rx=None):
        lanes = b"".join(bytes([(rx or [15] * 8)[at], lane, 0, 0]) for at, lane in enumerate(tx))
        self.answer(lid, PMLP, bytes([0, local]) + bytes(6),
                    bytes([0x80 if rx else 0, local, 0, len(tx)]) + lanes)

    def set_module(self, lid, port, microwatts, dbm=None, by_number=False, **how):
        """With one page, the firmware ignores the wish for microwatts."""
        for units, data in ((0x20, microwatts), (0, dbm or microwatts)):
            head = bytes([0, port, 0x40 * by_number, 0, units, 0, 0, 3])
            self.answer(lid, PDDR, head, head + data, **how)

    def set_phy(self, lid, port, data, by_number=False, **how):
        head = bytes([0, port, 0x40 * by_number, 0x16, 0, 0, 0, 0])
        self.answer(lid, PPCNT, head, head + data, **how)

    def set_drop(self, lid, port, data, by_number=False, **how):
        head = bytes([0, port, 0x40 * by_number, 0, 0, 0, 0, 6])
        self.answer(lid, PDDR, head, head + data, **how)

    def attach(self, manager, library):
        manager.preloads.append(library)
        manager.environment["REGISTERS"] = str(self.folder)
