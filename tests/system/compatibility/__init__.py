# SPDX-License-Identifier: BSD-2-Clause
"""Tests of the promises in docs/compatibility.md.

This is a package so that its conftest.py does not take the module name of the one above it.
"""
