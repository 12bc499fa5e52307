# SPDX-License-Identifier: BSD-2-Clause
"""A test that uses these fixtures runs once for each release."""
import pytest

from sim import Installation
from sim.installation import SOURCE


@pytest.fixture(scope="session", params=sorted(SOURCE.glob("tests/fixtures/release-*")),
                ids=lambda path: path.name)
def release_files(request):
    """The folder of what the release wrote."""
    return request.param


@pytest.fixture(scope="session")
def release(release_files):
    """Its programs. `installation` has the current ones."""
    return Installation.of_release(release_files.name.removeprefix("release-"))
