import pytest


@pytest.fixture(autouse=True)
def _in_empty_folder(in_empty_folder):
    """Each test here writes its files in a folder of its own."""
