"""The stage treats short rows, long rows and an only axis each in its own way. The solution must not tell."""

import numpy as np

from accuracy import assert_order
from failures import on_1_and_3_ranks

AXES = {
    "x": "{range: [0, 1], points: 9}",
    "y": "{range: [-1, 1], points: 14}",
    "z": "{range: [0, 2*pi], points: 301, periodic: true}",
}

# Kinks form, and flow enters through faces with and without data.
GAME = """
time: {range: [0, 0.1]}
system: {hamiltonian: abs(p_x + y*p_z) - abs(p_y) + cos(z)*p_x}
equation: scalar
initial: {S: abs(x + y - 0.4) + 0.3*sin(z)}
boundary: {x_min: {S: abs(y - 0.4) + 0.3*sin(z) - t}}
"""

# S = sin(x - 2t), in a current that varies with x and t together.
WAVE = """
coordinates:
  x: {range: [0, 2*pi], points: 32, periodic: true}
time: {range: [0, 0.5]}
system: {hamiltonian: (2 + tanh(sin(x + t)))*p_x - tanh(sin(x + t))*cos(x - 2*t)}
equation: scalar
initial: {S: sin(x)}
"""


def solve_game(solve, names, ranks):
    coordinates = "coordinates:\n" + "".join(f"  {name}: {AXES[name]}\n" for name in names)
    values = solve(coordinates + GAME, ranks=ranks).arrays["S"][-1]
    return values.transpose([names.index(name) for name in AXES])


@on_1_and_3_ranks
def test_order_of_the_axes_does_not_matter(solve, ranks):
    long_rows, short_rows = solve_game(solve, "xyz", 1), solve_game(solve, "zyx", ranks)
    assert np.abs(long_rows - short_rows).max() < 1e-9


def test_terms_in_x_and_t_keep_the_order_on_one_axis(solve):
    errors = []
    for points in 32, 64, 128:
        arrays = solve(WAVE, "-points", points, "-ts_dt", 5e-4).arrays
        errors.append(np.abs(arrays["S"][-1] - np.sin(arrays["x"] - 1)).max())
    assert_order(errors, 5)
