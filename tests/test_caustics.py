"""Sections whose characteristics cross, against closed forms, and smooth ones that come close to it."""

from dataclasses import dataclass

import numpy as np
import pytest

from accuracy import REFERENCE
from failures import assert_failed, on_1_and_3_ranks
from files import as_file, read_arrays, read_json

DUST_WITH_DRAG = REFERENCE / "caustic.yaml"

UNIT = "{range: [0, 1], points: 65}"
CENTRED = "{range: [-1, 1], points: 65}"
CIRCLE = "{range: [0, 2*pi], points: 64, periodic: true}"


def dust(*axes, end=None, potential="0", forces="{}", **keys):
    """Particles of unit mass on the axes x and y. `keys` are further keys of the problem file."""
    coordinates = dict(zip("xy", axes, strict=False))
    kinetic = " + ".join(f"p_{name}^2/2" for name in coordinates)
    if end is not None:
        keys["time"] = f"{{range: [0, {end}], points: 41}}"
    return f"""
coordinates: {{{", ".join(f"{name}: {axis}" for name, axis in coordinates.items())}}}
system:
  hamiltonian: {kinetic} + {potential}
  forces: {forces}
equation: section
""" + "".join(f"{key}: {value}\n" for key, value in keys.items())


@dataclass
class Crossed:
    caustic: dict[str, float]
    arrays: dict[str, np.ndarray] | None  # None if no result was written.
    message: str


@pytest.fixture
def cross(hamjac, tmp_path):
    """cross(problem, *options, ranks=1) gives a Crossed. The problem is a text or a Path, and must have a caustic."""

    def run(problem, *options, ranks=1):
        problem = as_file(problem, tmp_path / "problem.yaml")
        result, summary = tmp_path / "result.h5", tmp_path / "summary.json"
        process = hamjac("solve", problem, "-o", result, "-json", summary, *options, ranks=ranks)
        assert_failed(process, 3, "Characteristics cross")
        facts = read_json(summary)
        assert facts["status"] == "caustic"
        arrays = read_arrays(result) if result.exists() else None
        return Crossed(facts["caustic"], arrays, process.stderr)

    return run


@on_1_and_3_ranks
@pytest.mark.parametrize("options", ["-snapshots 8", "-spacetime -time_points 17"])
def test_dust_with_drag(cross, options, ranks):
    crossed = cross(DUST_WITH_DRAG, "-set", "T=2", "-points", "48,24", *options.split(), ranks=ranks)
    time = 2 * np.log(2)
    assert crossed.caustic == pytest.approx({"t": time, "x": 3.5, "y": 4 - 2 * np.exp(-time / 5)}, abs=5e-3)
    assert "t = 1.386, x = 3.5, y = 2.48" in crossed.message
    assert 1 <= crossed.arrays["t"][-1] < time


def test_outcome_is_the_same_on_any_number_of_ranks(cross):
    first, *others = (cross(DUST_WITH_DRAG, "-set", "T=2", "-points", 32, ranks=n).caustic for n in (1, 2, 3))
    assert others == [first, first]


SINE = "{p_x: -sin(x - 2)}"
GRADIENT = '{p_x: "diff(W, x)", p_y: "diff(W, y)"}'
AT_REST = "{p_x: 0}"
STREAM = "{p_x: 1}"

# The problem, and when and where its characteristics first cross.
CROSSINGS = {
    "backward in time": (dust(CIRCLE, end=-3, initial=SINE), {"t": -1, "x": 2 + np.pi}),
    "isotropic focus": (
        dust(CIRCLE, CIRCLE, end=2, definitions="{W: exp(-4*(x - 2)^2 - 4*(y - 3)^2)/8}", initial=GRADIENT),
        {"t": 1, "x": 2, "y": 3},
    ),
    "focus of a well": (dust(CIRCLE, end=2, potential="-cos(x - 2)", initial=AT_REST), {"t": np.pi / 2, "x": 2}),
    "narrow gust": (
        dust(CIRCLE, CIRCLE, end=1, initial='{p_x: "-(x - 2)*exp(-100*hypot(x - 2, y - 5)^2)*2", p_y: 0}'),
        {"t": 0.5, "x": 2, "y": 5},
    ),
    "inflow that speeds up": (
        dust(UNIT, end=2, initial=STREAM, boundary="{x_min: {p_x: 1 + 2*t}}"),
        {"t": 0.5, "x": 0.5},
    ),
    "inflow that jumps": (
        dust(UNIT, end=1, initial=STREAM, boundary="{x_min: {p_x: 1 + (t > 0.4)}}"),
        {"t": 0.4, "x": 0},
    ),
    "inflow that sets in": (dust(UNIT, end=1, initial=AT_REST, boundary="{x_min: {p_x: t > 0.4}}"), {"t": 0.4, "x": 0}),
    "stream that meets a later one": (
        dust(UNIT, end=1, initial=STREAM, boundary="{x_min: {p_x: 1}, x_max: {p_x: 1 - 2*t}}"),
        {"t": 0.5, "x": 1},
    ),
}


