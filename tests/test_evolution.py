"""Stepping in time, for both equations: orders, faces, axes, the choice of the step, integrators and ranks."""

import json

import numpy as np
import pytest

from accuracy import PROBLEMS, assert_order, error_on_paths, follow, get_nodes
from failures import assert_failed, on_1_and_3_ranks
from small_problems import FORCED, UNKNOWN, on_a_line

on_both_equations = pytest.mark.parametrize("equation", ["section", "scalar"])


def get_forced_error(solved):
    t, x, y = get_nodes(solved, "t", "x", "y")
    if "S" in solved.arrays:
        return np.abs(solved.arrays["S"] - x - y - np.exp(2 * x + 1.5 * y - 2 * t) / 60).max()
    expected = 1.5 + 0.3 * np.sin(3 * x + 2 * y - 4 * t), 1 + 0.2 * np.cos(2 * x - 3 * y + 3 * t)
    return np.abs(np.subtract((solved.arrays["p_x"], solved.arrays["p_y"]), expected)).max()


@on_both_equations
@pytest.mark.parametrize("order, end", [(1, 0.25), (3, 0.25), (5, 0.25), (5, -0.25)])
def test_order_in_space_with_coefficients_and_data_that_move(solve, equation, order, end):
    options = "-order", order, "-set", f"T={end}", "-ts_dt", 2e-4 if order == 5 else 1e-3
    assert_order([get_forced_error(solve(FORCED[equation], *options, "-points", n)) for n in (17, 33, 65)], order)


@on_both_equations
def test_error_against_exact_covers_every_snapshot(solve, equation):
    solved = solve(FORCED[equation], "-snapshots", 5)
    assert solved.summary["error_linf"] == pytest.approx(get_forced_error(solved), rel=1e-6)
    assert solved.summary["error_linf"] < 1e-4


@on_both_equations
def test_wave_through_a_face_stays_accurate_over_ten_crossings(solve, equation):
    wave = "sin(2*pi*(x - t))"
    boundary = f"boundary: {{x_min: {{{UNKNOWN[equation]}: {wave}}}}}"
    problem = on_a_line(equation, "hamiltonian: p_x", wave, boundary, "range: [0, 1], points: 65", end=10)

    def get_errors(*options):
        solved = solve(problem, "-snapshots", 10, *options)
        t, x = get_nodes(solved, "t", "x")
        return np.abs(solved.arrays[UNKNOWN[equation]] - np.sin(2 * np.pi * (x - t))).max(axis=1), solved.summary

    usual, summary = get_errors()
    careful, careful_summary = get_errors("-ts_dt", 10 / summary["steps"] / 5)
    assert careful_summary["steps"] >= 4.9 * summary["steps"]
    assert usual.max() < 1e-3 and careful.max() < 3e-5
    for errors in usual, careful:
        assert errors[-1] < 1.5 * errors[2]


# Name, range, points, whether periodic, speed, and the function along it, in a form that NumPy reads too.
AXES = [
    ("q1", [0, 1], 9, False, 0.9, "exp({0})"),
    ("q2", [0, 6], 14, True, -1.3, "sin(pi*{0}/3)"),
    ("q3", [-1, 0.5], 8, False, -0.6, "{0}**3/3 + 2*{0}"),
    ("q4", [1, 2], 7, False, 0.4, "3*log(1 + {0})"),
    ("q5", [-2, 2], 13, True, 1.1, "cos(pi*{0}/2)/2"),
    ("q6", [0, 0.5], 6, False, -0.25, "4*sqrt(2 - {0})"),
]


@on_both_equations
@pytest.mark.parametrize("dim", range(1, 7))
def test_each_axis_carries_its_own_function_at_its_own_speed(solve, equation, dim):
    coordinates, drift, terms = {}, {}, []
    for name, ends, points, is_periodic, speed, function in AXES[:dim]:
        coordinates[name], drift[name] = {"range": ends, "points": points, "periodic": is_periodic}, speed
        terms.append(function.format(f"({name} - ({speed})*t)"))
    unknown, moved = "S" if equation == "scalar" else "p_e", " + ".join(terms)
    problem = {
        "coordinates": coordinates,
        "time": {"range": [0, 0.3]},
        "system": {"frame": {"e": {}}, "drift": drift, "hamiltonian": 0},
        "equation": equation,
        "initial": {unknown: moved},
        "boundary": {"all": {unknown: moved}},
    }
    solved = solve(json.dumps(problem), "-ts_dt", 0.05, ranks=1 + dim % 2)
    nodes = dict(zip(["t", *drift], np.ix_(*(solved.arrays[name] for name in ["t", *drift])), strict=True))
    assert np.abs(solved.arrays[unknown] - eval(moved, vars(np) | nodes)).max() < 3e-3


def test_dust_at_rest_under_a_force_is_followed(solve, probe):
    solved = solve(on_a_line("section", "hamiltonian: p_x^2/2 + cos(x)", 0, end=0.9), "-points", 256)
    t, x, p = follow(lambda t, x, p: (p, np.sin(x)), (np.linspace(0, 6, 120), 0), np.array([0, 0.9]))
    assert error_on_paths(probe, solved, {"t": t, "x": x}, {"p_x": p}, periodic=["x"]) < 1e-4


