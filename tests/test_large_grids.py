"""Steady grids large enough for patches, short Krylov bases and few Newton iterations."""

import json

import numpy as np

from checkpointing import OUTPUTS, STOPPED
from conftest import read_arrays

# W has oblique kinks where u or v is an odd multiple of pi. The paths run into them from both sides.
RIDGES = """
definitions:
  u: x + y + 0.3
  v: x - y + 0.1
  W: -abs(cos(u/2)) - abs(cos(v/2))
coordinates:
  x: {range: [0, 2*pi], points: 318, periodic: true}
  y: {range: [0, 2*pi], points: 331, periodic: true}
system:
  hamiltonian: (p_x^2 + p_y^2)/2 - (sin(u/2)^2 + sin(v/2)^2)/4 + 2*(S - W)
equation: scalar
"""


def assert_ridges(arrays):
    x, y = np.meshgrid(arrays["x"], arrays["y"], indexing="ij")
    heights = np.abs(np.cos((x + y + 0.3) / 2)), np.abs(np.cos((x - y + 0.1) / 2))
    error = np.abs(arrays["S"] + sum(heights))
    assert error.max() < 2 * np.pi / 318 / 4
    assert error[np.minimum(*heights) > 0.3].max() < 1e-9


def test_patches_keep_the_full_order_between_kinks_on_any_ranks(solve):
    alone, shared = (solve(RIDGES, ranks=ranks) for ranks in (1, 4))
    for solved in alone, shared:
        assert "on patches" in solved.stdout
        assert_ridges(solved.arrays)
    assert np.abs(alone.arrays["S"] - shared.arrays["S"]).max() < 1e-7


def test_solve_with_patches_resumes_bit_for_bit(solve, hamjac, tmp_path):
    whole = solve(RIDGES)
    (tmp_path / "ridges.yaml").write_text(RIDGES)
    command = "solve", "ridges.yaml", "-checkpoint", "saved", "-max_steps", 100
    stops = 0
    while (process := hamjac(*command, *OUTPUTS)).returncode == STOPPED:
        command = "resume", "saved", "-max_steps", 2
        stops += 1
    assert process.returncode == 0 and stops > 3, process.stderr
    assert np.array_equal(read_arrays(tmp_path / "resumed.h5")["S"], whole.arrays["S"])
    summary = json.loads((tmp_path / "resumed.json").read_text())
    assert summary["linear_iterations"] == whole.summary["linear_iterations"]


def test_linear_section_rises_far_above_its_mean_where_the_flow_rests(solve):
    problem = """
coordinates: {x: {range: [-1, 1]}, y: {range: [-1, 1]}}
system:
  frame: {a: {}}
  drift: {x: -y*(1 - x^2), y: x*(1 - y^2)}
  hamiltonian: p_a^2/2
  forces: {a: x*y + x - p_a/20}
equation: section
"""
    solved = solve(problem, "-points", 320)
    corners = solved.arrays["p_a"][:: 320 - 1, :: 320 - 1]
    assert np.abs(corners - [[0, -40], [0, 40]]).max() < 1e-4  # There the force vanishes.