@on_1_and_3_ranks
@pytest.mark.parametrize("name", CROSSINGS)
def test_time_and_place(cross, name, ranks):
    problem, expected = CROSSINGS[name]
    crossed = cross(problem, ranks=ranks)
    assert crossed.caustic == pytest.approx(expected, abs=1e-2)
    assert crossed.arrays["t"] == pytest.approx([0, 0.9 * expected["t"]], abs=1e-2)


def test_stiff_friction_does_not_hide_a_crossing(cross):
    problem = dust(CIRCLE, end=1, forces="{x: -1e6*p_x}", initial="{p_x: -2e6*sin(x - 2)}")
    assert cross(problem).caustic == pytest.approx({"t": np.log(2) / 1e6, "x": 2}, rel=2e-3)


# Nothing of these is valid.
AT_ONCE = {
    "jump in a formula": (dust(CENTRED, end=1, initial="{p_x: 'if(abs(x - 0.6) < 0.3, -1, 0)'}"), {"t": 0, "x": 0.3}),
    "jump at a periodic seam": (dust(CIRCLE, end=1, initial="{p_x: atan(-1/tan(x/2))}"), {"t": 0}),
    "faster inflow": (dust(UNIT, end=1, initial=STREAM, boundary="{x_min: {p_x: 2}}"), {"t": 0, "x": 0}),
    "streams at a corner": (
        dust(UNIT, UNIT, boundary="{x_min: {p_x: 1, p_y: 0}, y_min: {p_x: 0, p_y: 1}}"),
        {"x": 0, "y": 0},
    ),
    "opposed streams": (dust(UNIT, boundary="{x_min: {p_x: 1}, x_max: {p_x: -1}}"), {}),
}


@on_1_and_3_ranks
@pytest.mark.parametrize("name", AT_ONCE)
def test_crossing_that_leaves_nothing(cross, name, ranks):
    problem, expected = AT_ONCE[name]
    crossed = cross(problem, ranks=ranks)
    assert {key: crossed.caustic[key] for key in expected} == pytest.approx(expected, abs=1e-6)
    assert crossed.arrays is None


@on_1_and_3_ranks
@pytest.mark.parametrize("options", ["-snapshots 8", "-spacetime -time_points 81"])
def test_times_before_the_crossing_are_kept(cross, options, ranks):
    arrays = cross(dust(CIRCLE, end=2, initial=SINE), "-points", 256, *options.split(), ranks=ranks).arrays
    t, x, p = arrays["t"][:, None], arrays["x"], arrays["p_x"]
    step = 2 / 8 if "snapshots" in options else 2 / 80
    np.testing.assert_allclose(t[:, 0], step * np.arange(len(t)), atol=1e-12)
    assert 0.9 - step - 1e-3 < t[-1, 0] < 0.901
    np.testing.assert_allclose(p, -np.sin(x - p * t - 2), atol=2e-3)


def test_few_time_nodes_are_spaced_anew(cross):
    arrays = cross(dust(CIRCLE, end=20, initial=SINE), "-spacetime").arrays
    np.testing.assert_allclose(arrays["t"], np.linspace(0, 0.9, 6), atol=1e-3)


@on_1_and_3_ranks
@pytest.mark.parametrize("face, origin, sign", [("x_min", 0, 1), ("x_max", 1, -1)])
def test_steady_turning_point(cross, face, origin, sign, ranks):
    crossed = cross(dust(UNIT, potential=f"({sign})*x", boundary=f"{{{face}: {{p_x: {sign}}}}}"), ranks=ranks)
    assert crossed.caustic == pytest.approx({"x": 0.5}, abs=1e-3)
    depth = np.abs(crossed.arrays["x"] - origin)
    np.testing.assert_allclose(np.sort(depth), np.arange(29) / 64, atol=1e-12)
    np.testing.assert_allclose(crossed.arrays["p_x"], sign * np.sqrt(1 - 2 * depth), atol=1e-3)


