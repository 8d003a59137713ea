"""The paths of run/bench/trace by SciPy's solve_ivp: SYSTEM STARTS.csv TOLERANCE apart|stacked. Prints CSV.

The rates are written out in plain arithmetic, which is the fastest form for one path and serves arrays too.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_ivp  # type: ignore[import-untyped]

Array = NDArray[np.float64]
Vector = Sequence[Any]
SAMPLES = 10


def ball(t: float, state: Vector) -> Vector:
    """On a table that turns at the rate t."""
    w1, w2, q1, q2, w3 = state
    v1, v2 = w2 - t * q2, t * q1 - w1
    return 5 / 7 * (q1 + t * v1), 5 / 7 * (q2 + t * v2), v1, v2, 0 * w3


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def ellipsoid(_: float, state: Vector) -> Vector:
    """Semi-axes 1, 1.5 and 2. The state is the vertical and the angular velocity, in body axes."""
    g1, g2, g3, w1, w2, w3 = state
    w = w1, w2, w3
    d1, d2, d3 = cross((g1, g2, g3), w)
    z = (g1 * g1 + 2.25 * g2 * g2 + 4 * g3 * g3) ** 0.5
    r1, r2, r3 = r = -g1 / z, -2.25 * g2 / z, -4 * g3 / z
    rise = (r1 * d1 + r2 * d2 + r3 * d3) / z
    a, b = cross((r1 * rise - d1 / z, r2 * rise - 2.25 * d2 / z, r3 * rise - 4 * d3 / z), w), cross(w, cross(r, w))
    a, b = cross(r, (a[0] + b[0], a[1] + b[1], a[2] + b[2])), cross((1.25 * w1, w2, 0.65 * w3), w)
    square = r1 * r1 + r2 * r2 + r3 * r3
    k1, k2, k3 = 1.25 + square, 1 + square, 0.65 + square  # The mass matrix is diag(k) - r r^T.
    u1, u2, u3 = (a[0] + b[0]) / k1, (a[1] + b[1]) / k2, (a[2] + b[2]) / k3
    share = (r1 * u1 + r2 * u2 + r3 * u3) / (1 - r1 * r1 / k1 - r2 * r2 / k2 - r3 * r3 / k3)
    return d1, d2, d3, u1 + share * r1 / k1, u2 + share * r2 / k2, u3 + share * r3 / k3


def from_angles(starts: Array) -> Array:
    theta, psi = starts[:, 0], starts[:, 1]
    return np.column_stack([np.sin(theta) * np.sin(psi), np.sin(theta) * np.cos(psi), np.cos(theta), starts[:, 2:]])


@dataclass
class System:
    rates: Callable[[float, Vector], Vector]
    duration: float
    get_states: Callable[[Array], Array] = np.asarray


SYSTEMS = {"ball": System(ball, 10), "ellipsoid": System(ellipsoid, 10, from_angles)}


def integrate(name: str, starts: Array, tolerance: float, is_stacked: bool) -> Array:
    """Shape [path][sample][component]."""
    system = SYSTEMS[name]
    states, times = system.get_states(starts), np.linspace(0, system.duration, SAMPLES + 1)

    def solve(rates: Callable[[float, Array], Any], start: Array) -> Array:
        return np.asarray(solve_ivp(rates, times[[0, -1]], start, "DOP853", times, rtol=tolerance, atol=tolerance).y)

    if not is_stacked:
        return np.array([solve(lambda t, y: system.rates(t, y.tolist()), state).T for state in states])
    values = solve(lambda t, y: np.concatenate(system.rates(t, list(y.reshape(-1, len(states))))), states.T.ravel())
    return values.reshape(-1, len(states), SAMPLES + 1).transpose(1, 2, 0)


def main() -> None:
    name, path, tolerance, mode = sys.argv[1:]
    values = integrate(name, np.loadtxt(path, delimiter=",", skiprows=1), float(tolerance), mode == "stacked")
    header = ",".join(f"y{k}" for k in range(values.shape[2]))
    np.savetxt(sys.stdout, values.reshape(-1, values.shape[2]), delimiter=",", header=header, comments="")


if __name__ == "__main__":
    main()
