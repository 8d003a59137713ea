"""The order of travel times from points and regions."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from failures import on_1_and_3_ranks

REFERENCE = Path(__file__).parent / "reference" / "point_source.yaml"

# The speed is 2 + y, so that rays are circles.
POINT = """
parameters: {a: 0, b: 0}
coordinates:
  x: {range: [-1, 1], points: 33}
  y: {range: [-1, 1], points: 33}
system: {hamiltonian: '(2 + y)*hypot(p_x, p_y) - 1'}
equation: scalar
sources: [{at: [a, b]}]
exact: {S: acosh(1 + ((x - a)^2 + (y - b)^2)/(2*(2 + b)*(2 + y)))}
"""

UNIT_SPEED = """
coordinates:
  x: {range: [-1, 1], points: 65}
  y: {range: [-1, 1], points: 65}
system: {hamiltonian: 'hypot(p_x, p_y) - 1'}
equation: scalar
"""


@on_1_and_3_ranks
def test_reference_point_source(solve, ranks):
    assert solve(REFERENCE, ranks=ranks).summary["error_linf"] < 1e-8


@pytest.mark.parametrize(
    ("place", "order", "ranks"),
    [("a=0.0123,b=-0.031", 5, 3), ("a=0.1,b=-1", 5, 1), ("a=0.0123", 3, 1), ("a=0.0123", 1, 1)],
)
def test_full_order_off_the_grid_and_on_a_face(solve, place, order, ranks):
    coarse, fine = (
        solve(POINT, "-set", place, "-order", order, "-points", points, ranks=ranks).summary["error_linf"]
        for points in (65, 129)
    )
    assert np.log2(coarse / fine) > order - 0.25
    assert fine < {1: 2e-2, 3: 1e-5, 5: 1e-8}[order]


def test_interpolated_rays_in_a_sheared_metric_with_a_magnetic_term(solve):
    """In u = x + y/2 + sin(y)/10 the rays are circles again, and a gradient added to p adds its potential to S."""
    problem = POINT.replace("(p_x, p_y)", "(p_x - y/5, p_y - x/5 - (1/2 + cos(y)/10)*(p_x - y/5))")
    problem = problem.replace("acosh(1 + ((x - a)", "x*y/5 + acosh(1 + ((x + y/2 + sin(y)/10)")
    coarse, fine, shared = (solve(problem, "-points", n, ranks=ranks) for n, ranks in ((257, 1), (513, 1), (513, 3)))
    assert fine.summary["error_linf"] < min(coarse.summary["error_linf"] / 20, 1e-10)
    np.testing.assert_allclose(shared.arrays["S"], fine.arrays["S"], rtol=0, atol=2e-11)


@pytest.mark.parametrize(("place", "depth"), [(0.1, 0.5), (0.7, 0.5), (0.7, 1)], ids=["ball", "outside", "still"])
def test_a_spot_that_coarser_grids_miss_is_felt(solve, place, depth):
    """It holds one node, and lies between the Chebyshev points from which rays are interpolated."""
    node = round((place + 1) * 128) | 1
    problem = UNIT_SPEED.replace("'hypot(", "'(1 - depth*(hypot(x - a, y) < 0.002))*hypot(")
    problem += "parameters: {a: 0, depth: 0}\nsources: [{at: [0, 0]}]"
    solved = solve(problem, "-points", 257, "-set", f"a={node / 128 - 1},depth={depth}")
    delay = solved.arrays["S"][:, 128] - np.abs(solved.arrays["x"])
    assert delay[node] > 1e-3 and np.isinf(delay[node]) == (depth == 1)
    assert np.abs(delay[: node - 3]).max() < 1e-4


def test_a_weak_spot_in_the_ball_casts_its_shadow(solve):
    """The straight ray through it gains the integral of the slowness."""
    problem = UNIT_SPEED.replace("p_y) - 1", "p_y)/(1 - 0.02*exp(-((x - 0.1)^2 + y^2)/0.008^2)) - 1")
    solved = solve(problem + "sources: [{at: [0, 0]}]", "-points", 513)
    delay = (solved.arrays["S"][:, 256] - solved.arrays["x"])[solved.arrays["x"] > 0.14]
    np.testing.assert_allclose(delay, -0.02 * 0.008 * np.sqrt(np.pi), rtol=0.01)


def test_full_order_in_a_measured_medium(solve, tmp_path):
    with h5py.File(tmp_path / "c.h5", "w") as file:
        file["c"] = np.tile(2 + np.linspace(-1, 1, 50), (7, 1))
    problem = POINT.replace("(2 + y)*hypot", "c*hypot") + "fields: {c: {file: c.h5, dataset: c}}"
    assert solve(problem, "-points", 65).summary["error_linf"] < 2e-7


@pytest.mark.parametrize(
    ("sources", "exact", "bound", "ranks"),
    [
        ("{where: 'hypot(x, y) < 0.3'}", "max(hypot(x, y) - 0.3, 0)", 1e-6, 3),
        ("{where: abs(y - 0.01)}", "abs(y - 0.01)", 1e-7, 1),
        ("{where: 'max(abs(x), abs(y)) < 0.31'}", "hypot(max(abs(x) - 0.31, 0), max(abs(y) - 0.31, 0))", 3e-3, 1),
        ("{at: [-0.5, 0]}, {at: [0.3, 0], S: 0.9}", "hypot(x + 0.5, y)", 1e-6, 3),  # The second comes too late.
        ("{at: [-0.5, 0]}, {at: [0.5, 0], S: 0.2}", "min(hypot(x + 0.5, y), 0.2 + hypot(x - 0.5, y))", 1e-2, 1),
    ],
)
def test_regions_and_several_sources(solve, sources, exact, bound, ranks):
    problem = UNIT_SPEED + f"sources: [{sources}]\nexact: {{S: '{exact}'}}"
    assert solve(problem, ranks=ranks).summary["error_linf"] < bound


def test_full_order_where_the_speed_has_a_tip_at_the_source(solve):
    problem = UNIT_SPEED.replace("hypot(", "(1 + hypot(x, y))*hypot(")
    assert solve(problem + "sources: [{at: [0, 0]}]\nexact: {S: 'log(1 + hypot(x, y))'}").summary["error_linf"] < 1e-6


def test_ten_to_one_anisotropy_across_the_axes(solve):
    problem = UNIT_SPEED.replace("hypot(p_x, p_y)", "hypot(0.8*p_x + 0.6*p_y, 0.08*p_y - 0.06*p_x)")
    problem += "sources: [{at: [0, 0]}]\nexact: {S: 'hypot(0.8*x + 0.6*y, 8*y - 6*x)'}"
    assert solve(problem, "-points", 129).summary["error_linf"] < 2e-4


@pytest.mark.parametrize(
    ("speed", "bounds", "delay"),
    [("if(abs(x - 1/32) < 1/64, 0.01, 1)*", "", 99 / 32), ("", "bounds: {lower: 'if(abs(x - 1/32) < 1/64, 2, 0)'}", 2)],
)
def test_layer_of_one_node_beside_a_region_delays_its_paths(solve, speed, bounds, delay):
    arrays = solve(UNIT_SPEED.replace("hypot(", speed + "hypot(") + "sources: [{where: x}]\n" + bounds).arrays
    assert np.abs(arrays["S"][34:] - arrays["x"][34:, None] - delay).max() < 1.01 / 32


def test_thin_region_without_a_gradient_counts_and_stays_behind_a_wall(solve):
    region = "if(min(abs(x - 0.02) - 0.005, 0.9 - x) < 0, -1, 1)"
    arrays = solve(UNIT_SPEED + f"sources: [{{where: '{region}'}}]\nobstacles: [abs(x - 0.01)]", ranks=3).arrays
    assert np.isposinf(arrays["S"][:33]).all()
    x = arrays["x"][33:, None]
    assert np.abs(arrays["S"][33:] - np.maximum(np.minimum(x - 0.025, 0.9 - x), 0)).max() < 1 / 32


@pytest.mark.parametrize(
    ("speck", "sample", "ranks"), [("mask > 0.5", 254, 1), ("mask > 0.5", 257, 3), ("(x - a)^2 + (y - a)^2", 254, 1)]
)
def test_region_within_one_cell_counts_beside_other_sources(solve, tmp_path, speck, sample, ranks):
    mask = np.zeros((501, 501), dtype=bool)
    mask[sample, sample] = mask[-1, -1] = True
    with h5py.File(tmp_path / "mask.h5", "w") as file:
        file["mask"] = mask
    problem = UNIT_SPEED + "fields: {mask: {file: mask.h5, dataset: mask}}\n"
    problem += f"parameters: {{a: {sample}/250 - 1}}\nsources: [{{where: {speck}}}, {{at: [1, 1]}}]\n"
    problem += "exact: {S: 'min(hypot(x - a, y - a), hypot(x - 1, y - 1))'}"
    assert solve(problem, ranks=ranks).summary["error_linf"] < 2 / 32


@pytest.mark.parametrize("speed", [1e-18, 1e20])
def test_the_ball_does_not_depend_on_units(solve, speed):
    problem = UNIT_SPEED.replace("hypot(", "c*hypot(") + "parameters: {c: 1}\nsources: [{at: [0, 0]}]\n"
    assert solve(problem + "exact: {S: 'hypot(x, y)/c'}", "-set", f"c={speed}").summary["error_linf"] * speed < 1e-6


def test_wall_between_the_nodes_lets_nothing_through(solve):
    arrays = solve(UNIT_SPEED + "sources: [{at: [-0.1, 0]}]\nobstacles: [abs(x - 0.3*y - 0.003) <= 0]", ranks=3).arrays
    x, y = np.meshgrid(arrays["x"], arrays["y"], indexing="ij")
    assert np.array_equal(np.isinf(arrays["S"]), x - 0.3 * y > 0.003)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("sources: [{at: [0, 0]}]\nobstacles: [x < 0.1]", "lies inside the obstacle"),
        ("sources: [{at: [0.5, 0]}]\nobstacles: [sqrt(x) - 0.1]", "is not a number at x = -"),
        ("sources: [{where: x < 0.5, S: log(x)}]", "S is not finite at x = -"),
    ],
)
def test_senseless_sets_are_refused(fail, rest, cause):
    process = fail(UNIT_SPEED + rest, ranks=3)
    assert process.returncode == 2 and process.stderr.count("\n") == 1 and cause in process.stderr
