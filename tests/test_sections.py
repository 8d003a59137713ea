"""The section equation, against the paths of particles and against closed forms."""

import numpy as np
import pytest

from accuracy import (
    PROBLEMS,
    REFERENCE,
    SECTION_BOUND,
    SPACETIME_BOUND,
    assert_order,
    error_on_paths,
    follow,
    get_nodes,
    replace_ending,
    set_option,
)
from cylinder_solution import cylinder_momenta
from failures import on_1_and_3_ranks

CYLINDER = PROBLEMS / "cylinder.yaml"
ANGLES = np.linspace(0, 2 * np.pi, 23, endpoint=False)

# Dust moves along n against friction. Its speed varies across the stream, and falls linearly along it.
SHEAR = """
parameters: {angle: 0.6, waves: 4, K: 0.3}
definitions:
  speed: 2 + sin(waves*(cos(angle)*y - sin(angle)*x) + 1)/2 - K*(cos(angle)*x + sin(angle)*y)
  u: speed*cos(angle)
  v: speed*sin(angle)
coordinates:
  x: {range: [0, 1], points: 65}
  y: {range: [0, 1], points: 49}
system:
  hamiltonian: (p_x^2 + p_y^2)/2
  forces: {x: -K*p_x, y: -K*p_y}
equation: section
exact: {p_x: u, p_y: v}
"""


def shear(*faces):
    return SHEAR + "boundary:\n" + "".join(f"  {face}: {{p_x: u, p_y: v}}\n" for face in faces)


def carried(flow, box, dye="sin(2*x + 1)*cos(y) + cos(x - 2*y)/2", damping=0, boundary="{all: {p_c: dye}}"):
    """A given flow carries and damps p_c, with the source that makes `dye` the solution."""
    return f"""
parameters: {{damping: {damping}}}
definitions: {{u: {flow[0]}, v: {flow[1]}, dye: {dye}}}
coordinates: {{x: {box[0]}, y: {box[1]}}}
system:
  frame: {{c: {{}}}}
  drift: {{x: u, y: v}}
  hamiltonian: p_c^2/2
  forces: {{c: "u*diff(dye, x) + v*diff(dye, y) + damping*(dye - p_c)"}}
equation: section
exact: {{p_c: dye}}
""" + (f"boundary: {boundary}" if boundary else "")


def cylinder_error(solved):
    expected = cylinder_momenta(*get_nodes(solved, "x", "theta"))
    return np.abs(np.array([solved.arrays["p_x"], solved.arrays["p_theta"]]) - expected).max()


@pytest.mark.parametrize(
    "m, r, g, K1, K2, face, speed",
    [
        (2, 1.5, 3, 0.3, 0.7, "x_max", -2),
        (0.5, 0.8, 9.81, 2, 0.1, "x_max", -3),
        (1, 1, 1, 1.5, 0, "x_max", -2),  # Faster than the terminal speed.
        (1.5, 2, 1, 0.2, 0.4, "x_min", 3),  # Thrown upward.
    ],
)
def test_cylinder_with_other_parameters_and_data(solve, probe, m, r, g, K1, K2, face, speed):
    data = f"{{{face}: {{v_x: {speed}*(1 + sin(theta + 1)/10), v_theta: 0.2*cos(theta) - 0.4}}}}"
    parameters = {"m": m, "r": r, "g": g, "K1": K1, "K2": K2}
    solved = solve(replace_ending(CYLINDER, "boundary", data), *set_option(parameters))

    starts = 0 if face == "x_max" else -2, ANGLES, speed * (1 + np.sin(ANGLES + 1) / 10), 0.2 * np.cos(ANGLES) - 0.4
    _, x, theta, v, w = follow(lambda t, x, theta, v, w: (v, w, -g - K1 * v, -K2 * w), starts, np.linspace(0, 2, 41))
    expected = {"p_x": m * v, "p_theta": m * r**2 * w}
    assert error_on_paths(probe, solved, {"x": x, "theta": theta}, expected, ["theta"]) < SECTION_BOUND


@pytest.mark.parametrize("settings", ["a=-0.8,b=0.6", "m=2,r=0.5,g=2,K1=0.8,K2=1.1,a=-2.5,b=-0.3"])
def test_cylinder_with_constant_data_is_a_lambert_function(solve, settings):
    assert solve(REFERENCE / "cylinder_lambert.yaml", "-set", settings).summary["error_linf"] < SECTION_BOUND


