# SPDX-License-Identifier: BSD-2-Clause
"""A pytest plugin that gives Python's sqlite3 module the library that $IBPM_SQLITE names."""
import ctypes
import importlib
import os
import sys

# The loader takes a library that it has already, in place of the system's.
ctypes.CDLL(os.environ["IBPM_SQLITE"])
# The module refers to functions of later versions, which no test calls.
flags = sys.getdlopenflags()
sys.setdlopenflags(os.RTLD_LAZY)
importlib.import_module("sqlite3")
sys.setdlopenflags(flags)
