"""A fixture for the tests that build Go code in the sandbox."""

import os
import subprocess

import pytest


@pytest.fixture(scope="session")
def warm_go(_isolated):
    """Lends goalint Go's usual build cache, since compiling the standard library afresh takes a minute."""
    usual = subprocess.run(["go", "env", "GOCACHE"], capture_output=True, text=True, check=True).stdout.strip()
    for folder in (usual, os.environ["GOALINT_CACHE_DIR"]):
        os.makedirs(folder, exist_ok=True)
    own = os.path.join(os.environ["GOALINT_CACHE_DIR"], "go-build")
    if not os.path.exists(own):
        os.symlink(usual, own)
