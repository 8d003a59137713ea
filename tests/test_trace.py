"""Hamilton's equations straight from a problem file, against closed forms and independent integrations."""

import os
import subprocess

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import ellipj, fresnel

from accuracy import PROBLEMS, REFERENCE
from conftest import COMMAND
from failures import assert_failed, on_1_and_3_ranks
from files import read_columns
from tracing import assert_near, disk_motion

pytest_plugins = ["tracing"]

OSCILLATOR = """
parameters: {m: 1, k: 1, drag: 0}
coordinates: [x]
system: {hamiltonian: p_x^2/(2*m) + k*x^2/2, forces: {x: -drag*p_x}}
"""

RIGID_BODY = """
system:
  frame: {w1: {}, w2: {}, w3: {}}
  brackets: {"w1, w2": {w3: 1}, "w2, w3": {w1: 1}, "w3, w1": {w2: 1}}
  lagrangian: (v_w1^2 + 2*v_w2^2 + 3*v_w3^2)/2
conserved: {casimir: p_w1^2 + p_w2^2 + p_w3^2}
along:
  A: {body_rate: [v_w1, v_w2, v_w3]}
  B: {space_rate: [A11*v_w1 + A12*v_w2 + A13*v_w3, A21*v_w1 + A22*v_w2 + A23*v_w3, A31*v_w1 + A32*v_w2 + A33*v_w3]}
  fixed_1: A11*p_w1 + A12*p_w2 + A13*p_w3
"""

ROLLING = """
along:
  A:
    body_rate: [v_w1, v_w2, v_w3]
    start: [[cos(psi), -sin(psi), 0], [cos(theta)*sin(psi), cos(theta)*cos(psi), -sin(theta)], [g1, g2, g3]]
  centre_x: {rate: A11*v_u1 + A12*v_u2 + A13*v_u3}
  centre_y: {rate: A21*v_u1 + A22*v_u2 + A23*v_u3}
  contact_x: centre_x + A11*r1 + A12*r2 + A13*r3
  contact_y: centre_y + A21*r1 + A22*r2 + A23*r3
"""

SPIN = ["v_w1", "v_w2", "v_w3"]
GAMMA = ["gamma1", "gamma2", "gamma3"]


def test_ball_closes_a_circle_at_two_sevenths_of_the_tables_rate(trace):
    rate = 2 / 7 * 1.5
    path = trace(PROBLEMS / "ball.yaml", "q1=0.3,q2=0.1,v_w1=-0.2,v_w2=0.9,v_w3=1", "-until", "7*pi/Omega0")
    velocity = (0.9 - 1.5 * 0.1) + 1j * (1.5 * 0.3 + 0.2)
    circle = 0.3 + 0.1j + velocity * (np.exp(1j * rate * path["t"]) - 1) / (1j * rate)
    assert_near(path["t"], np.linspace(0, 2 * np.pi / rate, 101), 1e-13)
    assert_near(path["q1"] + 1j * path["q2"], circle, 1e-10)
    assert_near([path["q1"][-1], path["q2"][-1]], [0.3, 0.1], 1e-10)


def test_disk_follows_its_closed_form_and_dissipates_as_the_paper_says(trace):
    start = "x=0,y=0,theta=0,phi=2,v_theta=1,v_phi=-K/J*sin(2)"
    path = trace(PROBLEMS / "disk.yaml", start, "-until", 12, "-samples", 6, "-diagnostics")
    for name, values in disk_motion(path["t"], 2).items():
        assert_near(path[name], values, 1e-10)
    assert_near(path["dissipation"], -0.1 * np.cos(path["phi"]) * path["v_phi"] ** 2, 1e-14)
    assert_near(path["work"], 0.25 * 0.4**2 * (np.sin(path["phi"]) ** 2 - np.sin(2) ** 2) / 2, 1e-11)
    assert path.figure("holds to") < 1e-11


def test_particle_reaches_its_known_place(trace):
    path = trace(PROBLEMS / "particle.yaml", "x=0,y=0,z=0,v_x=1,v_y=1", "-samples", 1)
    assert list(path.columns) == ["t", "x", "y", "z", "p_x", "p_y", "v_x", "v_y", "v_z", "invariant", "H"]
    assert_near([path[name][-1] for name in "txyz"], [1, 0.596172240047, 0.632120558829, 0.183036939784], 1e-11)


def test_time_runs_backward_from_any_start(trace):
    path = trace(OSCILLATOR, "t=2,x=cos(2),p_x=-sin(2)", "-until", -5, "-samples", 7)
    assert list(path["t"]) == list(range(2, -6, -1))
    assert_near(path["x"], np.cos(path["t"]), 1e-10)


