"""Problems at the edge of what the automatic choices handle: waves, walls, slow streams and odd units."""

import numpy as np
import pytest

from accuracy import get_nodes
from failures import assert_failed
from small_problems import on_a_line

SQUARE = "coordinates: {x: {range: [0, 1]}, y: {range: [0, 1]}}"
UNIT = "range: [0, 1], points: 201"


def test_waves_that_coarse_grids_miss_are_no_kinks(solve):
    problem = f"""
definitions: {{W: x + y + sin(40*x)*cos(40*y)/80}}
{SQUARE}
system: {{hamiltonian: "(p_x^2 + p_y^2 - diff(W, x)^2 - diff(W, y)^2)/2"}}
equation: scalar
boundary: {{x_min: {{S: W}}, y_min: {{S: W}}}}
exact: {{S: W}}
"""
    assert solve(problem, "-points", 257).summary["error_linf"] < 1e-5


@pytest.mark.parametrize("mass, speed", [(1e-30, 1e6), (1e24, 3e4)], ids=["electron", "planet"])
def test_steady_front_in_si_units(solve, mass, speed):
    problem = f"""
parameters: {{m: 1, c: 1}}
{SQUARE}
system: {{hamiltonian: (p_x^2 + p_y^2)/(2*m) - m*c^2/2}}
equation: scalar
boundary: {{x_min: {{S: 0}}}}
exact: {{S: m*c*x}}
"""
    solved = solve(problem, "-points", 33, "-set", f"m={mass},c={speed}")
    assert solved.summary["error_linf"] < 1e-10 * mass * speed


def test_hilltop_on_a_node_is_no_source(solve):
    problem = """
coordinates: {x: {range: [-1, 1], points: 129}}
system: {hamiltonian: (p_x^2 - x^2)/2}
equation: scalar
boundary: {all: {S: 0}}
exact: {S: (1 - x^2)/2}
"""
    assert solve(problem).summary["error_linf"] < 1e-9


def test_stream_that_nearly_stops_keeps_its_direction(solve):
    problem = """
coordinates: {x: {range: [0, 1], points: 257}}
system: {hamiltonian: p_x^2/2 + 0.49*x}
equation: section
boundary: {x_min: {p_x: 1}}
exact: {p_x: sqrt(1 - 0.98*x)}
"""
    assert solve(problem).summary["error_linf"] < 1e-5


def test_flat_solution_beside_data_stays_flat(solve):
    problem = on_a_line("scalar", "hamiltonian: abs(p_x)", "x", "boundary: {x_min: {S: 0}}", UNIT, end=0.5)
    solved = solve(problem, "-points", 801)
    assert np.abs(solved.arrays["S"][-1] - np.maximum(solved.arrays["x"] - 0.5, 0)).max() < 1e-2


def test_slopes_that_enter_without_data_do_not_grow(solve):
    """Under this H no slope exceeds the largest initial one, 3, so S falls by at most 4.5 t."""
    problem = """
coordinates: {x: {range: [-2, 2]}, y: {range: [-2, 2]}}
time: {range: [0, 3]}
system: {hamiltonian: (p_x^2 + p_y^2)/2}
equation: scalar
initial: {S: sin(3*x)*cos(2*y)}
"""
    assert solve(problem, "-points", 151).arrays["S"].min() > -1 - 4.5 * 3


@pytest.mark.parametrize("unit", [1e-5, 300])
def test_nonconvex_fan_opens_in_any_units(solve, unit):
    system = "hamiltonian: P*((p_x/P)^2 - 1)*((p_x/P)^2 - 4)/4"
    problem = on_a_line("scalar", system, "-2*P*abs(x)", "parameters: {P: 1}", "range: [-4, 4], points: 801")
    solved = solve(problem, "-set", f"P={unit}")
    assert solved.arrays["S"][-1, 400] / unit == pytest.approx(-1, abs=0.03)


def test_large_momentum_hides_no_error_of_a_small_one(solve):
    problem = """
coordinates: {x: {range: [0, 1], points: 16, periodic: true}}
time: {range: [0, 1]}
system:
  frame: {x: {x: 1}, a: {}, b: {}}
  hamiltonian: p_x^2/2e6
  forces: {a: 20*p_b, b: -20*p_a}
equation: section
initial: {p_x: 1e6, p_a: 0, p_b: 1}
"""
    assert np.abs(solve(problem).arrays["p_a"][-1] - np.sin(20)).max() < 5e-3


def test_slight_inflow_is_found_on_a_long_thin_grid(fail):
    problem = """
coordinates: {x: {range: [0, 1], points: 2048, periodic: true}, y: {range: [0, 1], points: 17}}
time: {range: [0, 1]}
system: {hamiltonian: p_x + 0.01*p_y}
equation: section
initial: {p_x: y, p_y: 0}
"""
    assert_failed(fail(problem), 2, "y_min")


def test_bounds_hold_where_data_binds(solve):
    rest = "boundary: {x_min: {S: t}}\nbounds: {upper: 0.5}"
    solved = solve(on_a_line("scalar", "hamiltonian: p_x", 0, rest, UNIT))
    t, x = get_nodes(solved, "t", "x")
    assert solved.arrays["S"].max() <= 0.5
    assert np.abs(solved.arrays["S"] - np.clip(t - x, 0, 0.5)).max() < 2e-2


@pytest.mark.parametrize("spin", [0, 1])
def test_quasi_potential_of_a_sink(solve, spin):
    """Drift is free, so H vanishes at rest, and every constant solves the equation too."""
    problem = """
parameters: {spin: 0}
coordinates: {x: {range: [-1, 1], points: 65}, y: {range: [-1, 1], points: 65}}
system: {drift: {x: -x - spin*y, y: spin*x - y}, hamiltonian: (p_x^2 + p_y^2)/2}
equation: scalar
sources: [{at: [0, 0]}]
exact: {S: x^2 + y^2}
"""
    assert solve(problem, "-set", f"spin={spin}").summary["error_linf"] < 1e-9
