"""What the tests of checkpoints share: one problem, its directory `saves`, and its result `drift.h5`."""

import time

import numpy as np
import pytest

from files import read_arrays
from small_problems import DRIFT

SOLVE = ["solve", "drift.yaml", "-checkpoint", "saves"]
OUTPUTS = "-o", "resumed.h5", "-json", "resumed.json"
STOPPED = 75


@pytest.fixture(autouse=True)
def drift_file(tmp_path):
    (tmp_path / "drift.yaml").write_text(DRIFT)


def list_checkpoints(folder):
    return sorted((folder / "saves").glob("hamjac-checkpoint-*.bin"))


def get_newest_number(folder):
    return max((int(path.stem.split("-")[-1]) for path in list_checkpoints(folder)), default=0)


def read_files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def wait_until(condition, process):
    deadline = time.monotonic() + 60
    while not condition() and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.0005)


def assert_ended(process, status):
    assert (process.returncode, process.stderr) == (status, ""), process.stdout


def assert_same_result(path, unbroken, tolerance=0):
    arrays = read_arrays(path)
    assert arrays.keys() == unbroken.arrays.keys()
    for name, values in arrays.items():
        np.testing.assert_allclose(values, unbroken.arrays[name], rtol=0, atol=tolerance, err_msg=name)
