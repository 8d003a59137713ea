"""Hamiltonian morphisms, and solutions that are carried along them."""

import numpy as np
import pytest

from accuracy import PROBLEMS, REFERENCE
from failures import assert_failed, on_1_and_3_ranks
from files import read_arrays

pytest_plugins = ["checking"]

SPHERE, ROTATIONS = PROBLEMS / "chaplygin.yaml", PROBLEMS / "chaplygin_so3.yaml"

# The ball before compression, in the coordinates' own frame. (s1, s2) is its angular velocity in fixed axes.
ON_THE_PLANE = """
parameters: {m: 1, R: 1, I1: 0.3, I2: 0.4, I3: 0.55}
definitions:
  w1: v_phi*sin(theta)*sin(psi) + v_theta*cos(psi)
  w2: v_phi*sin(theta)*cos(psi) - v_theta*sin(psi)
  w3: v_phi*cos(theta) + v_psi
  s1: v_theta*cos(phi) + v_psi*sin(theta)*sin(phi)
  s2: v_theta*sin(phi) - v_psi*sin(theta)*cos(phi)
coordinates: [x, y, phi, theta, psi]
system:
  lagrangian: (I1*w1^2 + I2*w2^2 + I3*w3^2)/2 + m*(v_x^2 + v_y^2)/2
  constraints: {v_x: R*s2, v_y: -R*s1}
reduction: {v_w1: w1, v_w2: w2, v_w3: w3}
"""

PLANE = """
parameters: {drag: 0, skew: 0}
coordinates:
  x: {range: [0.5, 1.2], points: 17}
  y: {range: [0.5, 1.2], points: 17}
system: {hamiltonian: (p_x^2 + p_y^2)/2, forces: {x: -drag*p_x, y: -drag*p_y}}
equation: section
reduction: {r: "hypot(x, y)", p_r: "(x*p_x + y*p_y)/hypot(x, y)", p_turn: x*p_y - y*p_x + skew*x}
"""

RADIAL = """
definitions: {outward: sqrt(1 - 0.09/r^2)}
coordinates: {r: {range: [0.6, 1.8], points: 65}}
system: {frame: {r: {r: 1}, turn: {}}, hamiltonian: (p_r^2 + p_turn^2/r^2)/2}
equation: section
boundary: {r_min: {p_r: outward, p_turn: 0.3}}
exact: {p_r: outward, p_turn: 0.3}
"""


@pytest.mark.parametrize(
    ("full", "reduced"),
    [(ON_THE_PLANE, ROTATIONS), (ON_THE_PLANE, SPHERE), (ROTATIONS, SPHERE)],
    ids=["compression", "both", "reduction"],
)
def test_the_balls_reductions_are_morphisms(check, full, reduced):
    assert all(check(full, "-reduced", reduced, "-set", "m=2").summary["reduction"].values())


def test_each_condition_can_fail(check, tmp_path):
    def find_failures(*arguments):
        return {key for key, holds in check(*arguments).summary["reduction"].items() if not holds} - {"morphism"}

    (tmp_path / "radial.yaml").write_text(RADIAL)
    assert check(PLANE, "-reduced", "radial.yaml").summary["reduction"]["lifts_exact"] is True
    assert find_failures(PLANE, "-reduced", "radial.yaml") == set()
    assert find_failures(PLANE, "-reduced", "radial.yaml", "-set", "drag=0.1") == {"motion"}
    assert find_failures(PLANE, "-reduced", "radial.yaml", "-set", "skew=0.1") == {"bracket", "hamiltonian", "motion"}
    assert "linear" in find_failures(PLANE.replace("skew*x", "p_x^2"), "-reduced", "radial.yaml")
    assert check(ROTATIONS, "-reduced", PROBLEMS / "ellipsoid.yaml").summary["reduction"]["morphism"] is False


@on_1_and_3_ranks
def test_a_solution_is_lifted(check, solve, hamjac, tmp_path, ranks):
    radial = solve(RADIAL, name="radial")
    check(PLANE, "-reduced", radial.path, "-carry", "lifted.h5", ranks=ranks)
    lifted = read_arrays(tmp_path / "lifted.h5")
    x, y = np.meshgrid(lifted["x"], lifted["y"], indexing="ij")
    outward, turning = np.sqrt(x**2 + y**2 - 0.09) / (x**2 + y**2), 0.3 / (x**2 + y**2)
    np.testing.assert_allclose(
        [lifted["p_x"], lifted["p_y"]], [outward * x - turning * y, outward * y + turning * x], atol=1e-6
    )

    process = hamjac("check", "checked.yaml", "-reduced", radial.path, "-carry", "no.h5", "-set", "drag=1", ranks=ranks)
    assert_failed(process, 3, "carries no solution")
    assert not (tmp_path / "no.h5").exists()


def test_the_balls_solution_goes_up_and_down(check, solve, probe, hamjac, tmp_path):
    sphere, table = (
        solve(REFERENCE / "chaplygin.yaml"),
        np.genfromtxt(REFERENCE / "chaplygin.csv", delimiter=",", names=True),
    )
    check(ROTATIONS, "-reduced", sphere.path, "-carry", "up.h5", "-points", "48,96,8")
    check(tmp_path / "up.h5", "-reduced", SPHERE, "-carry", "down.h5")
    points = {"theta": table["theta"], "psi": table["psi"], "phi": 7 * table["psi"]}
    for name in ["up.h5", "down.h5"]:
        probed = probe(tmp_path / name, points)
        for column in ["v_w1", "v_w2", "v_w3"]:
            np.testing.assert_allclose(probed[column], table[column], atol=5e-5)

    turning = ROTATIONS.read_text().replace("v_w3: 0.5 +", "v_w3: 0.5 + 0.1*sin(theta)*cos(phi) +")
    process = hamjac("check", solve(turning, "-points", 16).path, "-reduced", SPHERE, "-carry", "no.h5")
    assert_failed(process, 3, "varies by")
    assert not (tmp_path / "no.h5").exists()
