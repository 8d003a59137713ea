"""The tables in tests/reference, and what the bundled problems tell their reader to look for."""

import numpy as np
import pytest

from accuracy import (
    PROBLEMS,
    REFERENCE,
    SCALAR_BOUND,
    SECTION_BOUND,
    SPACETIME_BOUND,
    assert_table,
    error_on_paths,
    get_nodes,
)

CASES = {
    "cylinder": [SECTION_BOUND],
    "cylinder_lambert": [SECTION_BOUND],
    "threebody_section": [SECTION_BOUND],
    "hyperbolic": [SECTION_BOUND],
    "threebody_scalar": [SCALAR_BOUND],
    "threebody_radial": [SCALAR_BOUND],
    "ball_constant": [SPACETIME_BOUND, "-spacetime"],
    "ball_ramp": [SPACETIME_BOUND, "-spacetime"],
    "ball_paper_ramp": [SPACETIME_BOUND, "-spacetime"],
}


@pytest.mark.parametrize("ranks", [1, 2, 3])
@pytest.mark.parametrize("name", CASES)
def test_table(solve, probe, name, ranks):
    bound, *options = CASES[name]
    assert_table(probe, solve(REFERENCE / f"{name}.yaml", *options, ranks=ranks), name, bound)


def test_cylinder_nears_its_terminal_speed_while_the_swirl_decays(solve):
    arrays = solve(PROBLEMS / "cylinder.yaml").arrays
    excess = np.abs(arrays["p_x"] + 1 / 0.5)
    for by_height in excess.max(axis=1), arrays["p_theta"].max(axis=1):
        assert (np.diff(by_height) > 0).all()
    fastest_at_bottom, fastest_at_top = arrays["theta"][arrays["p_theta"][[0, -1]].argmax(axis=1)]
    assert fastest_at_bottom > fastest_at_top + 0.5


def test_cylinder_without_friction_keeps_each_energy(solve, probe):
    solved = solve(PROBLEMS / "cylinder.yaml", "-set", "K1=0,K2=0")
    angle, t = np.meshgrid(np.linspace(0, 6, 20), np.linspace(0, 1.5, 20))
    fall, swirl = -1 - 0.3 * np.cos(angle), 0.5 + 0.25 * np.sin(angle)
    points = {"x": fall * t - t**2 / 2, "theta": angle + swirl * t}
    expected = {"total_energy": (fall**2 + swirl**2) / 2}
    assert error_on_paths(probe, solved, points, expected, periodic=["theta"]) < SECTION_BOUND


def test_stream_fans_out_and_bends_to_the_right(solve):
    solved = solve(PROBLEMS / "threebody_stream.yaml")
    x, y = get_nodes(solved, "x", "y")
    u, v = solved.arrays["p_x"] + y, solved.arrays["p_y"] - x
    assert (u[0] < 0).all() and (u[-1] > 0).all() and (v > 0).all()
    turn_by_x, turn_by_y = np.gradient(np.arctan2(v, u), solved.arrays["x"], solved.arrays["y"])
    assert (u * turn_by_x + v * turn_by_y < 0).all()


def test_scalar_threebody_peaks_at_the_large_mass_and_has_a_kink_behind_the_small_one(solve):
    arrays = solve(PROBLEMS / "threebody_scalar.yaml").arrays
    S, x, y, spacing = arrays["S"], arrays["x"], arrays["y"], 8 / 256
    i, j = np.unravel_index(S.argmax(), S.shape)
    assert np.hypot(x[i] + 0.1, y[j]) < spacing

    # Where S is smooth, its slope changes by a few spacings at most from cell to cell.
    slope_drop = -np.diff(S[(x > 0.6) & (x < 0.85)], 2, axis=1) / spacing
    assert (slope_drop.max(axis=1) > 5 * spacing).all()
    assert (y[1:-1][slope_drop.argmax(axis=1)] < 0).all()


def test_scalar_threebody_with_one_mass_is_radial(solve, probe):
    angles = np.linspace(0, 6, 25)
    radius, angle = (grid.ravel() for grid in np.meshgrid([0.7, 1.5, 3], angles, indexing="ij"))
    solved = solve(PROBLEMS / "threebody_scalar.yaml", "-set", "mu=0")
    circles = probe(solved.path, {"x": radius * np.cos(angle), "y": radius * np.sin(angle)})["S"].reshape(3, -1)
    assert np.ptp(circles, axis=1).max() < SCALAR_BOUND


def test_balls_spread_on_circles_and_keep_their_spin(solve, probe):
    solved = solve(PROBLEMS / "ball.yaml", "-spacetime")
    for velocity in solved.arrays["v_q1"], solved.arrays["v_q2"].swapaxes(1, 2):
        assert (velocity[:, 0] < 0).all() and (velocity[:, -1] > 0).all()

    q1, q2, t = np.meshgrid(*2 * [np.linspace(-0.9, 0.9, 10)], np.linspace(0, 1, 5))
    w1, w2 = 1.5 * q1 - 0.8 * q2 + 0.1 * np.sin(2 * q1 + q2), 0.8 * q1 + 1.5 * q2 + 0.1 * np.cos(q1 - 2 * q2)
    spin = 0.5 + np.sin(2 * q1) * np.cos(3 * q2)

    # In the complex plane, a rotation is a product.
    table_rate = 1.5
    first_velocity, turning = w2 - 1j * w1 + 1j * table_rate * (q1 + 1j * q2), 2j / 7 * table_rate
    velocity = first_velocity * np.exp(turning * t)
    centre = q1 + 1j * q2 + (velocity - first_velocity) / turning
    expected = {"v_q1": velocity.real, "v_q2": velocity.imag, "p_w3": 2 / 5 * spin}
    assert error_on_paths(probe, solved, {"t": t, "q1": centre.real, "q2": centre.imag}, expected) < SPACETIME_BOUND
