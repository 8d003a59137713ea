"""Files that an earlier version wrote, and that every later one must open."""

import shutil

import numpy as np
import pytest

from checkpointing import assert_ended
from conftest import ROOT
from files import read_arrays
from small_problems import stream_momentum

FORMAT_1 = ROOT / "tests" / "fixtures" / "format-1"


def resume(hamjac, folder, name):
    shutil.copytree(FORMAT_1 / name, folder / name)
    process = hamjac("resume", name, "-o", "result.h5")
    assert_ended(process, 0)
    assert "Continuing from" in process.stdout
    return read_arrays(folder / "result.h5")


@pytest.mark.parametrize("name, num_times", [("explicit", 5), ("implicit", 5), ("spacetime", 33), ("finished", 2)])
def test_checkpoint_with_time(hamjac, tmp_path, name, num_times):
    arrays = resume(hamjac, tmp_path, name)
    times = np.linspace(0, -0.5, num_times)[:, None]
    np.testing.assert_allclose(arrays["p_x"], -arrays["x"] / (1 - times), rtol=0, atol=1e-3)


def test_steady_checkpoint(hamjac, tmp_path):
    arrays = resume(hamjac, tmp_path, "steady")
    np.testing.assert_allclose(arrays["p_x"], stream_momentum(arrays["x"][:, None], arrays["y"]), rtol=0, atol=1e-5)


def test_result(probe):
    x, y = np.array([0.1, 0.77]), np.array([5.0, 1.3])
    values = probe(FORMAT_1 / "result.h5", {"x": x, "y": y})
    np.testing.assert_allclose(values["p_x"], stream_momentum(x, y), rtol=0, atol=1e-5)
    np.testing.assert_allclose(values["work"], x * stream_momentum(x, y) / 3, rtol=0, atol=1e-5)
