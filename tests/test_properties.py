"""Seeded random systems: their solutions against characteristics that SymPy derives and SciPy follows."""

import json

import numpy as np
import pytest
import sympy as sp

from accuracy import error_on_paths, follow

t, x, y, p_x, p_y, v_x, v_y, v_z = sp.symbols("t x y p_x p_y v_x v_y v_z")
END = 0.3
TURN = {"range": [0, "2*pi"], "points": 48, "periodic": True}


def wave(random, size, *variables):
    """A smooth periodic function that stays below `size`."""
    phase = sum(int(random.choice([-1, 1])) * variable for variable in variables) + round(random.uniform(0, 6), 2)
    shape = random.choice(
        [sp.sin, sp.cos, lambda a: sp.exp(sp.sin(a) / 2 - 0.5), lambda a: sp.sin(a) / (4 + sp.cos(a))]
    )
    return round(size * random.uniform(0.5, 1), 3) * shape(phase)


def state(system, equation, initial):
    problem = {"coordinates": {"x": TURN, "y": TURN}, "time": {"range": [0, END]}}
    return json.dumps(problem | {"system": system, "equation": equation, "initial": initial}, default=str)


def follow_from(random, variables, rates, values):
    """The ends of 200 paths, whose state starts at a random (x, y) and at the `values` there."""
    places = random.uniform(0, 2 * np.pi, (2, 200))
    starts = [*places, *sp.lambdify((x, y), values)(*places)]
    _, *ends = follow(sp.lambdify((t, *variables), rates), starts, [0, END])
    return [end[:, -1] for end in ends]


def hamiltonian_case(random, equation):
    """An anisotropic, magnetic H that depends on time, with friction."""
    a, b = p_x - wave(random, 0.3, y), p_y - wave(random, 0.3, x, t)
    kinetic = (1 + wave(random, 0.3, x)) * a**2 + wave(random, 0.5, x, y) * a * b + b**2
    h = random.choice([kinetic / 2, sp.sqrt(4 + kinetic)]) + wave(random, 0.3, x, y, t)
    k = round(random.uniform(0, 1), 2)
    action, s = wave(random, 0.2, x, y) + wave(random, 0.2, y), sp.Symbol("S")
    momenta = [action.diff(x), action.diff(y) + (wave(random, 0.2, x) if equation == "section" else 0)]

    rates = [h.diff(p_x), h.diff(p_y), -h.diff(x) - k * p_x, -h.diff(y) - k * p_y]
    rates.append(p_x * rates[0] + p_y * rates[1] - h - k * s)
    ends = follow_from(random, (x, y, p_x, p_y, s), rates, [*momenta, action])
    system = {"hamiltonian": h, "forces": {"x": -k * p_x, "y": -k * p_y}}
    if equation == "scalar":
        return state(system, equation, {"S": action}), ends[:2], {"S": ends[4]}
    return state(system, equation, {"p_x": momenta[0], "p_y": momenta[1]}), ends[:2], {"p_x": ends[2], "p_y": ends[3]}


def nonholonomic_case(random, equation):
    """An affine constraint on a third velocity, solved here with a Lagrange multiplier."""
    along_x, along_y, offset = wave(random, 0.5, y), wave(random, 0.5, x, y), wave(random, 0.3, x, t)
    constraint = along_x * v_x + along_y * v_y + offset
    mass, potential = 1 + wave(random, 0.3, x, y), wave(random, 0.3, x, y)
    velocities = [0.5 + wave(random, 0.2, x, y), wave(random, 0.2, x)]

    # m a + (dm/dt) v = grad(m v^2/2 - U) - multiplier * (along_x, along_y), where the multiplier is dv_z/dt.
    def change(f):
        return f.diff(t) + v_x * f.diff(x) + v_y * f.diff(y)

    planar = mass * (v_x**2 + v_y**2) / 2 - potential
    row = sp.Matrix([along_x, along_y])
    push = sp.Matrix([planar.diff(x), planar.diff(y)]) - change(mass) * sp.Matrix([v_x, v_y]) - change(constraint) * row
    acceleration = (push - row * row.dot(push) / (mass + row.dot(row))) / mass
    ends = follow_from(random, (x, y, v_x, v_y), [v_x, v_y, *acceleration], velocities)
    system = {
        "frame": {"x": {"x": 1}, "y": {"y": 1}, "z": {}},
        "lagrangian": planar + v_z**2 / 2,
        "constraints": {"v_z": constraint},
    }
    initial = {"v_x": velocities[0], "v_y": velocities[1]}
    return state(system, equation, initial), ends[:2], {"v_x": ends[2], "v_y": ends[3]}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "case, equation", [(hamiltonian_case, "section"), (hamiltonian_case, "scalar"), (nonholonomic_case, "section")]
)
def test_random_system_follows_its_characteristics_on_any_ranks(solve, probe, case, equation, seed):
    problem, places, expected = case(np.random.default_rng([seed, len(equation)]), equation)
    alone, shared = solve(problem), solve(problem, name="shared", ranks=3)
    assert (
        error_on_paths(probe, alone, dict(zip("xy", places, strict=True)), expected, ("x", "y"), np.full(200, True))
        < 1e-4
    )
    for name, values in alone.arrays.items():
        np.testing.assert_allclose(shared.arrays[name], values, rtol=0, atol=1e-12, err_msg=name)
