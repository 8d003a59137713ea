"""What the tests of accuracy share: variants of problem files, paths of particles, and observed orders."""

import numpy as np
from scipy.integrate import solve_ivp

from conftest import ROOT

PROBLEMS = ROOT / "problems"
REFERENCE = ROOT / "tests" / "reference"

SECTION_BOUND = 2e-6
SCALAR_BOUND = SPACETIME_BOUND = 1e-5

# The least order that each -order must show in the maximum norm, faces included.
LEAST_ORDER = {1: 0.8, 3: 2.7, 5: 4.5}


def replace_ending(path, key, value):
    """The text of a problem file, with another value for a top-level key and without the keys after it."""
    return path.read_text().split(f"\n{key}:")[0] + f"\n{key}: {value}\n"


def set_option(parameters):
    return "-set", ",".join(f"{name}={value}" for name, value in parameters.items())


def get_nodes(solved, *names):
    return np.meshgrid(*(solved.arrays[name] for name in names), indexing="ij")


def follow(rate, starts, times):
    """Integrate `rate(t, *state)` for all particles at once. Gives (t, *state), each of shape [particle][time]."""
    starts = np.array(np.broadcast_arrays(*starts), dtype=float)

    def flat_rate(t, state):
        return np.ravel(np.broadcast_arrays(*rate(t, *state.reshape(starts.shape))))

    paths = solve_ivp(flat_rate, (times[0], times[-1]), starts.ravel(), "DOP853", times, rtol=1e-12, atol=1e-13)
    assert paths.success, paths.message
    return np.broadcast_arrays(times, *paths.y.reshape(*starts.shape, len(times)))


def error_on_paths(probe, solved, points, expected, periodic=(), where=True):
    """The largest error of the `expected` arrays, at those `points` that lie in the box and in the set `where`."""
    points = {name: values % (2 * np.pi) if name in periodic else values for name, values in points.items()}
    for name in points.keys() - periodic:
        where = where & (solved.arrays[name].min() <= points[name]) & (points[name] <= solved.arrays[name].max())
    assert where.sum() >= 100
    probed = probe(solved.path, {name: values[where] for name, values in points.items()})
    return np.max([np.abs(probed[name] - values[where]) for name, values in expected.items()])


def assert_table(probe, solved, name, bound):
    path = REFERENCE / f"{name}.csv"
    probed = probe(solved.path, path)
    table = np.genfromtxt(path, delimiter=",", names=True)
    for column in table.dtype.names:
        np.testing.assert_allclose(probed[column], table[column], rtol=0, atol=bound, err_msg=column)


def assert_order(errors, order):
    """The errors belong to grids that each halve the spacing of the one before."""
    observed = -np.diff(np.log2(errors))
    assert observed.min() >= LEAST_ORDER[order], f"errors {errors} fall at the orders {observed}"
    assert observed[-1] < order + 1.5, f"errors {errors} fall faster than a scheme of order {order} lets them"
