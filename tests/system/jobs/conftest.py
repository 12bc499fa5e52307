# SPDX-License-Identifier: BSD-2-Clause
import pytest

from sim import fat_tree


@pytest.fixture
def topology():
    """At the speed that ibsim's ports support."""
    return fat_tree(leaves=3, speed="HDR")
