"""Settings shared by the unit tests, the docstring examples and the notebook runs."""

import os

import pytest

# A progress bar prints timings, which no stored output could match.
os.environ["IRTLIB_PROGRESS"] = "0"


@pytest.fixture(autouse=True)
def _examples_write_to_an_empty_folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
