"""The cell problem, `energy: solve`."""

from pathlib import Path

import numpy as np
import pytest

from files import read_json

PENDULUM = Path(__file__).parent / "reference" / "pendulum.yaml"
ENERGIES = {0: 1, 0.5: 1, 1.5: 1.244637640628, 2: 2.063795422862, 3: 4.527886154984}

LINE = """
parameters: {P: 0}
coordinates: {x: {range: [0, 1], points: 200, periodic: true%s}}
system: {hamiltonian: '%s'}
equation: scalar
energy: solve
"""

TWO_PENDULUMS = """
parameters: {P: 0, Q: 0}
coordinates:
  x: {range: [0, 1], points: 48, periodic: true}
  y: {range: [0, 1], points: 48, periodic: true}
system: {hamiltonian: ((P + p_x)^2 + (Q + p_y)^2)/2 + cos(2*pi*x) + cos(2*pi*y)}
equation: scalar
energy: solve
"""


@pytest.mark.parametrize(("momentum", "ranks"), [(1.5, 1), (2, 3), (3, 1)])
def test_turning_pendulum(solve, momentum, ranks):
    solved = solve(PENDULUM, "-set", f"P={momentum}", ranks=ranks)
    assert abs(solved.summary["energy"] - ENERGIES[momentum]) < 1e-10
    slopes = np.fft.rfft(np.sqrt(2 * (ENERGIES[momentum] - np.cos(2 * np.pi * solved.arrays["x"]))))
    exact = np.fft.irfft(np.r_[0, slopes[1:] / (2j * np.pi * np.arange(1, len(slopes)))])
    assert np.abs(solved.arrays["S"] - exact).max() < 1e-8


@pytest.mark.parametrize(("momentum", "ranks"), [(0, 1), (0.5, 3)])
def test_flat_part_follows_the_separatrix(solve, momentum, ranks):
    solved = solve(PENDULUM, "-set", f"P={momentum}", ranks=ranks)
    x, action = solved.arrays["x"], solved.arrays["S"]
    exact = np.minimum(1 - np.cos(np.pi * x), 1 + np.cos(np.pi * x) + momentum * np.pi / 2) * 2 / np.pi - momentum * x
    assert abs(solved.summary["energy"] - 1) < 1e-7
    assert abs(action.mean()) < 1e-14 and np.abs(action - exact + exact.mean()).max() < 1e-4


@pytest.mark.parametrize(("p", "q", "ranks"), [(2, 3, 1), (2, 0.5, 3), (0.5, 0, 1)])
def test_energies_of_separate_axes_add(solve, p, q, ranks):
    solved = solve(TWO_PENDULUMS, "-set", f"P={p},Q={q}", ranks=ranks)
    assert abs(solved.summary["energy"] - ENERGIES[p] - ENERGIES[q]) < 1e-6


@pytest.mark.parametrize(
    ("axis", "hamiltonian", "momentum", "energy"),
    [
        (", stretch: s + sin(2*pi*s)/20", "(2 + sin(2*pi*x))*abs(P + p_x)", 1, np.sqrt(3)),  # The harmonic mean.
        ("", "(P + p_x)^2/2 + cos(4*pi*x) - 1", 0.5, 0),  # Two tops of equal height.
        ("", "((P + p_x)^2 - 1)^2 + 0.3*cos(2*pi*x)", 0, 0.7),  # The flat top of a double well.
    ],
)
def test_other_hamiltonians(solve, axis, hamiltonian, momentum, energy):
    assert abs(solve(LINE % (axis, hamiltonian), "-set", f"P={momentum}").summary["energy"] - energy) < 1e-7


def test_resumed_solve_has_the_energy(hamjac, tmp_path):
    assert hamjac("solve", PENDULUM, "-checkpoint", "kept", "-max_steps", 20).returncode == 75
    for _ in range(2):  # The second finds the finished solve.
        assert hamjac("resume", "kept", "-json", "summary.json").returncode == 0
        assert abs(read_json(tmp_path / "summary.json")["energy"] - ENERGIES[2]) < 1e-10


def test_obstacles_are_refused(fail):
    process = fail(PENDULUM.read_text() + "obstacles: [x - 0.1]")
    assert process.returncode == 2 and "does not take obstacles" in process.stderr
