"""The scalar equation: smooth solutions at full order, and viscosity solutions with kinks."""

import numpy as np
import pytest

from accuracy import PROBLEMS, SCALAR_BOUND, assert_order, error_on_paths, follow, get_nodes, set_option

at_each_order = pytest.mark.parametrize("order", [1, 3, 5])

INFLOW_DATA = "boundary: {x_min: {S: W}, y_max: {S: W}}"


def steady(hamiltonian, data=INFLOW_DATA, friction=0):
    """A problem whose potential makes W the solution. `hamiltonian` is a pattern in {p}, {q} and {S}."""
    at_solution = hamiltonian.format(p="diff(W, x)", q="diff(W, y)", S="W")
    return f"""
definitions: {{W: 2*x - 1.5*y + sin(2*x + y)/5 + cos(x - 2*y)/8}}
coordinates: {{x: {{range: [0, 1]}}, y: {{range: [0, 1.3]}}}}
system:
  hamiltonian: {hamiltonian.format(p="p_x", q="p_y", S="S")} - ({at_solution}) - {friction}*W
  forces: {{x: -{friction}*p_x, y: -{friction}*p_y}}
equation: scalar
exact: {{S: W}}
{data}
"""


# The flow starts at the minima of S and ends at its maxima, so it turns along both axes.
HILLS = """
definitions: {W: sin(x)/4 + cos(x + y)/8}
coordinates:
  x: {range: [0, 2*pi], periodic: true}
  y: {range: [0, 2*pi], periodic: true}
system:
  hamiltonian: (p_x^2 + p_y^2 - diff(W, x)^2 - diff(W, y)^2)/2 - 2*W
  forces: {x: -2*p_x, y: -2*p_y}
equation: scalar
exact: {S: W}
"""

SMOOTH = {
    "separable": steady("({p}^2 + {q}^2)/2"),
    "data on every face": steady("({p}^2 + {q}^2)/2", data="boundary: {all: {S: W}}"),
    "cross terms": steady("({p}^2 + {p}*{q}/2 + {q}^2)/2"),
    "norm": steady("(1 + x*y/2)*hypot({p}, {q})"),
    "norm with a current": steady("sqrt({p}^2 + {p}*{q}/2 + 2*{q}^2) + {p}/4"),
    "depends on S": steady("({p}^2 + {q}^2)/2 + exp({S}/2)"),
    "friction": steady("({p}^2 + {q}^2)/2 + y*{p} - x*{q}", friction=0.7),
    "hills without faces": HILLS,
}


@at_each_order
@pytest.mark.parametrize("name", SMOOTH)
def test_smooth_solution(solve, name, order):
    runs = [(41, 1), (81, 3 if order == 5 else 1)]
    solutions = [solve(SMOOTH[name], "-order", order, "-points", n, ranks=ranks) for n, ranks in runs]
    assert_order([solved.summary["error_linf"] for solved in solutions], order)


@at_each_order
@pytest.mark.parametrize("end, face", [(1, "x_min"), (-1, "x_max")], ids=["forward", "backward"])
def test_smooth_solution_in_time(solve, end, face, order):
    problem = f"""
definitions: {{W: 1.5*x + sin(3*x - 2*t)/5 + t^2}}
coordinates: {{x: {{range: [0, 1]}}}}
time: {{range: [0, {end}]}}
system:
  hamiltonian: (p_x^2 - diff(W, x)^2)/2 - diff(W, t)
equation: scalar
initial: {{S: W}}
boundary: {{{face}: {{S: W}}}}
exact: {{S: W}}
"""
    solutions = [solve(problem, "-spacetime", "-order", order, "-points", n, "-time_points", n) for n in (41, 81)]
    assert_order([solved.summary["error_linf"] for solved in solutions], order)


@pytest.mark.parametrize("mu, k", [(0, 0.6), (0.0121, 2), (0.3, 1.3)])
def test_threebody_with_other_masses_and_drag(solve, probe, mu, k):
    solved = solve(PROBLEMS / "threebody_scalar.yaml", *set_option({"mu": mu, "k": k}))

    # In the inertial frame, as complex numbers.
    def get_bodies(t):
        return [(1 - mu, -mu * np.exp(1j * t)), (mu, (1 - mu) * np.exp(1j * t))]

    def fall(t, x, y, u, v):
        pull = sum(mass * (at - x - 1j * y) / np.abs(at - x - 1j * y) ** 3 for mass, at in get_bodies(t))
        return u, v, pull.real - k * u, pull.imag - k * v

    # Drag makes dust that starts at rest far away forget its start. Paths do not cross outside the masses' orbits.
    start = 5 * np.exp(1j * np.linspace(0, 6, 9))
    duration = k * (5**3 - 1.5**3) / 3 + 2 / k  # Down to the radius 1.5 at the terminal speed, and the lag.
    t, x, y, u, v = follow(fall, (start.real, start.imag, 0, 0), np.linspace(0, duration, 400))
    place = x + 1j * y
    potential = -sum(mass / np.abs(at - place) for mass, at in get_bodies(t))
    S = -((u**2 + v**2) / 2 - (x * v - y * u) + potential) / k
    turned = place * np.exp(-1j * t)
    is_compared = (np.abs(place) > 1.5) & (np.abs(place) < 2.4)  # Farther out, the error of the far field shows.
    assert error_on_paths(probe, solved, {"x": turned.real, "y": turned.imag}, {"S": S}, [], is_compared) < SCALAR_BOUND