@pytest.mark.parametrize("mu", [0.0121, 0.5])
def test_stream_with_other_masses_and_data(solve, probe, mu):
    data = "{y_min: {p_x: -1.5 + 3*x + 0.2*cos(5*x), p_y: 3 + x - 0.3*sin(2*x)}}"
    solved = solve(replace_ending(PROBLEMS / "threebody_stream.yaml", "boundary", data), "-set", f"mu={mu}")

    def rotating_frame(t, x, y, u, v):
        pulls = [(mass / np.hypot(x - at, y) ** 3, at) for mass, at in [(1 - mu, -mu), (mu, 1 - mu)]]
        drag = 0.2 + 0.6 * np.exp(-(x**2) - y**2) + 0.1 * x
        along_x = 2 * v + x - sum(pull * (x - at) for pull, at in pulls) - drag * (u - y)
        along_y = -2 * u + y - sum(pull * y for pull, _ in pulls) - drag * (v + x)
        return u, v, along_x, along_y

    x = np.linspace(-0.6, 0.8, 21)
    starts = x, 0.6, -0.9 + 3 * x + 0.2 * np.cos(5 * x), 3 - 0.3 * np.sin(2 * x)
    _, x, y, u, v = follow(rotating_frame, starts, np.linspace(0, 0.3, 21))
    assert error_on_paths(probe, solved, {"x": x, "y": y}, {"p_x": u - y, "p_y": v + x}) < SECTION_BOUND


def test_geodesics_that_rise_in_the_half_plane(solve, probe):
    data = "{y_min: {v_x: 0.05*cos(x) - 0.15, v_y: 1 + 0.2*sin(2*x)}}"
    solved = solve(replace_ending(REFERENCE / "hyperbolic.yaml", "boundary", data))
    starts = ANGLES, 0.8, 0.05 * np.cos(ANGLES) - 0.15, 1 + 0.2 * np.sin(2 * ANGLES)
    _, x, y, u, v = follow(
        lambda t, x, y, u, v: (u, v, 2 * u * v / y, (v**2 - u**2) / y), starts, np.linspace(0, 1, 21)
    )
    assert error_on_paths(probe, solved, {"x": x, "y": y}, {"v_x": u, "v_y": v}, ["x"]) < SECTION_BOUND


@pytest.mark.parametrize("m, r, k, Omega0, rate, end", [(3, 0.8, 0.65, -0.7, 0.5, 1), (0.5, 1.2, 0.6, 0.5, 1, -1)])
def test_ball_with_other_parameters_and_data_forward_and_backward(solve, probe, m, r, k, Omega0, rate, end):
    data = f"""
  v_w1: (Omega0*q1 - ({end})*q2 + 0.1*cos(q1 + q2))/r
  v_w2: (Omega0*q2 + ({end})*q1 + 0.1*sin(q1*q2))/r
  v_w3: cos(2*q1 - q2)"""
    problem = replace_ending(PROBLEMS / "ball.yaml", "initial", data).replace("[0, 1]", f"[0, {end}]")
    solved = solve(problem, "-spacetime", *set_option({"m": m, "r": r, "k": k, "Omega0": Omega0, "rate": rate}))

    # Newton's and Euler's laws, with the friction that keeps the point of contact at rest on the table.
    def rolling(t, q1, q2, w1, w2, w3):
        table, inertia = Omega0 + rate * t, m * k**2
        u, v = r * w2 - table * q2, table * q1 - r * w1
        friction = np.array([-rate * q2 - table * v, rate * q1 + table * u]) / (1 / m + r**2 / inertia)
        return u, v, r * friction[1] / inertia, -r * friction[0] / inertia, 0

    q1, q2 = np.mgrid[-0.9:0.9:10j, -0.9:0.9:10j].reshape(2, -1)
    w1 = (Omega0 * q1 - end * q2 + 0.1 * np.cos(q1 + q2)) / r
    w2 = (Omega0 * q2 + end * q1 + 0.1 * np.sin(q1 * q2)) / r
    t, q1, q2, w1, w2, w3 = follow(rolling, (q1, q2, w1, w2, np.cos(2 * q1 - q2)), np.linspace(0, end, 6))
    expected = {"v_w1": w1, "v_w2": w2, "v_w3": w3}
    assert error_on_paths(probe, solved, {"t": t, "q1": q1, "q2": q2}, expected) < SPACETIME_BOUND


