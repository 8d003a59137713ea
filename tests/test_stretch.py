"""Stretched axes keep the order of every solver, and results hold their true nodes."""

import numpy as np
import pytest

from accuracy import REFERENCE, assert_order, assert_table
from checkpointing import assert_ended, assert_same_result
from files import read_arrays
from stretches import GENTLE, box, stream, wave

FINE_STEPS = ["-ts_type", "rk", "-ts_rk_type", "5dp"]
CHEBYSHEV = "(1 - cos(pi*s))/2"  # Its slope vanishes at both faces.


def refine(solve, problem, *options, grids=("17,32", "33,64"), **how):
    return [solve(problem, "-points", points, *options, **how) for points in grids]


def get_errors(levels):
    return [solved.summary["error_linf"] for solved in levels]


@pytest.mark.parametrize("equation", [stream, wave])
@pytest.mark.parametrize("has_time", [False, True])
@pytest.mark.parametrize("stretch", [GENTLE, CHEBYSHEV])
def test_full_order(solve, equation, has_time, stretch):
    levels = refine(solve, box(stretch) + equation(has_time), *(FINE_STEPS if has_time else []))
    assert_order(get_errors(levels), 5)
    if equation is wave:
        coarse, fine = (solved.arrays["slope_error"].max() for solved in levels)
        assert fine < min(coarse / 12, 1e-5)


@pytest.mark.parametrize("order", [1, 3])
def test_lower_orders(solve, order):
    assert_order(get_errors(refine(solve, box() + wave(True), "-order", order)), order)
    assert_order(get_errors(refine(solve, box() + stream(False), "-order", order)), order)


@pytest.mark.parametrize(("equation", "has_time"), [(stream, True), (wave, True), (wave, False)])
def test_spacing_may_jump_at_a_periodic_seam(solve, equation, has_time):
    problem = box(y="(s + s^2)/2") + equation(has_time)
    levels = refine(solve, problem, *(FINE_STEPS if has_time else []), grids=("33,64", "65,128"), ranks=3)
    assert_order(get_errors(levels), 5)


def test_inflow_through_two_faces_in_space_time(solve):
    problem = box(GENTLE, GENTLE, is_periodic=False) + stream(True)
    assert_order(
        get_errors([solve(problem, "-spacetime", "-time_points", n, "-points", n, ranks=3) for n in (33, 65)]), 5
    )


def test_step_follows_the_smallest_spacing(solve):
    coarse, fine = refine(solve, box("s^2") + stream(True))
    assert fine.summary["steps"] == pytest.approx(4 * coarse.summary["steps"], rel=0.1)
    assert fine.summary["error_linf"] < 1e-6


def test_result_holds_the_true_nodes_and_probes_between_them(solve, probe):
    solved = solve(box() + stream(False), "-points", "33,64", ranks=3)
    np.testing.assert_allclose(solved.arrays["x"], np.expm1(2 * np.linspace(0, 1, 33)) / np.expm1(2), atol=1e-15)
    s = np.arange(64) / 64
    np.testing.assert_allclose(solved.arrays["y"], 2 * np.pi * (s + 0.08 * np.sin(2 * np.pi * s)), atol=1e-14)
    x, y = np.linspace(0, 1, 50), np.linspace(-1, 8, 50)
    np.testing.assert_allclose(probe(solved.path, {"x": x, "y": y})["p_x"], 1 + 0.2 * np.sin(y + 2 * x), atol=1e-6)


def test_guess_may_have_another_stretch(solve):
    guess = solve(box(CHEBYSHEV) + stream(False), name="guess")
    assert solve(box() + stream(False), "-points", "33,64", "-guess", guess.path, ranks=3).summary["error_linf"] < 1e-6


@pytest.mark.parametrize("has_time", [False, True])
def test_run_resumes_on_other_ranks(solve, hamjac, tmp_path, has_time):
    unbroken = solve(box() + stream(has_time), "-points", "33,32")
    options = ["-points", "33,32", "-o", "parts.h5", "-checkpoint", "saves", "-max_steps", 5]
    assert hamjac("solve", "result.yaml", *options).returncode == 75
    assert_ended(hamjac("resume", "saves", ranks=3), 0)
    assert_same_result(tmp_path / "parts.h5", unbroken, 1e-12 if has_time else 1e-6)


def test_kink_matches_its_table(solve, probe):
    problem = (
        (REFERENCE / "burgers.yaml").read_text().replace("periodic:", 'stretch: "s + 0.05*sin(2*pi*s)", periodic:')
    )
    assert_table(probe, solve(problem), "burgers", 1e-5)


def test_result_short_of_a_caustic_keeps_its_nodes(hamjac, tmp_path):
    """A stream thrown against gravity turns back at x = 1/2."""
    (tmp_path / "fountain.yaml").write_text(
        """
coordinates: {x: {range: [0, 1], points: 129, stretch: s^2}}
system: {hamiltonian: p_x^2/2 + x}
equation: section
boundary: {x_min: {p_x: 1}}
"""
    )
    assert hamjac("solve", "fountain.yaml", "-o", "fountain.h5").returncode == 3
    arrays = read_arrays(tmp_path / "fountain.h5")
    np.testing.assert_allclose(arrays["x"], (np.arange(86) / 128) ** 2, atol=1e-15)
    np.testing.assert_allclose(arrays["p_x"], np.sqrt(1 - 2 * arrays["x"]), atol=1e-4)
