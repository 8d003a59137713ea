"""SymPy's own nonholonomic mechanics, with multipliers in all coordinates, gives the motions that `trace` does."""

import numpy as np
import sympy as sp
from scipy.integrate import solve_ivp
from sympy.physics import mechanics

from accuracy import PROBLEMS
from tracing import assert_near

pytest_plugins = ["tracing"]

T = mechanics.dynamicsymbols._t

SLEIGH = """
coordinates: [x, y, phi]
system:
  frame: {ahead: {x: cos(phi), y: sin(phi)}, aside: {x: -sin(phi), y: cos(phi)}, turn: {phi: 1}}
  lagrangian: (v_ahead^2 + (v_aside + 0.4*v_turn)^2)/2 + 0.3*v_turn^2/2 - 0.5*(x + 0.4*cos(phi))
  constraints: {v_aside: 0}
  forces: {ahead: -0.1*v_ahead}
"""


def integrate(coordinates, lagrangian, constraints, forces, start, times):
    """`forces` holds one generalized force per coordinate, and `start` the coordinates and then their rates."""
    frame, loads = mechanics.ReferenceFrame("N"), []
    for q, force in zip(coordinates, forces, strict=True):
        point = mechanics.Point(str(q))
        point.set_vel(frame, q.diff(T) * frame.x)
        loads.append((point, force * frame.x))
    method = mechanics.LagrangesMethod(lagrangian, coordinates, loads, frame=frame, nonhol_coneqs=constraints)
    method.form_lagranges_equations()
    state = [*coordinates, *(q.diff(T) for q in coordinates)]
    system = sp.lambdify([T, state], [method.mass_matrix_full, method.forcing_full], cse=True)

    def rates(t, y):
        return np.linalg.solve(*system(t, y))[: len(state), 0]

    return solve_ivp(rates, times[[0, -1]], start, "DOP853", times, rtol=1e-12, atol=1e-12).y[: len(coordinates)]


def test_disk_with_a_torque(trace):
    x, y, theta, phi = coordinates = mechanics.dynamicsymbols("x y theta phi")
    dx, dy, dtheta, dphi = (q.diff(T) for q in coordinates)
    lagrangian = (dx**2 + dy**2 + dtheta**2 / 2 + dphi**2 / 4) / 2
    rolling = [dx - sp.cos(phi) * dtheta, dy - sp.sin(phi) * dtheta]
    path = trace(PROBLEMS / "disk.yaml", "x=1,y=2,theta=0,phi=0.5,v_theta=1.3,v_phi=0.9", "-until", 8)
    start = [1, 2, 0, 0.5, 1.3 * np.cos(0.5), 1.3 * np.sin(0.5), 1.3, 0.9]
    expected = integrate(coordinates, lagrangian, rolling, [0, 0, 0, -sp.cos(phi) * dphi / 10], start, path["t"])
    assert_near([path[q.name] for q in (x, y, theta, phi)], expected, 1e-9)


def test_sleigh_on_a_slope_with_friction(trace):
    x, y, phi = coordinates = mechanics.dynamicsymbols("x y phi")
    dx, dy, dphi = (q.diff(T) for q in coordinates)
    centre = sp.Matrix([x + 0.4 * sp.cos(phi), y + 0.4 * sp.sin(phi)])
    lagrangian = centre.diff(T).dot(centre.diff(T)) / 2 + 0.3 * dphi**2 / 2 - 0.5 * centre[0]
    blade = [dy * sp.cos(phi) - dx * sp.sin(phi)]
    path = trace(SLEIGH, "x=0,y=0,phi=0.3,v_ahead=1,v_turn=2", "-until", 8)
    start = [0, 0, 0.3, np.cos(0.3), np.sin(0.3), 2]
    expected = integrate(coordinates, lagrangian, blade, [-dx / 10, -dy / 10, 0], start, path["t"])
    assert_near([path[q.name] for q in coordinates], expected, 1e-9)


def test_ball_in_euler_angles_on_a_table_that_spins_up(trace):
    q1, q2, *angles = coordinates = mechanics.dynamicsymbols("q1 q2 a b c")
    room = mechanics.ReferenceFrame("room")
    spin = room.orientnew("ball", "Body", angles, "ZXZ").ang_vel_in(room).to_matrix(room).applyfunc(sp.trigsimp)
    table = 1.5 + T
    lagrangian = (q1.diff(T) ** 2 + q2.diff(T) ** 2) / 2 + sp.trigsimp(sp.expand(spin.dot(spin))) / 5
    rolling = [q1.diff(T) - spin[1] + table * q2, q2.diff(T) + spin[0] - table * q1]
    path = trace(PROBLEMS / "ball.yaml", "q1=0.3,q2=0.1,v_w1=0.2,v_w2=-0.4,v_w3=2", "-set", "rate=1", "-until", 3)
    start = [0.3, 0.1, 0, np.pi / 2, 0, -0.4 - 0.15, 0.45 - 0.2, 2, 0.2, 0.4]  # There the spin is (b', -c', a').
    expected = integrate(coordinates, lagrangian, rolling, [0] * 5, start, path["t"])
    assert_near([path["q1"], path["q2"]], expected[:2], 1e-9)
