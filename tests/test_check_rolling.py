"""Measures and Hamiltonization of rolling bodies, against the tables and the theorems of the papers."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from accuracy import PROBLEMS, REFERENCE, replace_ending
from conftest import ROOT
from failures import on_1_and_3_ranks
from files import read_columns

pytest_plugins = ["checking"]

BALL, ELLIPSOID, VESELOVA = (PROBLEMS / f"{name}.yaml" for name in ["chaplygin", "ellipsoid", "veselova"])
SPHEROID = "a=1.2,b=1.2,c=0.7"
GENERATOR = ROOT / "run" / "problems" / "chaplygin_nd.py"

NO_MEASURE, ONLY_A_MEASURE = (False, True, False, False, False), (False, True, True, False, False)
AFTER_TRUNCATION, AFTER_CHANGE_OF_TIME = (False, True, True, False, True), (False, True, True, True, True)


def read_table(name):
    return np.genfromtxt(REFERENCE / f"{name}.csv", delimiter=",", names=True)


def assert_proportional(probed, tabled):
    assert np.ptp(np.log(probed / tabled)) < 1e-5


def test_obstruction_of_the_ellipsoid_is_formula_3_3(check):
    for row in read_table("ellipsoid_obstruction"):
        at = check(ELLIPSOID, "-at", f"theta={row['theta']},psi={row['psi']}", "-points", 8).summary["at"]
        for name in ["obstruction", "obstruction_unit"]:
            assert at[name] == pytest.approx(row[name], abs=1e-10)


@on_1_and_3_ranks
def test_ellipsoid_has_no_measure(check, probe, hamjac, tmp_path, ranks):
    checked = check(ELLIPSOID, "-o", "fields.h5", ranks=ranks)
    assert checked.verdicts == NO_MEASURE
    assert checked.summary["conserved"] == {"energy": True, "vertical_momentum": False}
    limits = read_table("ellipsoid_residual")
    assert checked.measure["residual"] == pytest.approx(limits["residual_rms"], rel=1e-3)
    assert checked.measure["pointwise_residual"] == pytest.approx(limits["kernel_rms"], rel=1e-3)
    probed = probe(tmp_path / "fields.h5", REFERENCE / "ellipsoid_obstruction.csv")
    assert "sigma" not in probed
    for name in ["obstruction", "obstruction_unit"]:
        np.testing.assert_allclose(probed[name], read_table("ellipsoid_obstruction")[name], rtol=0, atol=1e-10)
    poles = probe(tmp_path / "fields.h5", {"theta": np.array([0, 1e-12, np.pi]), "psi": np.array([1.0, 2, 3])})
    assert np.abs(poles["obstruction"]).max() < 1e-5  # Formula (3.3) has the factor g1 g2 g3.
    assert hamjac("plot", "fields.h5", "-o", "obstruction.png").returncode == 0


@on_1_and_3_ranks
@pytest.mark.parametrize(
    ("problem", "options", "verdicts", "table", "columns"),
    [
        (ELLIPSOID, ["-set", SPHEROID], ONLY_A_MEASURE, "spheroid_density", {"density": "density_M"}),
        (BALL, [], AFTER_TRUNCATION, "chaplygin_density", {"density": "f", "f": "f"}),
        (VESELOVA, [], AFTER_CHANGE_OF_TIME, "veselova_density", {"density": "density", "f": "density"}),
    ],
    ids=["spheroid", "ball", "veselova"],
)
def test_densities_and_conformal_factors(check, probe, tmp_path, ranks, problem, options, verdicts, table, columns):
    assert check(problem, *options, "-o", "fields.h5", ranks=ranks).verdicts == verdicts
    probed = probe(tmp_path / "fields.h5", REFERENCE / f"{table}.csv")
    for field, column in columns.items():
        assert_proportional(probed[field], read_table(table)[column])


def test_ball_is_hamiltonizable_with_its_own_truncation_alone(check):
    found = check(BALL, "-set", "m=2,R=0.7", "-at", "theta=1,psi=2").summary
    assert found["at"]["Lambda_w1,w2,w3"] == pytest.approx(-2 * 0.7**2, abs=1e-13)
    assert found["given_bracket"]["casimir"]["vertical_momentum"] is False
    assert found["truncated_bracket"]["casimir"]["vertical_momentum"] is True
    for component, verdict in [("m*R^2", True), ("1.001*m*R^2", False)]:
        stated = check(BALL.read_text() + f"gauge:\n  w2, w1, w3: {component}\n")
        assert stated.summary["hamiltonizable"] == {"as_given": False, "with_gauge": verdict}


def test_vertical_spin_is_a_solution_but_no_cocycle(check):
    problem = replace_ending(BALL, "conserved", "{}") + "exact: {p_w1: 0.8*g1, p_w2: 0.8*g2, p_w3: 0.8*g3}"
    assert check(problem).summary["exact"] == {"satisfies_equation": True, "cocycle": False}


@pytest.mark.parametrize("options", [[], ["-pc_type", "gamg", "-pc_gamg_threshold", "0.05"]], ids=["default", "gamg"])
def test_residual_falls_at_fifth_order_in_bounded_iterations(check, options):
    grids = check(VESELOVA, "-points", "128,256", *options).measure["grids"]
    assert [grid["points"] for grid in grids] == [[n, 2 * n] for n in (8, 16, 32, 64, 128)]
    assert np.log2(grids[-2]["residual"] / grids[-1]["residual"]) > 4.5
    assert max(grid["iterations"] for grid in grids) <= 25


@pytest.mark.parametrize(("mass", "length"), [(1e-27, 1e-10), (1e24, 1e7)])
def test_verdicts_do_not_depend_on_the_units(check, mass, length):
    for axes, verdicts in [((1, 1.5, 2), NO_MEASURE), ((1, 1.0001, 2), NO_MEASURE), ((1, 1, 2), ONLY_A_MEASURE)]:
        a, b, c = (length * axis for axis in axes)
        assert check(ELLIPSOID, "-set", f"m={mass},a={a},b={b},c={c}").verdicts == verdicts
    moments = ",".join(f"I{k}={moment * mass * length**2}" for k, moment in [(1, 0.3), (2, 0.4), (3, 0.55)])
    assert check(BALL, "-set", f"m={mass},R={length},{moments}").verdicts == AFTER_TRUNCATION


def test_nearly_symmetric_ellipsoids_never_get_a_measure(check):
    assert check(ELLIPSOID, "-set", "a=1,b=1+1e-8,c=2").measure["exists"] is False
    assert check(ELLIPSOID, "-set", "a=1,b=1.0001,c=1.0002").measure["exists"] is not True


def mix_rotations(path):
    """The problem in the frame w1, w2 + 2 w1, w3/10, with the brackets that this gives."""
    text = path.read_text().split("\nequation:")[0]
    frame, brackets, lagrangian = (text.index(f"\n  {key}:") for key in ["frame", "brackets", "lagrangian"])
    old = text[lagrangian:].replace("v_w1", "(v_w1 + 2*V)").replace("v_w2", "V").replace("v_w3", "(v_w3/10)")
    return f"""{text[:frame]}
  frame:
    w1: {{theta: cos(psi), psi: -sin(psi)/tan(theta)}}
    w2: {{theta: 2*cos(psi) - sin(psi), psi: -(cos(psi) + 2*sin(psi))/tan(theta)}}
    w3: {{psi: 0.1}}
    u1: {{}}
    u2: {{}}
    u3: {{}}
  brackets:
    w1, w2: {{w3: 10}}
    w2, w3: {{w1: 0.5, w2: -0.2}}
    w3, w1: {{w1: -0.2, w2: 0.1}}
    w1, u2: {{u3: 1}}
    w1, u3: {{u2: -1}}
    w2, u1: {{u3: -1}}
    w2, u2: {{u3: 2}}
    w2, u3: {{u1: 1, u2: -2}}
    w3, u1: {{u2: 0.1}}
    w3, u2: {{u1: -0.1}}{old.replace("V", "v_w2")}"""


def test_verdicts_do_not_depend_on_the_frame(check):
    assert check(mix_rotations(BALL)).verdicts == AFTER_TRUNCATION
    mixed = check(mix_rotations(ELLIPSOID))
    assert mixed.verdicts == NO_MEASURE
    assert mixed.measure["residual"] == pytest.approx(read_table("ellipsoid_residual")["residual_rms"], rel=1e-3)
    unit_frame = """
  frame: {theta: {theta: 1}, psi: {psi: 1/sin(theta)}, phi: {}}
  brackets: {"theta, psi": {psi: -1/tan(theta)}}
  lagrangian: (I1*w1^2 + I2*w2^2 + I3*(v_phi*g3 + v_psi/sin(theta))^2)/2
  constraints: {v_phi: -v_psi/tan(theta)}"""
    assert check(replace_ending(VESELOVA, "system", unit_frame)).verdicts == AFTER_CHANGE_OF_TIME


def vertical(theta, psi):
    return np.array([np.sin(theta) * np.sin(psi), np.sin(theta) * np.cos(psi), np.cos(theta)])


def assert_true_motion(path, bound):
    """Compare with dM/dt = M x w and dgamma/dt = gamma x w, for M = I w + gamma x (w x gamma)."""

    def rate(_, state):
        gamma, momentum = state.reshape(2, 3)
        spin = np.linalg.solve(np.diag([1.3, 1.4, 1.55]) - np.outer(gamma, gamma), momentum)
        return np.ravel([np.cross(gamma, spin), np.cross(momentum, spin)])

    states = np.vstack([vertical(path["theta"], path["psi"]), path["M1"], path["M2"], path["M3"]])
    times = path["true_time"]
    true = solve_ivp(rate, times[[0, -1]], states[:, 0], "DOP853", times, rtol=1e-12, atol=1e-13).y
    assert np.ptp(states[:3], axis=1).max() > 0.2
    np.testing.assert_allclose(states, true, atol=bound)


@pytest.mark.parametrize("level", [0, 0.3])
def test_paths_of_the_balls_scalar_equation_are_true_motions(hamjac, solve, level):
    def trace(*arguments):
        process = hamjac("trace", *arguments)
        assert process.returncode == 0, process.stderr
        return read_columns(process.stdout)

    problem, setting = PROBLEMS / "chaplygin_scalar.yaml", f"lambda={level}"
    assert_true_motion(
        trace(problem, "-set", setting, "-from", "theta=1,psi=0,p_theta=0.3,p_psi=0.8", "-until", 3), 1e-8
    )
    assert_true_motion(trace(solve(problem, "-set", setting).path, "-from", "theta=1.5,psi=0.3", "-until", 0.5), 1e-5)


def generate(n):
    return subprocess.run([sys.executable, GENERATOR, str(n)], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("n", [4, 5])
def test_bundled_balls_are_those_of_the_generator(n):
    assert (PROBLEMS / f"chaplygin_{n}d.yaml").read_text() == generate(n)


@pytest.mark.parametrize("n", [3, 4, 5])
def test_theorem_4_1(check, hamjac, n):
    summary = check(generate(n)).summary
    spins = [name for name in summary["conserved"] if name != "energy"]
    assert len(spins) == (n - 1) * (n - 2) // 2
    assert all(summary["conserved"].values())
    assert [summary["given_bracket"]["momentum_map"][name] for name in spins] == [False] * len(spins)
    assert [summary["truncated_bracket"]["momentum_map"][name] for name in spins] == [True] * len(spins)

    # The file's motion is the ball's: the angular momentum about the contact is constant in fixed axes.
    planes = list(itertools.combinations(range(n), 2))
    start = {f"a{i + 1}{k + 1}": int(i == k) for i in range(n) for k in range(n)}
    start |= {f"v_w{i + 1}{j + 1}": np.sin(3 * i + j) for i, j in planes}
    place = ",".join(f"{name}={value}" for name, value in start.items())
    path = read_columns(hamjac("trace", "checked.yaml", "-from", place, "-until", 3, "-samples", 5).stdout)
    attitude = np.array([[path[f"a{i + 1}{k + 1}"] for k in range(n)] for i in range(n)]).transpose(2, 0, 1)
    spin = np.zeros_like(attitude)
    for i, j in planes:
        spin[:, i, j], spin[:, j, i] = path[f"v_w{i + 1}{j + 1}"], -path[f"v_w{i + 1}{j + 1}"]
    mass = attitude @ np.diag([0.2 + 0.1 * k for k in range(1, n)] + [0.2]) @ attitude.transpose(0, 2, 1)
    mass[:, -1, -1] += 1
    assert np.ptp(spin, axis=0).max() > 0.01
    assert np.ptp(mass @ spin + spin @ mass, axis=0).max() < 1e-9


@pytest.mark.parametrize("n", [3, 4, 5])
def test_corollary_4_3_needs_its_correction_beyond_three_dimensions(check, n):
    def is_closed(settings):
        return check(generate(n), "-set", settings).summary["truncated_bracket"]["closed_on_level_sets"]

    assert is_closed("asymmetry=0,corrected=1") is True
    assert is_closed("asymmetry=0") is (n == 3)
    assert is_closed("corrected=1") is False