@pytest.mark.parametrize("length, time, mass", [(1e-10, 1e-15, 1e-30), (1e11, 1e7, 1e24)])
def test_accuracy_does_not_depend_on_the_units(trace, length, time, mass):
    settings = f"m={mass},k={mass / time**2}"
    path = trace(OSCILLATOR, {"x": length, "v_x": 0}, "-set", settings, "-until", 20 * time, "-samples", 1)
    assert_near(path["x"][-1] / length, np.cos(20), 1e-10)


def test_rigid_body_needs_no_coordinates(trace):
    path = trace(RIGID_BODY, "v_w1=0.5,v_w2=0,v_w3=1", "-until", 20)
    sn, cn, dn, _ = ellipj(path["t"], 0.25 / 3)
    assert_near([path[name] for name in SPIN], [0.5 * cn, 0.5 * sn, dn], 1e-10)
    assert path.figure("casimir: changes by at most") < 1e-10
    assert_near(path["fixed_1"], 0.5, 1e-10)
    for entry in ("11", "23", "31"):
        assert_near(path["B" + entry], path["A" + entry], 1e-10)


def test_ten_coordinates(trace):
    names = [f"x{i}" for i in range(1, 11)]
    energy = " + ".join(f"p_{x}^2/2 + {i}*{x}^2/2" for i, x in enumerate(names, 1))
    start = dict.fromkeys(names, 1) | {f"v_{x}": 0 for x in names}
    path = trace(f"coordinates: [{', '.join(names)}]\nsystem: {{hamiltonian: {energy}}}", start, "-until", 3)
    assert_near([path[x][-1] for x in names], np.cos(3 * np.sqrt(np.arange(1, 11))), 1e-10)


def test_characteristics_of_a_hamiltonian_in_s(trace):
    problem = "coordinates: [x]\nsystem: {hamiltonian: p_x^2/2 + S/2, forces: {x: -p_x/2}}\nequation: scalar"
    path = trace(problem, "x=0,p_x=1,S=2", "-until", 2)
    decay = np.exp(-path["t"])
    assert_near([path["p_x"], path["x"], path["S"]], [decay, 1 - decay, 2.5 * decay - decay**2 / 2], 1e-11)


def on_sphere(gamma, spin):
    return {"theta": np.arccos(gamma[2]), "psi": np.arctan2(gamma[0], gamma[1])} | dict(zip(SPIN, spin, strict=True))


@pytest.mark.parametrize("body", ["chaplygin", "ellipsoid"])
def test_rolling_bodies_match_their_tables(trace, body):
    table = read_columns((REFERENCE / f"{body}_trajectory.csv").read_text())
    start = on_sphere([table[name][0] for name in GAMMA], [table[name][0] for name in SPIN])
    path = trace(REFERENCE / f"{body}.yaml", start, "-until", 10, "-samples", 20)
    for name, values in table.items():
        assert_near(path[name][np.isin(path["t"], table["t"])], values, 1e-9)
    assert (path.figure("vertical_momentum: changes by at most") < 1e-10) == (body == "chaplygin")


def roll_ellipsoid(attitude, spin, times):
    """Newton and Euler with the contact force, in body axes. Gives the attitudes and the travel of the contact."""
    squares = np.array([1, 1.5, 2]) ** 2
    inertia = (squares.sum() - squares) / 5

    def rates(_, state):
        turn, w = state[:9].reshape(3, 3), state[9:12]
        up, up_rate = turn[2], np.cross(turn[2], w)
        height = np.sqrt(squares @ up**2)
        r = -squares * up / height
        r_rate = -squares * up_rate / height - r * (squares @ (up * up_rate)) / height**2
        mass = np.diag(inertia) + (r @ r) * np.eye(3) - np.outer(r, r)
        torque = np.cross(inertia * w, w) + np.cross(r, np.cross(r_rate, w) + np.cross(w, np.cross(r, w)))
        return [*np.cross(turn, w).ravel(), *np.linalg.solve(mass, torque), *(turn @ r_rate)[:2]]

    start = [*attitude.ravel(), *spin, 0, 0]
    return solve_ivp(rates, times[[0, -1]], start, "DOP853", times, rtol=1e-13, atol=1e-13).y