@pytest.mark.parametrize(
    "potential, place",
    [("max(x - 0.3, 0)", 0.8), ("exp(-(200*(x - 0.6))^2)", 0.6 - np.sqrt(np.log(2)) / 200)],
    ids=["kinked", "thin"],
)
def test_steady_barrier(cross, potential, place):
    problem = dust(UNIT, potential=potential, boundary="{x_min: {p_x: 1}}")
    assert cross(problem).caustic == pytest.approx({"x": place}, abs=2e-3)


@on_1_and_3_ranks
def test_steady_converging_inflow(cross, ranks):
    problem = dust(UNIT, CIRCLE, boundary="{x_min: {p_x: 1, p_y: -2*sin(y - 2)}}")
    crossed = cross(problem, "-points", "65,256", ranks=ranks)
    assert crossed.caustic == pytest.approx({"x": 0.5, "y": 2}, abs=1e-2)
    x, y, p = crossed.arrays["x"][:, None], crossed.arrays["y"], crossed.arrays["p_y"]
    assert 0.4 < x[-1, 0] < 0.5
    np.testing.assert_allclose(p, -2 * np.sin(y - p * x - 2), atol=5e-3)


def forced_to_follow(u, v, axis, end=None):
    """Forces make (u, v) the solution. Nothing damps a departure from it."""
    rate = "diff({0}, t) + " * (end is not None) + "u*diff({0}, x) + v*diff({0}, y)"
    data = "{p_x: u, p_y: v}"
    return dust(
        axis,
        axis,
        end=end,
        forces=f'{{x: "{rate.format("u")}", y: "{rate.format("v")}"}}',
        definitions=f"{{u: {u}, v: {v}}}",
        initial=data,
        boundary=f"{{all: {data}}}",
    )


SMOOTH = {
    "just short of a caustic": dust(CIRCLE, end=0.99, initial=SINE),
    "drag that just averts one": dust(CIRCLE, end=12, forces="{x: -1.02*p_x}", initial=SINE),
    "swirl that just averts one": dust(
        CIRCLE, CIRCLE, end=0.999, initial="{p_x: -sin(x) - sin(y)/50, p_y: -sin(y) + sin(x)/50}"
    ),
    "crossing beyond the box": dust(UNIT, end=2, initial=STREAM, boundary="{x_min: {p_x: 1 + 0.9*t}}"),
    "turning point beyond the box": dust(UNIT, potential="0.48*x", boundary="{x_min: {p_x: 1}}"),
    "braking that ends at a kink": dust(UNIT, potential="min(x, 0.3)", boundary="{x_min: {p_x: 1}}"),
    "sink on a hilltop": dust(CIRCLE, end=8, potential="-sin(x)^2/2", initial="{p_x: sin(x)}"),
    "slower inflow": dust(UNIT, end=1, initial=STREAM, boundary="{x_min: {p_x: 0.5}}"),
    "shear layer": dust(CIRCLE, CIRCLE, end=0.2, initial="{p_x: sign(sin(x - y)), p_y: sign(sin(x - y))}"),
    "flow in and out of every face": forced_to_follow("sin(3*x + 5*y - 2*t)", "cos(4*x - 3*y + t)", UNIT, end=1),
    "steady flow tangent to faces": forced_to_follow("1", "cos(9*x)", UNIT),
}


@pytest.mark.parametrize("name", SMOOTH)
def test_no_false_alarm(solve, name):
    assert "caustic" not in solve(SMOOTH[name]).summary


@on_1_and_3_ranks
def test_dust_with_drag_is_smooth_until_its_caustic(solve, ranks):
    assert solve(DUST_WITH_DRAG, "-set", "T=1.35", "-points", 48, ranks=ranks).arrays["t"][-1] == 1.35


@pytest.mark.parametrize("end, options", [(None, []), (1, ["-spacetime"])])
def test_snapshots_apply_to_stepping_only(hamjac, tmp_path, end, options):
    (tmp_path / "problem.yaml").write_text(dust(UNIT, end=end, initial=STREAM, boundary="{x_min: {p_x: 1}}"))
    assert_failed(hamjac("solve", "problem.yaml", "-snapshots", 2, *options), 2, "-snapshots does not apply")
