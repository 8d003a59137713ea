"""What the tests of refusals and failures share."""

import pytest

on_1_and_3_ranks = pytest.mark.parametrize("ranks", [1, 3])


def assert_failed(process, status, *phrases):
    assert process.returncode == status, process.stdout + process.stderr
    assert len(process.stderr.splitlines()) == 1, process.stderr
    for phrase in phrases:
        assert phrase in process.stderr


def written_files(folder):
    return sorted(path.name for path in folder.iterdir() if path.suffix != ".yaml")