def test_scalar_at_rest_under_a_force_is_followed(solve):
    solved = solve(on_a_line("scalar", "hamiltonian: (p_x^2 - x^2)/2", 0, axis="range: [-1, 1], points: 33", end=2))
    assert np.abs(solved.arrays["S"][-1] - np.tanh(2) * solved.arrays["x"] ** 2 / 2).max() < 1e-4


@pytest.mark.parametrize(
    "equation, system",
    [
        ("section", "hamiltonian: p_x^2/200, forces: {x: 80*cos(80*t)}"),
        ("scalar", "hamiltonian: p_x^2/200 - 80*cos(80*t)"),
    ],
)
def test_fast_forcing_is_resolved(solve, equation, system):
    assert np.abs(solve(on_a_line(equation, system, 0)).arrays[UNKNOWN[equation]][-1] - np.sin(80)).max() < 1e-3


def test_short_pulse_is_not_stepped_over(solve):
    system = "hamiltonian: p_x^2/2, forces: {x: exp(-((t - 0.6)/0.02)^2)/0.02}"
    assert np.abs(solve(on_a_line("section", system, 0)).arrays["p_x"][-1] - np.sqrt(np.pi)).max() < 1e-3


# Friction wipes out the start at once, and the solution then follows the forcing with a lag of 1/K.
STIFF = {
    "section": ("hamiltonian: p_x^2/2 - K*x*sin(t), forces: {x: -K*p_x}", "1 + sin(x)/3"),
    "scalar": ("hamiltonian: p_x^2/2 - K*sin(t), forces: {x: -K*p_x}", "cos(x)"),
}


@on_both_equations
@pytest.mark.parametrize("friction, options", [(1e6, "-ts_type arkimex"), (1e6, "-ts_type bdf"), (300, "")])
def test_stiff_friction(solve, equation, friction, options):
    solved = solve(on_a_line(equation, *STIFF[equation], f"parameters: {{K: {friction}}}"), *options.split())
    expected = (np.sin(1) - np.cos(1) / friction) / (1 + friction**-2)
    assert np.abs(solved.arrays[UNKNOWN[equation]][-1] - expected).max() < 1e-4
    assert solved.summary["steps"] < 1000  # Explicit steps at K = 1e6 would number 400,000.


@on_both_equations
@pytest.mark.parametrize(
    "options, bound",
    [
        ("-ts_type rk", 1e-4),
        ("-ts_type rk -ts_rk_type 5dp", 1e-4),
        ("-ts_type ssp", 1e-3),
        ("-ts_type ssp -ts_ssp_type rk104", 1e-4),
        ("-ts_type arkimex", 1e-4),
        ("-ts_type cn -ts_dt 1e-3", 1e-4),
    ],
)
def test_other_integrators_run_backward_with_data_that_moves(solve, equation, options, bound):
    solved = solve(FORCED[equation], "-set", "T=-0.25", "-snapshots", 3, "-ts_view", *options.split())
    assert f"type: {options.split()[1]}" in solved.stdout
    assert get_forced_error(solved) < bound


@pytest.mark.parametrize(
    "problem, options, bound",
    [
        (FORCED["section"], "", 1e-12),
        (FORCED["scalar"], "", 1e-12),
        (PROBLEMS / "air3d.yaml", "-points 25,21,24 -set T=1", 1e-12),
        (FORCED["section"], "-ts_type bdf", 1e-6),
    ],
    ids=["section", "scalar", "air3d", "implicit"],
)
def test_ranks_agree(solve, problem, options, bound):
    alone = solve(problem, *options.split()).arrays
    for ranks in 2, 3, 4:
        together = solve(problem, *options.split(), ranks=ranks).arrays
        for name in alone.keys() & {"S", "p_x", "p_y"}:
            np.testing.assert_allclose(together[name], alone[name], rtol=0, atol=bound)


BOUNDED = "range: [0, 1], points: 33"


@on_1_and_3_ranks
@pytest.mark.parametrize(
    "momentum, end, face",
    [("1", 1, "x_min"), ("1", -1, "x_max"), ("x - 0.2", 1, "x_min")],
    ids=["ahead", "back", "late"],
)
def test_section_that_enters_without_data_is_refused(fail, momentum, end, face, ranks):
    problem = on_a_line("section", "hamiltonian: p_x^2/2, forces: {x: 0.8}", momentum, axis=BOUNDED, end=end)
    assert_failed(fail(problem, "-snapshots", 10, ranks=ranks), 2, face, "no data")


@on_1_and_3_ranks
@pytest.mark.parametrize("end, entered, left", [(1, "x_min", "x_max"), (-1, "x_max", "x_min")])
def test_scalar_that_enters_without_data_is_extrapolated_and_named(solve, end, entered, left, ranks):
    solved = solve(on_a_line("scalar", "hamiltonian: p_x^2/2", "2*x", axis=BOUNDED, end=end), ranks=ranks)
    assert solved.stdout.count(entered) == 1 and left not in solved.stdout
    np.testing.assert_allclose(solved.arrays["S"][-1], 2 * solved.arrays["x"] - 2 * end, atol=1e-10)


@on_1_and_3_ranks
def test_blow_up_says_when(fail, ranks):
    # S = 1/(1 - t).
    assert_failed(fail(on_a_line("scalar", "hamiltonian: p_x^2/2 - S^2", 1, end=2), ranks=ranks), 3, "t = ")
