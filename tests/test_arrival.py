"""First arrivals: obstacles, bounds, rough media, currents and games, against closed forms."""

import itertools

import h5py
import numpy as np
import pytest

from accuracy import PROBLEMS, error_on_paths, follow, get_nodes
from failures import assert_failed, on_1_and_3_ranks

ORIGIN = "sources: [{at: [0, 0], S: 0}]"
FLAT = "hypot(p_x, p_y)"


def in_a_box(hamiltonian, rest=ORIGIN, axes="xy", periodic=""):
    ranges = ", ".join(f"{a}: {{range: [-1, 1], periodic: {str(a in periodic).lower()}}}" for a in axes)
    return f'coordinates: {{{ranges}}}\nsystem: {{hamiltonian: "{hamiltonian}"}}\nequation: scalar\nenergy: 1\n{rest}\n'


def get_error(solved, exact, where=lambda *nodes: True, axes="xy"):
    nodes = get_nodes(solved, *axes)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.abs(solved.arrays["S"] - exact(*nodes)).max(where=where(*nodes), initial=0)


def test_way_around_the_disc_converges(solve):
    errors = []
    for n, ranks in (49, 1), (97, 3), (385, 1):
        solved = solve(PROBLEMS / "obstacles.yaml", "-points", n, ranks=ranks)
        errors.append(abs(solved.arrays["S"][5 * (n - 1) // 6, n // 2] - np.sqrt(3) - np.pi / 6))
        assert errors[-1] < 2.5 * 3 / (n - 1)
        x, y = get_nodes(solved, "x", "y")
        is_shut = (np.hypot(x, y) <= 0.5) | (np.hypot(x + 0.6, y + 1.1) <= 0.25)
        assert np.array_equal(np.isposinf(solved.arrays["S"]), is_shut)
    assert errors[1] < 0.65 * errors[0] and errors[2] < 0.4 * errors[1], errors


@pytest.mark.parametrize("order, ranks", [(1, 3), (5, 1)])
def test_maze_with_twenty_turns_converges(solve, order, ranks):
    places = -1 + 2 * np.arange(1, 21) / 21
    walls = [f'"max(abs(x - ({x})), {(-1) ** k}*y - 0.8)"' for k, x in enumerate(places)]  # Of no thickness.
    problem = in_a_box(FLAT, f"sources: [{{at: [-1, -1], S: 0}}]\nobstacles: [{', '.join(walls)}]")
    length = np.hypot(2 / 21, 1.8) * 2 + np.hypot(2 / 21, 1.6) * 19
    solutions = [solve(problem, "-points", n, "-order", order, ranks=ranks) for n in (129, 513)]
    errors = [solved.arrays["S"][-1, -1] - length for solved in solutions]
    assert 0 < errors[1] < min(0.5 * errors[0], 0.01 * length), errors


@pytest.fixture
def in_medium(solve, tmp_path):
    def run(speeds, source, *options, **how):
        axes = "xyz"[: speeds.ndim]
        with h5py.File(tmp_path / "medium.h5", "w") as file:
            file["c"] = speeds
        rest = f"fields: {{c: {{file: medium.h5, dataset: c}}}}\nsources: [{{at: {list(source)}, S: 0}}]"
        problem = in_a_box(f"c*hypot({', '.join('p_' + a for a in axes)})", rest, axes)
        return solve(problem, "-points", ",".join(map(str, speeds.shape)), *options, **how)

    return run


@pytest.mark.parametrize("shape, source", [((129, 97), (0.25, -0.5)), ((33, 25, 41), (0.25, -0.5, 0.13))])
def test_random_speeds_give_bounded_and_symmetric_times(in_medium, shape, source):
    speeds = np.random.default_rng(7).uniform(0.01, 1, shape)
    solved = in_medium(speeds, source)
    times = solved.arrays["S"]
    distance = np.sqrt(
        sum((q - at) ** 2 for q, at in zip(get_nodes(solved, *"xyz"[: len(shape)]), source, strict=True))
    )
    assert np.all(times >= distance / speeds.max() - 1e-12) and np.all(times <= distance / speeds.min() + 1e-12)

    mirrored = in_medium(speeds[::-1], (-source[0], *source[1:]), ranks=3)
    np.testing.assert_allclose(mirrored.arrays["S"][::-1], times, rtol=1e-9)
    np.testing.assert_allclose(in_medium(speeds.T, source[::-1]).arrays["S"].T, times, rtol=1e-9)


def test_first_order_times_solve_godunovs_equations(in_medium):
    """The residual is formed here, from the textbook stencil. Nodes of speed zero are never reached."""
    speeds = np.random.default_rng(3).uniform(0.01, 1, (75, 101))
    speeds[np.random.default_rng(4).random(speeds.shape) < 0.15] = 0
    speeds[35:40, 48:53] = 0.5
    solved = in_medium(speeds, (0, 0), "-order", 1, ranks=3)
    times = solved.arrays["S"]
    padded = np.pad(times, 1, constant_values=np.inf)
    earlier = np.minimum(padded[:-2, 1:-1], padded[2:, 1:-1]), np.minimum(padded[1:-1, :-2], padded[1:-1, 2:])
    is_far = np.hypot(*get_nodes(solved, "x", "y")) > 0.1
    assert np.array_equal(np.isinf(times), (speeds == 0) | np.isinf(np.minimum(*earlier)))
    with np.errstate(invalid="ignore"):
        slopes = [np.maximum(times - first, 0) * (n - 1) / 2 for first, n in zip(earlier, speeds.shape, strict=True)]
        assert np.abs(speeds * np.hypot(*slopes) - 1)[np.isfinite(times) & is_far].max() < 1e-10


@on_1_and_3_ranks
def test_paths_cross_periodic_ends(solve, ranks):
    solved = solve(in_a_box(FLAT, "sources: [{at: [0.8, -0.7], S: 2}]", periodic="xy"), "-points", 96, ranks=ranks)
    x, y = get_nodes(solved, "x", "y")
    dx, dy = np.abs((x - 0.8 + 1) % 2 - 1), np.abs((y + 0.7 + 1) % 2 - 1)
    error = np.abs(solved.arrays["S"] - 2 - np.hypot(dx, dy))
    assert error.max() < 5e-3 and error[np.maximum(dx, dy) < 0.85].max() < 1e-5


@pytest.mark.parametrize("order, bound", [(1, 3e-2), (5, 1e-2)])
def test_bounds_delay_paths_and_start_others(solve, order, bound):
    """No path passes x = 0 before the time 1.5, and a new one starts at x = 0.6 at the time 1.7."""
    rest = "boundary: {x_min: {S: 0}}\nbounds: {lower: 1.5 - 4*abs(x), upper: 1.7 + 3*abs(x - 0.6)}"
    solved = solve(in_a_box(FLAT, rest), "-points", "101,17", "-order", order)

    def exact(x, y):
        return np.where(x < 0, np.maximum(1 + x, 1.5 + 4 * x), np.minimum(1.5 + x, 1.7 + np.abs(x - 0.6)))

    assert get_error(solved, exact) < bound


def boat_time(x, y, u, v):
    along = u * x + v * y
    return np.where(
        np.hypot(x, y) > 0, (x**2 + y**2) / (along + np.sqrt(along**2 + (1 - u**2 - v**2) * (x**2 + y**2))), 0
    )


BOAT = in_a_box(f"{FLAT} + u*p_x + v*p_y", ORIGIN + "\nparameters: {u: 0.5, v: 0.3}")


@pytest.mark.parametrize(
    "problem", [BOAT, BOAT.replace(f"{FLAT} + u*p_x + v*p_y", f"exp({FLAT} + u*p_x + v*p_y - 1)")], ids=["plain", "exp"]
)
def test_boat_in_a_weak_current(solve, problem):
    """The second H is no quadric, though it has the same solution."""
    errors = [get_error(solve(problem, "-points", n), lambda x, y: boat_time(x, y, 0.5, 0.3)) for n in (49, 97)]
    assert errors[1] < min(errors[0] / 16, 1e-6), errors


@pytest.mark.parametrize("u, v, ranks", [(2, 0, 1), (1.2, 1, 3)])
def test_boat_in_a_strong_current_reaches_a_cone(solve, u, v, ranks):
    solved = solve(BOAT, "-points", 129, "-set", f"u={u},v={v}", ranks=ranks)

    def get_depth(x, y):
        return np.hypot(x, y) * (np.arcsin(1 / np.hypot(u, v)) - np.abs(np.angle((x + 1j * y) / (u + 1j * v))))

    depth = get_depth(*get_nodes(solved, "x", "y"))
    assert np.isposinf(solved.arrays["S"][depth < -0.06]).all() and np.isfinite(solved.arrays["S"][depth > 0.02]).all()
    assert get_error(solved, lambda x, y: boat_time(x, y, u, v), lambda x, y: get_depth(x, y) > 0.25) < 2e-3


def test_zermelos_boat_arrives_when_its_extremals_do(solve, probe):
    def sail(t, x, y, heading):
        return np.cos(heading) + 0.8 * y, np.sin(heading), -0.8 * np.cos(heading) ** 2

    t, x, y, _ = follow(sail, (0, 0, np.linspace(0, 6.2, 32)), np.linspace(0, 0.8, 9))
    solved = solve(PROBLEMS / "zermelo.yaml")
    assert error_on_paths(probe, solved, {"x": x, "y": y}, {"S": t}, where=t > 0.25) < 1e-6


def test_double_integrator_converges(solve):
    def exact(x, v):
        side = np.where(x + v * np.abs(v) / 2 > 0, 1, -1)
        return side * v + 2 * np.sqrt(side * x + v**2 / 2)

    def is_compared(x, v):
        return (np.maximum(np.abs(x), np.abs(v)) < 0.6) & (np.abs(x + v * np.abs(v) / 2) > 0.15)

    solutions = [solve(PROBLEMS / "double_integrator.yaml", "-points", n) for n in (33, 129)]
    errors = [get_error(solved, exact, is_compared, "xv") for solved in solutions]
    assert errors[1] < min(errors[0] / 2, 0.08), errors
    x, v = get_nodes(solutions[1], "x", "v")
    overshoot = np.abs(x + v * np.abs(v) / 2) - 1
    assert np.isposinf(solutions[1].arrays["S"][overshoot > 0.15]).all()
    assert np.isfinite(solutions[1].arrays["S"][(overshoot < -0.15) & (np.abs(x) < 0.9)]).all()


@pytest.mark.parametrize("ratio, speed, bound", [(3, 1, 1e-5), (3, 3e8, 1e-5), (3, 1e-15, 1e-5), (10, 1, 1e-2)])
def test_metric_with_a_cross_term_in_any_units(solve, ratio, speed, bound):
    c, s = np.cos(0.5), np.sin(0.5)
    hamiltonian = f"c^2*(({c}*p_x + {s}*p_y)^2 + ({c}*p_y - {s}*p_x)^2/k^2)"
    problem = in_a_box(hamiltonian, ORIGIN + "\nparameters: {k: 1, c: 1}")
    solved = solve(problem, "-points", 161, "-set", f"k={ratio},c={speed}")
    assert speed * get_error(solved, lambda x, y: np.hypot(c * x + s * y, ratio * (c * y - s * x)) / speed) < bound


def test_zero_speed_is_a_wall_in_a_metric_too(solve):
    solved = solve(in_a_box("(abs(x - 0.5) > 0.1)*sqrt(p_x^2 + p_x*p_y + p_y^2)"), "-points", 65)
    assert np.isposinf(solved.arrays["S"][solved.arrays["x"] > 0.4]).all()
    assert get_error(solved, lambda x, y: np.sqrt((x**2 - x * y + y**2) * 4 / 3), lambda x, y: x < 0.2) < 1e-4


@pytest.mark.parametrize("width, still, ranks", [(1, 0, 1), (2, 1, 3)])
def test_wall_of_zero_speed_holds_between_the_nodes(solve, tmp_path, width, still, ranks):
    """The wall is at x = 0.27, where no node is, and has a gap above y = 0.5 in the second solve."""
    speed = "(1 - c)" if still else "c"
    problem = in_a_box(f"{speed}*{FLAT}", ORIGIN + "\nfields: {c: {file: wall.h5, dataset: c}}")
    times = []
    for end in (201, 151):
        with h5py.File(tmp_path / "wall.h5", "w") as file:
            file["c"] = np.full((201, 201), 1.0 - still)
            file["c"][127 : 127 + width, :end] = still
        times.append(solve(problem, "-points", 33, ranks=ranks).arrays["S"])
    assert np.isposinf(times[0][21:]).all() and np.isfinite(times[0][:21]).all()
    assert 0 < times[1][24, 16] - np.hypot(0.27, 0.5) - np.hypot(0.23, 0.5) < 4 / 16  # Spacings, as round an obstacle.


@pytest.mark.parametrize("width", [1, 20])
def test_wall_of_zero_speed_holds_with_friction(solve, tmp_path, width):
    """In and behind it, staying for ever costs the energy over the friction."""
    with h5py.File(tmp_path / "wall.h5", "w") as file:
        file["c"] = np.ones((201, 201))
        file["c"][127 : 127 + width] = 0
    solved = solve(in_a_box(f"c*{FLAT} + S/10", ORIGIN + "\nfields: {c: {file: wall.h5, dataset: c}}"), "-points", 33)
    assert get_error(solved, lambda x, y: 10, lambda x, y: x > 0.3) < 1e-6
    assert get_error(solved, lambda x, y: 10 - 10 * np.exp(-np.hypot(x, y) / 10), lambda x, y: x < 0.1) < 0.01


@pytest.mark.parametrize("drift", [0, 0.4])
def test_dense_metric_on_four_axes_solves_the_control_scheme(solve, drift):
    """At first order, H is the greatest over all velocities, each with the slopes that it comes from."""
    factor = np.array([[1, 0.8, 0, 0.5], [0, 1, -0.7, 0.2], [-0.4, 0, 1, 0.6], [0, 0.3, 0, 1]])
    terms = [" + ".join(f"({value})*p_{a}" for value, a in zip(row, "xyzw", strict=True)) for row in factor]
    sources = [[0.25, 0, -0.25, 0], [-0.5, 0.5, 0.5, 0.25]]
    rest = f"parameters: {{u: 0.1}}\nsources: [{{at: {sources[0]}}}, {{at: {sources[1]}, S: 0.1}}]"
    problem = in_a_box(f"hypot({', '.join(terms)}) + u*p_x", rest, "xyzw")
    times = solve(problem, "-points", 9, "-order", 1, "-set", f"u={drift}").arrays["S"]
    inner = (slice(1, -1),) * 4
    lower, upper = (
        np.stack([4 * k * (times - np.roll(times, k, a))[inner].ravel() for a in range(4)]) for k in (1, -1)
    )
    greatest = np.full(lower.shape[1], -np.inf)
    for sides in itertools.product((-1, 0, 1), repeat=4):
        moves = np.array(sides) != 0
        slopes = np.where(np.array(sides)[:, None] > 0, lower, upper) * moves[:, None]
        # Controls of unit length, as near the slopes as stillness along the other axes allows.
        stillness = np.linalg.pinv(factor.T[~moves])
        base = stillness @ -np.array([drift, 0, 0, 0])[~moves]
        wish = (np.eye(4) - stillness @ factor.T[~moves]) @ factor @ slopes
        controls = base[:, None] + wish * np.sqrt(1 - base @ base) / (np.linalg.norm(wish, axis=0) + 1e-12)
        velocity = factor.T @ controls + np.array([[drift], [0], [0], [0]])
        gains = np.where(velocity > 0, lower, upper) * velocity
        greatest = np.maximum(greatest, gains.sum(axis=0))
    nodes = np.stack(np.meshgrid(*[np.linspace(-0.75, 0.75, 7)] * 4, indexing="ij"), axis=-1).reshape(-1, 1, 4)
    has_ray = np.linalg.norm(nodes - sources, axis=-1).min(axis=1) < 0.51
    assert np.abs(greatest - 1)[~has_ray].max() < 1e-6


def test_metric_of_rank_two_on_four_axes(solve):
    """In the Engel group, no path is shorter than its shadow on the plane, and those along x and y are straight."""
    engel = "hypot(p_x - y/2*p_z - (z/2 + x*y/12)*p_w, p_y + x/2*p_z + x^2/12*p_w)"
    solved = solve(in_a_box(engel, "sources: [{at: [0, 0, 0, 0]}]", "xyzw"), "-points", 9, "-order", 1)
    x, y, z, w = np.broadcast_arrays(*get_nodes(solved, *"xyzw"))
    excess = solved.arrays["S"] - np.hypot(x, y)
    assert np.isfinite(excess).mean() > 0.99 and excess.min() > -0.36  # The source takes the nodes within one cell.
    assert np.abs(excess[(x * y == 0) & (z == 0) & (w == 0)]).max() < 0.26


def test_dubins_car_does_not_depend_on_the_ranks(solve):
    """It cannot reach all of the box, and the edge of what it can is smeared."""
    car = "cos(pi*z)*p_x + sin(pi*z)*p_y + 4/pi*abs(p_z)"
    problem = in_a_box(car, "sources: [{where: 'hypot(x, y) < 0.15'}]", "xyz", periodic="z")
    one, three = (solve(problem, "-points", 24, ranks=ranks).arrays["S"] for ranks in (1, 3))
    assert 0 < np.isinf(one).mean() < 0.2
    np.testing.assert_allclose(three, one, rtol=0, atol=1e-4)


def test_heisenberg_distance_converges_on_any_ranks(solve):
    """The shortest way to the height z goes round a circle of that area."""
    problem = in_a_box("hypot(p_x - y/2*p_z, p_y + x/2*p_z)", "sources: [{at: [0, 0, 0]}]", "xyz")
    times = {n: solve(problem, "-points", n).arrays["S"] for n in (21, 41)}
    errors = {n: np.abs(times[n][n // 2, n // 2] - 2 * np.sqrt(np.pi * np.abs(np.linspace(-1, 1, n)))) for n in times}
    assert errors[41].mean() < min(0.2, 0.7 * errors[21].mean())
    assert np.abs(solve(problem, "-points", 21, ranks=3).arrays["S"] - times[21]).max() < 1e-5


@pytest.mark.parametrize(
    "hamiltonian, exact",
    [("p_x", lambda x, y: 1 + x), (f"2 - {FLAT}", lambda x, y: np.maximum(np.abs(x), np.abs(y)) - 1)],
    ids=["stream", "concave"],
)
def test_data_on_all_faces_binds_where_paths_enter(solve, hamiltonian, exact):
    assert get_error(solve(in_a_box(hamiltonian, "boundary: {all: {S: 0}}"), "-points", 65), exact) < 0.02


@pytest.mark.parametrize(
    "hamiltonian, exact",
    [(f"{FLAT} + S", lambda r: 1 - np.exp(-r)), (f"2*exp(-S)*{FLAT}", lambda r: -np.log(1 - r / 2))],
    ids=["discount", "rising speed"],
)
def test_hamiltonian_that_depends_on_the_time(solve, hamiltonian, exact):
    solved = solve(in_a_box(hamiltonian, ORIGIN + '\nobstacles: ["abs(x - 0.9)"]'), "-points", 65)
    assert get_error(solved, lambda x, y: exact(np.hypot(x, y)), lambda x, y: x < 0.6) < 2e-6
    assert np.isposinf(solved.arrays["S"][solved.arrays["x"] > 0.9]).all()


GAMES = {"pieces": "abs(p_x + p_y)/2", "smooth": "sqrt(((p_x + p_y)/2)^2 + (p_x^2 + p_y^2)/100)"}


@pytest.mark.parametrize("name, extra", [("pieces", 0), ("smooth", 0.01)])
def test_nonconvex_game_is_hopfs_formula(solve, name, extra):
    """From a convex target, S is the greatest of the linear solutions that lie below zero on it."""
    problem = in_a_box(f"{FLAT} - {GAMES[name]}", 'sources: [{where: "hypot(x, y) - 0.25", S: 0}]')
    angle = np.linspace(0, 2 * np.pi, 1441)[:, None, None]
    speed = 1 - np.sqrt((np.cos(angle) + np.sin(angle)) ** 2 / 4 + extra)

    def exact(x, y):
        return np.maximum(((x * np.cos(angle) + y * np.sin(angle) - 0.25) / speed).max(axis=0), 0)

    errors = [get_error(solve(problem, "-points", n), exact, lambda x, y: np.hypot(x, y) < 0.8) for n in (33, 129)]
    assert errors[1] < min(errors[0] / 2.5, 0.05), errors


@pytest.mark.parametrize(
    "axes, points, ranks, bound", [("x", 33, 1, 1e-12), ("xyzw", 17, 3, 3e-3), ("xyzwuv", 7, 1, 0.05)]
)
def test_one_to_six_axes(solve, axes, points, ranks, bound):
    problem = in_a_box(" + ".join(f"p_{a}^2" for a in axes), f"sources: [{{at: {[0] * len(axes)}, S: 0}}]", axes)
    solved = solve(problem, "-points", points, ranks=ranks)
    assert get_error(solved, lambda *q: np.sqrt(sum(x**2 for x in q)), axes=axes) < bound


def test_paths_turn_back_where_the_energy_runs_out(solve):
    solved = solve(in_a_box("p_x^2 + p_y^2 + 2*(x^2 + y^2)"), "-points", 97)
    radius = np.hypot(*get_nodes(solved, "x", "y")) * np.sqrt(2)
    assert np.isposinf(solved.arrays["S"][radius > 1.001]).all()
    inner = np.minimum(radius, 1)
    exact = (inner * np.sqrt(1 - inner**2) + np.arcsin(inner)) / 8**0.5
    assert np.abs(solved.arrays["S"] - exact)[radius < 0.8].max() < 1e-5


@pytest.mark.parametrize("name, order, leg", [("obstacles", 1, 1), ("obstacles", 5, 5), ("double_integrator", 5, 9)])
def test_resumed_solve_is_the_unbroken_one(solve, hamjac, tmp_path, name, order, leg):
    problem, options = PROBLEMS / f"{name}.yaml", ("-points", 33, "-order", order)
    whole = solve(problem, *options)
    command, stops = ("solve", problem, "-checkpoint", "saved", *options), 0
    while (process := hamjac(*command, "-o", "resumed.h5", "-max_steps", leg)).returncode == 75 and stops < 30:
        command, stops = ("resume", "saved"), stops + 1
    assert process.returncode == 0 and stops > 1, process.stderr
    with h5py.File(tmp_path / "resumed.h5") as file:
        assert np.array_equal(file["S"], whole.arrays["S"])


FAILURES = {
    "source outside the box": (FLAT, 'sources: [{where: "hypot(x - 3, y) - 1", S: 0}]', 2, "source"),
    "undefined speed": (f"sqrt(hypot(x - 0.5, y) - 0.1)*{FLAT}", ORIGIN, 2, "not finite"),
    "negative speed": (f"if(hypot(x - 0.5, y) < 0.01, -1, 1)*{FLAT}", ORIGIN, 3, "x = 0.5, y = 0"),
    "no energy at the source": ("p_x^2 + p_y^2 + 2", ORIGIN, 3, "exceeds the energy"),
}


@on_1_and_3_ranks
@pytest.mark.parametrize("hamiltonian, rest, status, phrase", FAILURES.values(), ids=FAILURES)
def test_problem_without_arrivals_fails(fail, hamiltonian, rest, status, phrase, ranks):
    assert_failed(fail(in_a_box(hamiltonian, rest), "-points", 33, ranks=ranks), status, phrase)
