"""Snapshots: how they are stored, what a failed run leaves of them, and how probe reads between them."""

import re
import subprocess

import numpy as np
import pytest

from accuracy import PROBLEMS, get_nodes
from conftest import COMMAND, without_sanitizers
from failures import assert_failed, on_1_and_3_ranks, written_files
from files import read_json
from small_problems import DRIFT


def drifted(t, x, y):
    return np.sin(x - t) * np.cos(y + 2 * t)


@pytest.fixture
def probe_at(hamjac, tmp_path):
    """probe_at(result, t) gives the process that probes x = 0.7, y = 1 at the time with that text."""

    def run(result, t, **how):
        (tmp_path / "times.csv").write_text(f"t,x,y\n0,0.7,1\n{t},0.7,1\n")
        return hamjac("probe", result, "times.csv", **how)

    return run


@pytest.mark.parametrize("begin, end, ranks", [(0, 1, 1), (2, 0.5, 4)])
def test_snapshots_hold_the_solution_and_its_outputs(solve, begin, end, ranks):
    solved = solve(DRIFT, "-snapshots", 3, "-set", f"start={begin},end={end}", ranks=ranks)
    arrays, (t, x, y) = solved.arrays, get_nodes(solved, "t", "x", "y")
    np.testing.assert_allclose(arrays["t"], np.linspace(begin, end, 4), rtol=1e-15)
    np.testing.assert_allclose(arrays["S"], drifted(t, x, y), atol=5e-4)
    np.testing.assert_allclose(arrays["mixed"], t * arrays["S"] + x, atol=1e-14)
    np.testing.assert_array_equal(arrays["clock"], t)
    slopes = np.cos(x - t) * np.cos(y + 2 * t) - 3 * np.sin(x - t) * np.sin(y + 2 * t)
    np.testing.assert_allclose(arrays["slopes"][0], slopes[0], atol=1e-7)
    np.testing.assert_allclose(arrays["slopes"], slopes, atol=5e-3)
    assert solved.summary["nodes"] == 41 * 96 and solved.summary["steps"] >= 3
    assert solved.path.with_suffix(".xdmf").read_text().count("<Time ") == 4


def test_start_and_end_are_stored_by_default_and_steps_are_counted(solve):
    solved = solve(DRIFT, "-ts_dt", 1 / 256, "-ts_monitor")
    assert list(solved.arrays["t"]) == [0, 1]
    assert solved.summary["steps"] == len(re.findall(r"^\d+ TS dt", solved.stdout, re.MULTILINE)) - 1 >= 256


@without_sanitizers
def test_memory_grows_with_neither_snapshots_nor_outputs(solve):
    options, field_bytes = ("-points", "1000,1000", "-set", "end=1e-3"), 8e6
    bare = solve(DRIFT.split("outputs:")[0], *options).summary["peak_bytes"]
    assert solve(DRIFT, *options, "-snapshots", 4).summary["peak_bytes"] < bare + 1.5 * field_bytes


@on_1_and_3_ranks
@pytest.mark.parametrize(
    "options, status, phrase", [("-set limit=1.6", 2, "'room' for t = 0.75"), ("-ts_max_steps 12", 3, "-ts_max_steps")]
)
def test_run_that_fails_after_some_snapshots_keeps_the_earlier_result(
    hamjac, solve, tmp_path, options, status, phrase, ranks
):
    earlier = solve(DRIFT).path
    contents, files = earlier.read_bytes(), written_files(tmp_path)
    process = hamjac("solve", "result.yaml", "-json", "result.json", "-snapshots", 4, *options.split(), ranks=ranks)
    assert_failed(process, status, phrase)
    assert earlier.read_bytes() == contents and written_files(tmp_path) == files
    assert read_json(tmp_path / "result.json")["status"] == "failed"


def test_result_beyond_the_limit_on_file_size_fails_before_the_solve(tmp_path, kernel_cache):
    (tmp_path / "drift.yaml").write_text(DRIFT)
    limited = ["sh", "-c", 'ulimit -f 40000 && exec "$@"', "sh", "env", f"HAMJAC_CACHE={kernel_cache}"]
    command = [*limited, COMMAND, "solve", "drift.yaml", "-snapshots", "1000"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert_failed(process, 4, "drift.h5", "too large")
    assert "Solving" not in process.stdout and written_files(tmp_path) == []


def test_stored_times_are_probed_however_few(solve, probe_at):
    result = solve(DRIFT, "-snapshots", 3).path
    for t in "0.3333333333", "0.66666666666666674", "1":
        process = probe_at(result, t)
        assert (process.returncode, process.stderr) == (0, "")
        assert float(process.stdout.splitlines()[2].split(",")[3]) == pytest.approx(drifted(float(t), 0.7, 1), abs=2e-4)


@pytest.mark.parametrize("end, snapshots, ranks", [(1, 1, 3), (-2, 4, 1), (3, 8, 1), (6, 12, 1)])
def test_sparse_snapshots_are_refused_with_a_number_that_does(solve, probe, probe_at, end, snapshots, ranks):
    result = solve(DRIFT, "-set", f"end={end}", "-snapshots", snapshots).path
    process = probe_at(result, 0.41 * end, ranks=ranks)
    assert_failed(process, 2, "times.csv:3:", "between the stored times")
    assert process.stdout == ""

    enough = int(re.search(r"-snapshots (\d+)", process.stderr)[1])
    assert enough < 25 * abs(end)
    t, x, y = np.linspace(0, end, 50), np.full(50, 0.7), np.ones(50)
    table = probe(solve(DRIFT, "-set", f"end={end}", "-snapshots", enough).path, {"t": t, "x": x, "y": y})
    np.testing.assert_allclose(table["S"], drifted(t, x, y), atol=2e-4)
    np.testing.assert_allclose(table["clock"], t, atol=1e-15)


def test_motion_that_returns_to_its_start_is_not_taken_for_rest(solve, probe_at):
    assert_failed(probe_at(solve(DRIFT, "-set", "end=2*pi", "-snapshots", 2).path, 1), 2, "-snapshots")


@on_1_and_3_ranks
def test_partial_result_is_probed_with_a_warning(hamjac, probe_at, tmp_path, ranks):
    process = hamjac("solve", PROBLEMS / "caustic.yaml", "-points", "64,32", "-json", "summary.json", ranks=ranks)
    assert_failed(process, 3, "The result keeps t from 0 to ")
    assert read_json(tmp_path / "summary.json")["status"] == "caustic"
    process = probe_at("caustic.h5", 0, ranks=ranks)
    assert process.returncode == 0 and len(process.stdout.splitlines()) == 3
    [warning] = process.stderr.splitlines()
    assert "partial" in warning and "t from 0 to " in warning