def unit_speed(boundary, hamiltonian="hypot(p_x, p_y)"):
    return f"""
coordinates:
  x: {{range: [0, 2], points: 81}}
  y: {{range: [0, 1], points: 41}}
system:
  hamiltonian: {hamiltonian}
equation: scalar
energy: 1
boundary: {boundary}
"""


SPACING = 1 / 40


def assert_first_arrival(solved, arrivals):
    """S is the least of some linear functions: within a spacing at the kinks, and far closer away from them."""
    first, second = np.sort(arrivals, axis=0)[:2]
    error = np.abs(solved.arrays["S"] - first)
    assert error.max() < SPACING
    assert error[second - first > 10 * SPACING].max() < SPACING / 100


@at_each_order
@pytest.mark.parametrize("hamiltonian, ranks", [("hypot(p_x, p_y)", 1), ("p_x^2 + p_y^2", 3)])
def test_distance_to_the_faces_of_a_box(solve, hamiltonian, ranks, order):
    solved = solve(unit_speed("{all: {S: 0}}", hamiltonian), "-order", order, ranks=ranks)
    x, y = get_nodes(solved, "x", "y")
    assert_first_arrival(solved, [x, 2 - x, y, 1 - y])


@at_each_order
@pytest.mark.parametrize("late", [0.73, 5])
def test_earlier_arrival_overrides_the_data(solve, late, order):
    solved = solve(unit_speed(f"{{x_min: {{S: 0}}, x_max: {{S: {late}}}, y_max: {{S: 0.9}}}}"), "-order", order)
    x, y = get_nodes(solved, "x", "y")
    assert_first_arrival(solved, [x, late + 2 - x, 1.9 - y])


@at_each_order
def test_face_without_data_lets_no_path_in(solve, order):
    """A plane front would enter through y_min too. In its shadow the first path comes from the corner."""
    solved = solve(unit_speed("{x_min: {S: 0.6*y}}"), "-order", order)
    x, y = get_nodes(solved, "x", "y")
    expected = np.where(0.8 * y > 0.6 * x, 0.8 * x + 0.6 * y, np.hypot(x, y))
    assert np.abs(solved.arrays["S"] - expected).max() < SPACING


def evolving(coordinate, end, hamiltonian, initial):
    return f"""
coordinates: {{x: {coordinate}}}
time: {{range: [0, {end}]}}
system: {{hamiltonian: "{hamiltonian}"}}
equation: scalar
initial: {{S: "{initial}"}}
"""


@pytest.mark.parametrize("order, kink_bound, smooth_bound", [(1, 5e-2, 5e-2), (3, 1e-2, 1e-4), (5, 1e-2, 1e-5)])
@pytest.mark.parametrize("sense, ranks", [(1, 1), (-1, 3)], ids=["forward", "backward"])
def test_burgers_after_its_kink_is_the_hopf_lax_formula(solve, sense, ranks, order, kink_bound, smooth_bound):
    """With -S for S and -t for t, the problem that runs backward is the one that runs forward."""
    end = 2 / np.pi**2
    axis = "{range: [-1, 1], points: 160, periodic: true}"
    problem = evolving(axis, sense * end, f"(1 + ({sense})*p_x)^2/2", f"-({sense})*cos(pi*x)")
    solved = solve(problem, "-spacetime", "-time_points", 65, "-order", order, ranks=ranks)

    x, velocity = solved.arrays["x"], np.linspace(1 - np.pi, 1 + np.pi, 20001)[:, None]
    expected = np.min(end * (velocity**2 / 2 - velocity) - np.cos(np.pi * (x - end * velocity)), axis=0)
    error = np.abs(sense * solved.arrays["S"][-1] - expected)
    assert error.max() < kink_bound
    assert error[np.abs((x - end) % 2 - 1) > 0.2].max() < smooth_bound  # The kink moves from x = 1 at unit speed.


@at_each_order
def test_nonconvex_riemann_problem_is_hopfs_formula(solve, order):
    """A scheme that is not monotone at the kink may converge to another solution, so the error must keep falling."""
    problem = evolving("{range: [-4, 4]}", 1, "(p_x^2 - 1)*(p_x^2 - 4)/4", "-2*abs(x)")
    slope = np.linspace(-2, 2, 4001)[:, None]
    errors = []
    for n in 81, 321:
        solved = solve(problem, "-spacetime", "-points", n, "-time_points", n // 2 + 1, "-order", order)
        expected = np.min(slope * solved.arrays["x"] - (slope**2 - 1) * (slope**2 - 4) / 4, axis=0)
        errors.append(np.abs(solved.arrays["S"][-1] - expected).max())
    assert errors[1] < min(errors[0] / 2, 0.1), errors