@pytest.mark.parametrize("theta", [0, 1e-7, 1e-3, np.pi - 1e-10, np.pi])
def test_ellipsoid_rolls_through_a_pole_with_its_attitude_and_contact(trace, theta):
    problem = (REFERENCE / "ellipsoid.yaml").read_text() + ROLLING
    before = trace(problem, {"theta": theta, "psi": 1, "v_w1": 0.7, "v_w2": -0.4, "v_w3": 0.9}, "-until", -1)
    path = trace(problem, {name: before[name][-1] for name in ["t", "theta", "psi", *SPIN]}, "-until", 2, "-samples", 9)
    assert "pole of theta near t = " in path.report
    assert_near(path["theta"][3], theta, 1e-10)
    assert path["theta"].min() >= 0 and path["theta"].max() <= np.pi

    attitudes = np.array([path[f"A{i}{j}"] for i in "123" for j in "123"])
    expected = roll_ellipsoid(attitudes[:, 0], [path[name][0] for name in SPIN], path["t"])
    assert_near(attitudes, expected[:9], 1e-9)
    assert_near([path[name] for name in GAMMA], expected[6:9], 1e-9)
    assert_near([path[name] for name in SPIN], expected[9:12], 1e-9)
    assert_near([path[name] - path[name][0] for name in ("contact_x", "contact_y")], expected[12:], 1e-9)


@pytest.mark.parametrize("miss", [0, 1e-9, 1e-5, 1e-2])
def test_great_circle_in_the_frame_of_the_angles(trace, miss):
    problem = """
coordinates: {theta: {range: [0, pi], poles: psi}, psi: {range: [0, 2*pi], periodic: true}}
system: {lagrangian: (v_theta^2 + sin(theta)^2*v_psi^2)/2}
outputs: {x: sin(theta)*cos(psi), y: sin(theta)*sin(psi), z: cos(theta)}
"""
    path = trace(problem, f"theta=pi/2,psi=0,v_theta=-cos({miss}),v_psi=sin({miss})", "-until", 7)
    t = path["t"]
    assert_near([path[name] for name in "xyz"], [np.cos(t), np.sin(miss) * np.sin(t), np.cos(miss) * np.sin(t)], 1e-10)
    assert path["theta"].min() >= 0 and path["theta"].max() <= np.pi
    assert "pole of theta" in path.report


def test_many_starts_give_one_table_on_any_ranks(trace):
    x, v = np.random.default_rng(1).normal(size=(2, 300))
    options = ("-set", "drag=0.2", "-until", 5, "-samples", 10)
    paths = trace(OSCILLATOR, {"v_x": v, "x": x}, *options)
    assert list(paths["path"]) == list(np.repeat(np.arange(1, 301), 11))
    x0, v0, t, pitch = np.repeat(x, 11), np.repeat(v, 11), paths["t"], np.sqrt(0.99)
    assert_near(
        paths["x"], np.exp(-t / 10) * (x0 * np.cos(pitch * t) + (v0 + x0 / 10) / pitch * np.sin(pitch * t)), 1e-10
    )
    shared = trace(OSCILLATOR, "starts.csv", *options, ranks=3)
    assert (shared.stdout, shared.report) == (paths.stdout, paths.report)


def test_many_starts_need_no_compiler(trace, tmp_path):
    x = np.linspace(-1, 1, 300)
    bare = {"HAMJAC_CC": "no-such-compiler", "HAMJAC_CACHE": str(tmp_path / "cache")}
    paths = trace(OSCILLATOR, {"x": x, "p_x": 0 * x}, "-until", 1, "-samples", 1, env=bare, ranks=3)
    assert_near(paths["x"][1::2], x * np.cos(1), 1e-11)
    assert "compiler" not in paths.report


def test_petscs_limits_take_effect_or_are_refused(trace, hamjac):
    path = trace(OSCILLATOR, "x=1,p_x=0", "-until", 1, "-samples", 100, "-ts_max_steps", 7, status=3)
    assert_near(path["t"], np.arange(8) / 100, 1e-14)
    assert_near(path["x"], np.cos(path["t"]), 1e-12)
    assert "runs out of steps at t = 0.07" in path.report
    assert trace(OSCILLATOR, "x=1,p_x=0", "-until", 1, "-ts_max_steps", -1)["t"][-1] == 1
    assert_failed(hamjac("trace", "traced.yaml", "-from", "x=1,p_x=0", "-until", 1, "-ts_max_time", 2), 2, "-until")


def test_typed_values_complete_a_table(trace):
    trace(OSCILLATOR, {"x": [1, 2], "t": [0, 2], "p_x": [5, 5]}, "-until", 1)
    paths = trace(OSCILLATOR, "starts.csv,v_x=0", "-until", 1, "-samples", 1)
    assert_near(paths["x"], [1, np.cos(1), 2, 2 * np.cos(1)], 1e-11)


@on_1_and_3_ranks
def test_a_blow_up_ends_its_own_path_alone(trace, ranks):
    problem = "coordinates: [x]\nsystem: {hamiltonian: p_x^2/2 - x^4/2}"  # x = 1/(1/x0 - t) if p = x^2.
    paths = trace(problem, {"x": [0.5, 2, 0.25], "p_x": [0.25, 4, 0.0625]}, "-until", 1, status=3, ranks=ranks)
    assert "path 2 cannot be continued at t = 0.5," in paths.report
    assert_near([paths.path(1)["x"][-1], paths.path(3)["x"][-1], paths.path(2)["t"][-1]], [1, 1 / 3, 0.5], 1e-10)


