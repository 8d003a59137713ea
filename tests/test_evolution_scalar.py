"""The viscosity solution in time: kinks, nonconvex Hamiltonians, tubes and bounds."""

import numpy as np
import pytest

from accuracy import assert_order, get_nodes
from failures import assert_failed
from small_problems import on_a_line

# A car brakes before a wall at x = 1.5. S is the least distance that it can keep from it.
WALL = """
coordinates:
  x: {range: [-2, 2], points: 41}
  v: {range: [-2, 2], points: 81}
time: {range: [0, -1.5], points: 9}
system: {hamiltonian: v*p_x + 2*abs(p_v)}
equation: scalar
tube: true
initial: {S: 1.5 - x}
"""

# A front of unit speed spreads from a target that moves twice as fast, above a floor that rises.
CHASE = """
parameters: {sense: 1}
definitions: {s: sense*t, target: abs(x - 2*s) - 0.5}
coordinates:
  x: {range: [-2, 4], points: 601}
time: {range: [0, sense], points: 9}
system: {hamiltonian: sense*abs(p_x)}
equation: scalar
bounds: {upper: target, lower: 0.3*s - 0.5}
initial: {S: target}
"""


def test_smooth_solution_has_fifth_order_through_its_extrema(solve):
    problem = on_a_line("scalar", "hamiltonian: -cos(1 + p_x)", "-cos(x)", end=0.3)
    errors = []
    for points in 64, 128, 256:
        arrays = solve(problem, "-points", points, "-ts_dt", 5e-4).arrays
        foot = x = arrays["x"]
        for _ in range(60):
            foot = x - 0.3 * np.sin(1 + np.sin(foot))
        p = np.sin(foot)
        errors.append(np.abs(arrays["S"][-1] + np.cos(foot) - 0.3 * (p * np.sin(1 + p) + np.cos(1 + p))).max())
    assert_order(errors, 5)


@pytest.mark.parametrize("order, bound", [(1, 0.06), (3, 0.02), (5, 0.02)])
@pytest.mark.parametrize("slope", [-2, 2])
def test_nonconvex_riemann_problem_matches_hopf_formula(solve, slope, order, bound):
    system, parameters = "hamiltonian: (p_x^2 - 1)*(p_x^2 - 4)/4", f"parameters: {{slope: {slope}}}"
    problem = on_a_line("scalar", system, "slope*abs(x)", parameters, "range: [-4, 4]")
    errors = []
    for points in 201, 801:
        arrays = solve(problem, "-order", order, "-points", points).arrays
        p = np.linspace(-2, 2, 4001)[:, None]
        planes = p * arrays["x"] - (p**2 - 1) * (p**2 - 4) / 4
        errors.append(np.abs(arrays["S"][-1] - (planes.max(axis=0) if slope > 0 else planes.min(axis=0))).max())
    assert errors[1] < min(bound, errors[0] / 2)


@pytest.mark.parametrize("order, bound", [(1, 0.03), (3, 0.01), (5, 0.01)])
def test_kink_opens_into_a_fan_and_a_corner_stays_sharp(solve, order, bound):
    problem = on_a_line("scalar", "hamiltonian: p_x^2/2", "abs(x)", axis="range: [-2, 2], points: 400, periodic: true")
    arrays = solve(problem, "-order", order).arrays
    x = np.abs(arrays["x"])
    assert np.abs(arrays["S"][-1] - np.where(x < 1, x**2 / 2, x - 0.5)).max() < bound


@pytest.mark.parametrize("options, bound", [("", 0.01), ("-order 1", 0.08), ("-ts_type rk", 0.01)])
def test_tube_of_a_car_that_brakes_before_a_wall(solve, options, bound):
    solved = solve(WALL, "-snapshots", 6, *options.split())
    x, v = get_nodes(solved, "x", "v")
    assert (np.diff(solved.arrays["S"], axis=0) < 1e-14).all()
    assert np.abs(solved.arrays["S"][-1] - (1.5 - x - np.maximum(v, 0) ** 2 / 4)).max() < bound


@pytest.mark.parametrize("sense, options", [(1, ""), (-1, ""), (1, "-ts_type ssp")])
def test_bounds_that_move(solve, sense, options):
    solved = solve(CHASE, "-set", f"sense={sense}", "-snapshots", 4, *options.split(), ranks=2)
    t, x = get_nodes(solved, "t", "x")
    t, S = sense * t, solved.arrays["S"]
    departure = t * np.linspace(0, 1, 1001)[:, None, None]
    reached = np.maximum(np.abs(x - 2 * departure) - (t - departure), 0).min(axis=0) - 0.5
    floor, target = 0.3 * t - 0.5, np.abs(x - 2 * t) - 0.5
    assert np.abs(S - np.maximum(reached, floor)).max() < 0.02
    assert (floor - 1e-12 <= S).all() and (np.maximum(target, floor) + 1e-12 >= S).all()


def test_lower_bound_has_the_last_word_over_the_tube_and_the_upper_bound(solve):
    more = "tube: true\nbounds: {lower: sin(x), upper: 0.5}"
    solved = solve(on_a_line("scalar", "hamiltonian: 1", 1, more), "-snapshots", 2)
    t, x = get_nodes(solved, "t", "x")
    np.testing.assert_allclose(solved.arrays["S"], np.maximum(0.5 - t, np.sin(x)), atol=1e-12)


@pytest.mark.parametrize("problem, key", [(WALL, "tube"), (CHASE, "bounds")], ids=["tube", "bounds"])
def test_spacetime_refuses_tubes_and_bounds(fail, problem, key):
    assert_failed(fail(problem, "-spacetime"), 2, key, "-spacetime")


def test_bound_that_is_not_finite_is_refused(fail):
    assert_failed(fail(CHASE.replace("0.3*s - 0.5", "log(x)")), 2, "problem.yaml:9", "not finite")
