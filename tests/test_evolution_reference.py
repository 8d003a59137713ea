"""Stepping in time: the tables in tests/reference, and what the bundled problems tell their reader to look for."""

import numpy as np
import pytest

from accuracy import PROBLEMS, REFERENCE, assert_table, error_on_paths, follow, get_nodes
from files import read_json

BOUNDS = {
    "ball_constant": 1e-5,
    "ball_ramp": 1e-5,
    "ball_paper_ramp": 1e-5,
    "disk": 1e-3,
    "caustic": 2e-5,
    "burgers": 1e-5,
    "nonconvex": 1e-5,
}


@pytest.mark.parametrize("name", BOUNDS)
def test_table(solve, probe, name):
    solved = solve(REFERENCE / f"{name}.yaml")
    assert solved.summary["steps"] > 0 and solved.summary["nonlinear_iterations"] == 0
    assert_table(probe, solved, name, BOUNDS[name])


@pytest.mark.parametrize("method", ["arkimex", "bdf", "cn"])
@pytest.mark.parametrize("name", ["ball_constant", "ball_ramp"])
def test_table_with_implicit_steps(solve, probe, name, method):
    solved = solve(REFERENCE / f"{name}.yaml", "-ts_type", method)
    assert solved.summary["nonlinear_iterations"] >= solved.summary["steps"] > 0
    assert_table(probe, solved, name, BOUNDS[name])


def test_disks_keep_their_constants(solve, probe):
    def rate(t, x, y, theta, phi, roll, turn):
        return roll * np.cos(phi), roll * np.sin(phi), roll, turn, 0, -0.4 * np.cos(phi) * turn

    x, y, theta, phi = np.random.default_rng(1).uniform(0, 2 * np.pi, (4, 40))
    roll, turn = 1 + 0.1 * np.sin(x) * np.cos(theta), 1 - 0.4 * np.sin(phi) + 0.1 * np.cos(y)
    t, *path, roll, _ = follow(rate, (x, y, theta, phi, roll, turn), np.linspace(0, 1, 5))
    angles = dict(zip(["x", "y", "theta", "phi"], path, strict=True))
    expected = {"p_theta": 1.5 * roll, "turning_constant": (1 + 0.1 * np.cos(y[:, None]) + 0 * t) / 4}
    solved = solve(PROBLEMS / "disk.yaml", "-snapshots", 4)
    assert error_on_paths(probe, solved, {"t": t, **angles}, expected, periodic=angles.keys()) < 1e-4


def test_steady_section_of_the_disk_stays_put(solve):
    arrays = solve(PROBLEMS / "disk.yaml", "-set", "ripple=0", "-points", "8,8,8,64").arrays
    assert np.abs(arrays["p_theta"] - 1.5).max() < 1e-12
    assert np.abs(arrays["p_phi"] - (0.25 - 0.1 * np.sin(arrays["phi"]))).max() < 1e-7


def test_particle_from_the_origin_keeps_its_invariant(solve, probe):
    solved = solve(PROBLEMS / "particle.yaml")
    # It moves by v_y = exp(-t) and v_x = exp(-t)/sqrt(1 + y^2).
    y = 1 - 1 / np.e
    table = probe(solved.path, {"x": [np.arcsinh(y)], "y": [y], "z": [np.hypot(1, y) - 1]})
    np.testing.assert_allclose([table["invariant"], table["v_y"]], [[1], [1 / np.e]], atol=2e-5)


def test_dust_crosses_unless_the_drag_wins(hamjac, solve, tmp_path):
    process = hamjac("solve", PROBLEMS / "caustic.yaml", "-snapshots", 10, "-json", "summary.json")
    assert process.returncode == 3
    caustic = read_json(tmp_path / "summary.json")["caustic"]
    assert caustic == pytest.approx({"t": 2 * np.log(2), "x": np.pi + 0.5, "y": np.pi}, abs=0.03)
    assert solve(PROBLEMS / "caustic.yaml", "-set", "K=2").arrays["t"][-1] == 2


def test_air3d_bulges_head_on_and_keeps_the_disc_on_parallel_courses(solve):
    solved = solve(PROBLEMS / "air3d.yaml", "-snapshots", 7)
    S, (x, y) = solved.arrays["S"], get_nodes(solved, "x", "y")
    assert (np.diff(S, axis=0) < 1e-14).all()
    mirror_image = np.roll(S[:, :, ::-1, ::-1], 1, axis=3)
    assert np.abs(S - mirror_image)[np.abs(S) < 1].max() < 0.01

    # On a parallel course the evader copies each turn, and the distance stays as it is.
    distance = np.hypot(x, y)
    assert np.abs(S[-1, :, :, 0] - (distance - 5))[np.abs(distance - 5) < 1].max() < 0.25
    head_on = S[-1, :, 20, 32]
    assert np.interp(0, head_on[-12:], x[-12:, 0]) == pytest.approx(17.7, abs=0.2)
    assert set(np.unique(solved.arrays["evader_turn"])) >= {-1, 1}


def test_rockets_match_their_closed_form(solve):
    solved = solve(PROBLEMS / "rockets.yaml")
    nodes = np.random.default_rng(1).integers(0, 11, (6, 20000))
    state = np.array([solved.arrays[name][index] for name, index in zip("xyzuvw", nodes, strict=True)])[..., None]
    s = np.linspace(0, 0.6, 61)
    expected = np.maximum(np.linalg.norm(state[:3] + state[3:] * s, axis=0) - s**2 / 2, 0).min(axis=1) - 1.5
    error = np.abs(solved.arrays["S"][-1][tuple(nodes)] - expected)[np.abs(expected) < 0.3]
    assert error.mean() < 0.005 and error.max() < 0.06