@pytest.mark.parametrize("order", [1, 3, 5])
def test_order_on_the_cylinder(solve, order):
    solutions = [solve(CYLINDER, "-order", order, "-points", f"{n + 1},{n}") for n in (64, 128, 256)]
    assert_order([cylinder_error(solved) for solved in solutions], order)


@pytest.mark.parametrize("order, waves, finest", [(1, 2, 257), (3, 8, 257), (5, 24, 1025)])
def test_order_of_oblique_flow_through_two_faces(solve, order, waves, finest):
    options = "-order", order, "-set", f"waves={waves}", "-points"
    sizes = [n for n in (65, 129, 257, 513, 1025) if n <= finest]
    assert_order([solve(shear("x_min", "y_min"), *options, n).summary["error_linf"] for n in sizes], order)


@pytest.mark.parametrize("end, face", [(1, "x_min"), (-0.5, "x_max")])
def test_order_in_time_with_an_inflow_face(solve, end, face):
    problem = f"""
definitions: {{wave: 2 + sin(3*x - 4*t)/2}}
coordinates: {{x: {{range: [0, 1]}}}}
time: {{range: [0, {end}]}}
system:
  hamiltonian: p_x^2/2
  forces: {{x: (3*wave - 4)*cos(3*x - 4*t)/2}}
equation: section
initial: {{p_x: wave}}
boundary: {{{face}: {{p_x: wave}}}}
exact: {{p_x: wave}}
"""
    solutions = [solve(problem, "-spacetime", "-points", n, "-time_points", n) for n in (33, 65, 129)]
    assert_order([solved.summary["error_linf"] for solved in solutions], 5)


@pytest.mark.parametrize(
    "degrees, faces",
    [
        (0, "x_min"),
        (2, "x_min y_min"),
        (90, "y_min"),
        (125, "x_max y_min"),
        (180, "x_max"),
        (225, "x_max y_max"),
        (270, "y_max"),
        (340, "x_min y_max"),
        (180, "all"),
        (300, "all"),
    ],
)
def test_flow_in_every_direction(solve, degrees, faces):
    solved = solve(shear(*faces.split()), "-set", f"angle={degrees}*pi/180", ranks=3 if degrees % 90 else 1)
    assert solved.summary["error_linf"] < SECTION_BOUND


def test_all_yields_to_a_named_face_and_binds_only_where_it_enters(solve):
    problem = shear("x_min") + "  all: {p_x: u + y, p_y: v + 2*y}"  # True on y_min alone.
    assert solve(problem).summary["error_linf"] < SECTION_BOUND


def test_earlier_coordinate_wins_at_a_corner(solve):
    problem = carried((1, 1), 2 * ["{range: [0, 1]}"], dye=0, boundary="{y_min: {p_c: 2}, x_min: {p_c: 1}}")
    dye = solve(problem, "-points", 17, "-order", 1).arrays["p_c"]
    np.testing.assert_allclose(dye[0], 1, atol=1e-3)
    np.testing.assert_allclose(dye[1:, 0], 2, atol=1e-3)


CENTRED = "{range: [-1, 1.2]}"
PERIODIC = "{range: [0, 2*pi], periodic: true}"

KEPLER = """
definitions: {r: "hypot(x, y)"}
coordinates: {x: {range: [0.3, 1.3]}, y: {range: [0.5, 1.5]}}
system: {hamiltonian: (p_x^2 + p_y^2)/2 - 1/r}
equation: section
boundary: {all: {p_x: -y/r^1.5, p_y: x/r^1.5}}
exact: {p_x: -y/r^1.5, p_y: x/r^1.5}
"""

CURVED = {
    "circular orbits": KEPLER,
    "rotation in and out of one face": carried(("-y", "x"), (CENTRED, "{range: [0.3, 1.5]}"), damping=0.5),
    "spiral sink": carried(("-y - x/3", "x - y/3"), (CENTRED, CENTRED), damping=1),
    "saddle": carried(("x", "-y"), (CENTRED, CENTRED), damping=1),
    "closed circles": carried(("-y", "x"), (CENTRED, CENTRED), damping=0.5),
    "closed cells": carried(("sin(x)*cos(y)", "-cos(x)*sin(y)"), (PERIODIC, PERIODIC), damping=0.5, boundary=None),
    "both ways along the last axis": carried((1, "2*sin(y) + x"), (CENTRED, PERIODIC)),
    "both ways along the first axis": carried(("3*y", -1), (PERIODIC, CENTRED)),
}