def test_sticking_under_dry_friction_is_said_and_can_be_stepped_over(trace):
    problem = "coordinates: [x]\nsystem: {hamiltonian: p_x^2/2, forces: {x: -sign(p_x)}}"
    assert "-ts_adapt_dt_min" in trace(problem, "x=0,p_x=1", "-until", 2, status=3).report
    assert_near(trace(problem, "x=0,p_x=1", "-until", 2, "-ts_adapt_dt_min", 1e-4)["x"][-1], 0.5, 1e-3)


def test_petsc_options_take_effect(trace):
    options = ("-until", 1, "-samples", 1, "-ts_rk_type", "1fe", "-ts_adapt_type", "none", "-ts_dt", 0.05)
    assert_near(trace(OSCILLATOR, "x=1,p_x=0", *options)["x"][-1], ((1 + 0.05j) ** 20).real, 1e-13)


@pytest.mark.parametrize(
    "problem, options, phrase",
    [
        (OSCILLATOR, "-until 1", "needs a start"),
        ((PROBLEMS / "particle.yaml").read_text(), "-from x=0,y=0,z=0,v_x=1,v_y=1,v_z=0", "a constraint fixes"),
        (OSCILLATOR, "-from x=1,p_x=0", "add -until"),
        (OSCILLATOR, "-from x=1 -until 1", "lacks 'p_x'"),
        (OSCILLATOR, "-from p_x=1 -until 1", "lacks 'x'"),
        (OSCILLATOR, "-from x=1,px=0 -until 1", "did you mean 'p_x'"),
        (OSCILLATOR, "-from x=1,p_x=0,v_x=0 -until 1", "mixes"),
        (OSCILLATOR, "-from x=1,p_x=0 -until 1/0", "not finite"),
        (OSCILLATOR, "-from x=1,p_x=0 -until 1 -sample 3", "did you mean -samples"),
        (OSCILLATOR.replace("p_x^2", "p_x^4"), "-from x=1,v_x=1 -until 1", "give the momenta"),
        (OSCILLATOR + "along: {x: {rate: 1}}", "-from x=1,p_x=0 -until 1", "'x' is taken"),
        (OSCILLATOR + "along: {A: {body_rate: [0, 1]}}", "-from x=1,p_x=0 -until 1", "three formulas"),
        (
            OSCILLATOR + "along: {A: {body_rate: [0, 0, 1], start: [[0, 1, 0], [1, 0, 0], [0, 0, 1]]}}",
            "-from x=1,p_x=0 -until 1",
            "not a rotation",
        ),
    ],
)
def test_refusals(hamjac, tmp_path, problem, options, phrase):
    (tmp_path / "problem.yaml").write_text(problem)
    process = hamjac("trace", "problem.yaml", *options.split())
    assert_failed(process, 2, phrase)
    assert process.stdout == ""


def test_the_papers_figures_are_redrawn(tmp_path):
    script = PROBLEMS.parent / "run" / "paper-trajectories"
    subprocess.run([script, tmp_path], env=os.environ | {"HAMJAC": str(COMMAND)}, check=True, capture_output=True)
    assert len(list(tmp_path.glob("*.png"))) == 11

    # With z = q1 + i q2, either ball has z' = i a t z + (1 + i/2) exp(i b t^2/2), which Fresnel's integrals solve.
    for kind, a, b in (("real", 20 / 7, 0), ("printed", 10, 50 / 7)):
        path = read_columns((tmp_path / f"ball_rate10_until30_{kind}.csv").read_text())
        unit = np.sqrt(np.pi / (a - b))
        sine, cosine = fresnel(path["t"] / unit)
        exact = np.exp(0.5j * a * path["t"] ** 2) * (1 + (1 + 0.5j) * unit * (cosine - 1j * sine))
        assert_near(path["q1"] + 1j * path["q2"], exact, 1e-8)


def test_output_named_like_a_column_of_ours_keeps_its_own(trace):
    paths = trace(
        OSCILLATOR + "outputs: {path: 2*x, work: 3*x}", {"x": [1, 2], "p_x": [0, 0]}, "-until", 1, "-diagnostics"
    )
    assert set(paths["path"]) == {1, 2}
    assert_near([paths["path.1"], paths["work"]], np.outer([2, 3], paths["path"] * np.cos(paths["t"])), 1e-8)
    assert_near(paths["work.1"], 0, 1e-12)
