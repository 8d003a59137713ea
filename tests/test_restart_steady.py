"""Steady and space-time solves, stopped and resumed: the result is that of the unbroken run."""

import numpy as np
import pytest

from accuracy import REFERENCE
from checkpointing import OUTPUTS, STOPPED
from files import read_arrays, read_json

# Each with the number of Newton iterations between stops. These fall on every level and in every kind of solve.
CASES = {
    "smooth": ("cylinder.yaml", ["-points", "33,32"], 3),
    "kinks": ("threebody_scalar.yaml", ["-points", 33], 11),
    "spacetime": ("ball_paper_ramp.yaml", ["-spacetime", "-points", 17, "-time_points", 17], 7),
    "own tolerance": ("cylinder.yaml", ["-points", "17,16", "-snes_rtol", 1e-9], 5),
}


@pytest.fixture
def in_legs(hamjac, tmp_path):
    """Stop after every `leg` Newton iterations and resume, on each number of ranks in turn."""

    def run(problem, options, leg, ranks=(1,)):
        command = "solve", problem, "-checkpoint", "saved", *options
        for stops in range(100):
            process = hamjac(*command, *OUTPUTS, "-max_steps", leg, ranks=ranks[stops % len(ranks)])
            if process.returncode != STOPPED:
                break
            command = "resume", "saved"
        assert process.returncode == 0, process.stdout + process.stderr
        assert stops >= len(ranks)
        return read_arrays(tmp_path / "resumed.h5"), read_json(tmp_path / "resumed.json")

    return run


@pytest.mark.parametrize("name, options, leg", CASES.values(), ids=CASES)
def test_resumed_solve_is_the_unbroken_one_bit_for_bit(solve, in_legs, name, options, leg):
    whole = solve(REFERENCE / name, *options)
    arrays, summary = in_legs(REFERENCE / name, options, leg)
    for key, values in whole.arrays.items():
        assert np.array_equal(arrays[key], values), key
    for key in "nonlinear_iterations", "linear_iterations", "error_estimate":
        assert summary.get(key) == whole.summary.get(key), key


def test_checkpoints_on_the_way_change_nothing(solve):
    name, options, _ = CASES["kinks"]
    whole = solve(REFERENCE / name, *options)
    saving = solve(REFERENCE / name, *options, "-checkpoint", "saved", "-checkpoint_steps", 2, name="saving")
    assert np.array_equal(saving.arrays["S"], whole.arrays["S"])


@pytest.mark.parametrize("case, leg, ranks", [("smooth", 9, (1, 3)), ("kinks", 20, (4, 2))])
def test_other_rank_counts_agree_to_the_tolerance(solve, in_legs, case, leg, ranks):
    name, options, _ = CASES[case]
    whole = solve(REFERENCE / name, *options)
    arrays, _ = in_legs(REFERENCE / name, options, leg, ranks)
    for key, values in whole.arrays.items():
        assert np.abs(arrays[key] - values).max() < 1e-5, key  # The grids' own errors are above 1e-4.


@pytest.mark.parametrize("name, points", [("cylinder.yaml", "129,128"), ("threebody_section.yaml", "25,385")])
def test_krylov_iterations_hardly_grow_up_to_sixteen_ranks(solve, name, points):
    alone, shared = (solve(REFERENCE / name, "-points", points, ranks=ranks).summary for ranks in (1, 16))
    assert shared["linear_iterations"] <= 2 * alone["linear_iterations"]