@pytest.mark.parametrize("name", CURVED)
def test_curved_flow(solve, name):
    runs = [(65, 1), (129, 3)]
    errors = [solve(CURVED[name], "-points", n, ranks=ranks).summary["error_linf"] for n, ranks in runs]
    assert_order(errors, 5)
    assert errors[-1] < SECTION_BOUND


# Per axis: the name, the upper end, the mean momentum, and a factor of W as a formula, a function and a derivative.
AXES = [
    ("a", 1.0, 1.0, "sin(a + 1)", lambda q: np.sin(q + 1), lambda q: np.cos(q + 1)),
    ("b", 0.8, -1.5, "exp(-b)", lambda q: np.exp(-q), lambda q: -np.exp(-q)),
    ("c", 0.7, 2.0, "cosh(c)", np.cosh, np.sinh),
    ("d", 0.6, -0.8, "log(3 + d)", lambda q: np.log(3 + q), lambda q: 1 / (3 + q)),
    ("e", 0.5, -1.2, "1 - e^3", lambda q: 1 - q**3, lambda q: -3 * q**2),
    ("f", 0.4, 0.9, "cos(2*f)", lambda q: np.cos(2 * q), lambda q: -2 * np.sin(2 * q)),
]


@pytest.mark.parametrize(
    "points, ranks",
    [
        ((37,), 3),
        ((25, 14), 3),
        ((11, 26, 9), 3),
        ((17, 9, 16, 8), 4),
        ((10, 9, 8, 7, 25), 3),
        ((9, 8, 7, 7, 8, 7), 1),
    ],
    ids=str,
)
def test_one_to_six_coordinates(solve, points, ranks):
    """The gradient of any W is a section in the potential -|grad W|^2/2."""
    names, ends, means, formulas, functions, derivatives = zip(*AXES[: len(points)], strict=True)
    plane = " + ".join(f"({mean})*{name}" for name, mean in zip(names, means, strict=True))
    gradient = ", ".join(f'p_{name}: "diff(W, {name})"' for name in names)
    problem = f"""
definitions: {{W: {plane} + ({")*(".join(formulas)})/5}}
coordinates: {{{", ".join(f"{name}: {{range: [0, {end}]}}" for name, end in zip(names, ends, strict=True))}}}
system:
  hamiltonian: {" + ".join(f"(p_{name}^2 - diff(W, {name})^2)/2" for name in names)}
equation: section
boundary: {{all: {{{gradient}}}}}
"""
    solved = solve(problem, "-points", ",".join(map(str, points)), ranks=ranks)
    nodes, spacing = get_nodes(solved, *names), np.max(np.divide(ends, np.subtract(points, 1)))
    for a, name in enumerate(names):
        factors = [(derivatives if b == a else functions)[b](q) for b, q in enumerate(nodes)]
        assert np.abs(solved.arrays[f"p_{name}"] - means[a] - np.prod(factors, axis=0) / 5).max() < 3 * spacing**5


@pytest.mark.parametrize("order, points", [(1, "3,3"), (3, "4,5"), (3, "5,17"), (5, "6,6"), (5, "16,7"), (5, "7,23")])
def test_grids_too_small_for_three_ranks_are_exact_for_polynomials(solve, order, points):
    problem = carried((1, -2), 2 * ["{range: [0, 1]}"], dye=f"(x - y/2)^{order} + y")
    assert solve(problem, "-order", order, "-points", points, ranks=3).summary["error_linf"] < 1e-9


@pytest.mark.parametrize(
    "problem", [shear("x_min", "y_min"), CURVED["spiral sink"], CURVED["closed cells"]], ids=["shear", "sink", "cells"]
)
def test_ranks_agree_well_within_the_error(solve, problem):
    one, three = (solve(problem, "-points", "67,50", ranks=ranks) for ranks in (1, 3))
    for name, values in one.arrays.items():
        assert np.abs(three.arrays[name] - values).max() < one.summary["error_linf"] / 5


@on_1_and_3_ranks
@pytest.mark.parametrize("points", [129, 257, 513])
def test_krylov_iterations_do_not_grow_with_the_grid(solve, points, ranks):
    assert 1 <= solve(CYLINDER, "-points", points, ranks=ranks).summary["linear_iterations"] <= 12
