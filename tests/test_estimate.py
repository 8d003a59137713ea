"""The error estimate of a solve, against the true error."""

import numpy as np
import pytest

from accuracy import PROBLEMS, REFERENCE
from small_problems import BACKWARD, OSCILLATORS, STREAM, on_a_line

SMOOTH_CASES = [
    "cylinder",
    "cylinder -order 1",
    "cylinder -points 100",
    "cylinder_lambert",
    "threebody_section",
    "hyperbolic",
    "ball_constant",
    "ball_constant -order 3",
    "ball_constant -ts_dt 0.002",
    "ball_constant -points 33 -ts_type beuler -ts_dt 0.02",
    "ball_ramp -spacetime",
    "ball_ramp -snapshots 60",
    "caustic",
    "nonconvex",
    "disk -points 20",
]

# Two waves that meet in a kink, which drifts.
KINKED = on_a_line(
    "scalar",
    "hamiltonian: p_x^2/2 + 0.3*p_x",
    "min(sin(1)*x, -x)",
    "exact: {S: 'min(sin(1)*(x - 0.3*t) - t*sin(1)^2/2, 0.3*t - x - t/2)'}",
    axis="range: [-1, 1], points: 200",
)


def assert_near(estimate, error):
    assert error / 10 < estimate < error * 10


@pytest.mark.parametrize("case", SMOOTH_CASES)
def test_smooth_case(solve, probe, case):
    name, *options = case.split()
    solved = solve(REFERENCE / f"{name}.yaml", *options)
    table = np.genfromtxt(REFERENCE / f"{name}.csv", delimiter=",", names=True)
    probed = probe(solved.path, REFERENCE / f"{name}.csv")
    estimate = solved.summary["error_estimate"]
    assert_near(estimate, max(np.abs(probed[column] - table[column]).max() for column in table.dtype.names))
    assert f"{estimate:.1e} at most" in solved.stdout and "kinks" not in solved.summary["error_estimate_measures"]
    assert 0 < solved.summary["estimate_seconds"] < solved.summary["solve_seconds"]


def test_error_that_is_all_in_time(solve):
    summary = solve(BACKWARD, "-points", 65).summary
    assert_near(summary["error_estimate"], summary["error_linf"])


def test_rosenbrock_steps_hide_no_error_of_their_linear_solves(solve):
    axis = "range: [0, 2*pi], points: 400, periodic: true"
    wave = on_a_line("scalar", "hamiltonian: 2*p_x", "sin(x)", "exact: {S: sin(x - 2*t)}", axis=axis)
    summary = solve(wave, "-ts_type", "rosw").summary
    assert summary["error_estimate"] == pytest.approx(summary["error_linf"], rel=0.5)


def test_error_in_time_on_a_small_grid(solve):
    summary = solve(OSCILLATORS).summary
    assert 0.2 < summary["error_estimate"] / summary["error_linf"] < 5


def test_estimate_is_never_below_round_off(solve):
    problem = """\
coordinates: {x: {range: [0, 1], points: 33}}
system: {hamiltonian: p_x^2/2 + S}
equation: scalar
energy: 3
boundary: {x_min: {S: 0}}
"""
    assert np.finfo(float).eps < solve(problem).summary["error_estimate"] < 1e-13


def test_kink_is_named_and_its_error_is_that_of_a_bad_place_between_the_nodes(solve):
    runs = [solve(KINKED, "-points", points, ranks=3 if points == 200 else 1) for points in range(196, 202)]
    exact = [
        np.minimum(np.sin(1) * (run.arrays["x"] - 0.3) - np.sin(1) ** 2 / 2, -0.2 - run.arrays["x"]) for run in runs
    ]
    errors = [np.abs(run.arrays["S"][-1] - values) for run, values in zip(runs, exact, strict=True)]
    for run in runs:
        assert_near(run.summary["error_estimate"], max(map(np.max, errors)))
        assert_near(run.summary["error_estimate_mean"], max(map(np.mean, errors)))
        assert "at kinks" in run.summary["error_estimate_measures"] and "error at kinks" in run.stdout


def test_steady_kinks_are_named(solve):
    summary = solve(PROBLEMS / "threebody_scalar.yaml", "-points", 129).summary
    assert "at kinks" in summary["error_estimate_measures"]
    assert summary["error_estimate_mean"] < summary["error_estimate"] / 100


def test_estimate_is_the_same_on_any_ranks_and_prints_no_monitor(solve):
    alone, shared = (solve(PROBLEMS / "ball.yaml", "-ts_monitor", ranks=ranks) for ranks in (1, 3))
    assert shared.summary["error_estimate"] == pytest.approx(alone.summary["error_estimate"], rel=1e-6)
    assert alone.stdout.count(" TS dt ") == alone.summary["steps"] + 1


def test_grids_that_are_too_small_say_so(solve):
    assert "leaves out the error along x" in solve(STREAM, "-points", "7,48").stdout
    tiny = solve(BACKWARD, "-points", 7)
    assert "error_estimate" not in tiny.summary and "No error estimate" in tiny.stdout


@pytest.mark.parametrize("points, ranks", [(65, 1), (64, 1), (100, 3)])
def test_tip_of_a_point_source_does_not_count(solve, points, ranks):
    summary = solve(REFERENCE / "point_source.yaml", "-points", points, ranks=ranks).summary
    assert_near(summary["error_estimate"], summary["error_linf"])


@pytest.mark.parametrize("waves, friction", [(1, 5), (10, 0)])
def test_coarser_runs_suit_friction_and_short_waves(solve, waves, friction):
    exact = "parameters: {k: 1, K: 0}\nexact: {S: exp(-K*t)*sin(k*(x - 2*t))}"
    axis = "range: [0, 2*pi], points: 400, periodic: true"
    problem = on_a_line("scalar", "hamiltonian: 2*p_x + K*S", "sin(k*x)", exact, axis=axis)
    summary = solve(problem, "-set", f"k={waves},K={friction}").summary
    assert_near(summary["error_estimate"], summary["error_linf"])
