"""Measured arrays in formulas."""

import shutil

import h5py
import numpy as np
import pytest

# The solution is S = 0 for any field, which the outputs show on the grid and at any point.
VIEWER = """
fields: {c: {file: c.h5, dataset: c}}
coordinates:
  x: {range: [0, 1], points: 41}
  y: {range: [-1, 1], points: 41%s}
system: {hamiltonian: S + p_x}
equation: scalar
boundary: {x_min: {S: 0}}
outputs: {value: c, slope: 'diff(c, y)'}
"""

# S = x y - t: the field cancels a term of H, at the samples and between them.
STEPPED = """
fields: {c: {file: c.h5, dataset: c}}
coordinates:
  x: {range: [0, 1], points: 25}
  y: {range: [-1, 1], points: 25%s}
time: {range: [0, 0.5]}
system: {hamiltonian: c*(p_x - y + 1) - sin(x + y) + 1}
equation: scalar
initial: {S: x*y}
exact: {S: x*y - t}
"""

# H = (p_x^2 + p_y^2)/2 - c carries the section p = grad W if c = |grad W|^2/2, here for W = 2 x + x^2 y/4.
SECTION = """
fields: {c: {file: c.h5, dataset: c}}
coordinates:
  x: {range: [0, 1], points: 33}
  y: {range: [-1, 1], points: 33}
system: {hamiltonian: (p_x^2 + p_y^2)/2 - c}
equation: section
boundary: {all: &truth {p_x: 2 + x*y/2, p_y: x^2/4}}
exact: *truth
"""


def nodes(shape, periodic=False):
    return np.meshgrid(np.linspace(0, 1, shape[0]), np.linspace(-1, 1, shape[1], endpoint=not periodic), indexing="ij")


@pytest.fixture
def write(tmp_path):
    def run(samples, **how):
        with h5py.File(tmp_path / "c.h5", "w") as file:
            file.create_dataset("c", data=samples, **how)

    return run


@pytest.fixture
def view(solve, write):
    def run(samples, *options, axis="", ranks=1):
        write(samples)
        return solve(VIEWER % axis, *options, ranks=ranks).arrays

    return run


@pytest.mark.parametrize("periodic", [False, True])
def test_smooth_data_is_interpolated_at_high_order_with_its_slope(view, periodic):
    errors = []
    for count in (19, 37):
        x, y = nodes((count, count + 6), periodic)
        arrays = view(np.sin(5 * x) * np.cos(np.pi * y + 1), "-points", 90, axis=", periodic: true" * periodic)
        x, y = nodes((90, 90), periodic)
        errors.append(
            [
                np.abs(arrays["value"] - np.sin(5 * x) * np.cos(np.pi * y + 1)).max(),
                np.abs(arrays["slope"] + np.pi * np.sin(5 * x) * np.sin(np.pi * y + 1)).max(),
            ]
        )
    assert np.all(np.log2(np.divide(*errors)) > [4.5, 3.5]) and errors[1][0] < 1e-6, errors


def test_a_jump_stays_monotone_and_flat_beside_it(view):
    x, y = nodes((12, 15))
    arrays = view(np.where(y > 0.3, 3, 1).astype(np.uint8), "-points", "20,141")
    y = arrays["y"]
    assert np.all(np.diff(arrays["value"]) >= -1e-14)
    assert np.all(arrays["value"][:, y < 0.28] == 1) and np.all(arrays["value"][:, y > 0.43] == 3)
    assert np.abs(arrays["slope"][:, (y < 0.28) | (y > 0.43)]).max() < 1e-9


def test_rough_data_keeps_its_samples_range_and_symmetries(view):
    samples = np.random.default_rng(1).uniform(0.01, 1, (21, 21))
    value = view(samples, "-points", 101)["value"]
    assert np.array_equal(value[::5, ::5], samples)
    assert samples.min() <= value.min() and value.max() <= samples.max()
    assert np.abs(view(samples[::-1].T, "-points", 101, ranks=3)["value"] - value[::-1].T).max() < 1e-12


def test_tiles_meet_across_ranks_and_seams(solve, write):
    x, y = nodes((300, 4200), periodic=True)
    write(np.sin(5 * x) * np.cos(np.pi * y + 1), chunks=(50, 500), compression="gzip")
    arrays = solve(VIEWER % ", periodic: true", "-points", "234,2099", "-order", 1, ranks=3).arrays
    x, y = nodes((234, 2099), periodic=True)
    assert np.abs(arrays["value"] - np.sin(5 * x) * np.cos(np.pi * y + 1)).max() < 1e-10


@pytest.mark.parametrize(
    ("axis", "options", "ranks"),
    [("", (), 3), (", stretch: s*(1 + s)/2", (), 1), ("", ("-spacetime", "-time_points", 9), 1)],
)
def test_a_field_serves_in_time(solve, write, axis, options, ranks):
    write(np.sin(sum(nodes((30, 50)))))
    assert solve(STEPPED % axis, *options, ranks=ranks).summary["error_linf"] < 1e-7


def test_a_field_serves_in_moving_data_and_bounds(solve, write):
    write(np.sin(sum(nodes((30, 50)))))
    moving = "x*y - t + t*(c - sin(x + y))"
    problem = STEPPED % "" + f"boundary: {{all: {{S: {moving}}}}}\nbounds: {{lower: {moving} - 1e-3*t}}"
    assert solve(problem, ranks=3).summary["error_linf"] < 1e-7


def test_a_section_feels_the_gradient_and_keeps_the_field(solve, write, probe, hamjac, tmp_path):
    x, y = nodes((20, 27))
    write(((2 + x * y / 2) ** 2 + x**4 / 16) / 2)
    solved = solve(SECTION + "outputs: {excess: (p_x^2 + p_y^2)/2 - c}", ranks=3)
    assert solved.summary["error_linf"] < 1e-7
    write(np.zeros((2, 2)))
    assert np.abs(probe(solved.path, {"x": [0.31, 0.97], "y": [-0.5, 0.123]})["excess"]).max() < 1e-6


def test_resume_needs_only_the_directory_and_a_changed_field_is_another_run(hamjac, write, tmp_path):
    write(np.sin(sum(nodes((30, 50)))))
    (tmp_path / "problem.yaml").write_text(STEPPED % "")
    command = ["solve", "problem.yaml", "-o", "result.h5", "-checkpoint", "kept", "-max_steps", 1]
    assert [hamjac(*command).returncode for _ in range(2)] == [75, 75]
    write(np.cos(sum(nodes((30, 50)))))
    refused = hamjac(*command)
    assert refused.returncode == 2 and "the field c in c.h5 have changed" in refused.stderr

    (tmp_path / "c.h5").unlink()
    shutil.copytree(tmp_path / "kept", tmp_path / "damaged")
    assert hamjac("resume", "kept", ranks=3).returncode == 0
    with h5py.File(tmp_path / "result.h5") as file:
        assert np.abs(file["S"][-1] - (np.multiply(*nodes((25, 25))) - 0.5)).max() < 1e-7
    copy, sample = tmp_path / "damaged" / "hamjac-fields.h5", np.sin(sum(nodes((30, 50))))[3, 4].tobytes()
    copy.write_bytes(copy.read_bytes().replace(sample, bytes(8)))
    refused = hamjac("resume", "damaged")
    assert refused.returncode == 4 and "missing or damaged" in refused.stderr


@pytest.mark.parametrize(
    ("samples", "cause", "ranks"),
    [
        (None, "cannot read c.h5", 3),
        ("text", "not an HDF5 file", 1),
        (np.ones(5), "has 1 axis, but the problem has 2", 1),
        (np.ones((0, 4)), "is empty", 1),
        (np.ones((3, 3), dtype=complex), "does not hold real numbers", 1),
        (np.where(np.arange(1200).reshape(400, 3) == 1000, np.nan, 1), "[333, 1] in c.h5 is NaN", 3),
    ],
)
def test_bad_data_gets_one_message(hamjac, write, tmp_path, samples, cause, ranks):
    if isinstance(samples, str):
        (tmp_path / "c.h5").write_text(samples)
    elif samples is not None:
        write(samples)
    (tmp_path / "problem.yaml").write_text(VIEWER % "")
    process = hamjac("solve", "problem.yaml", "-o", "result.h5", ranks=ranks)
    assert process.returncode == 2 and not (tmp_path / "result.h5").exists()
    assert process.stderr.count("\n") == 1 and "problem.yaml:2" in process.stderr and cause in process.stderr


@pytest.mark.parametrize("options", [(), ("-o", "other.h5", "-json", "c.h5")])
def test_no_output_replaces_a_field(hamjac, write, tmp_path, options):
    write(np.ones((3, 3)))
    (tmp_path / "c.yaml").write_text(VIEWER % "")
    data = (tmp_path / "c.h5").read_bytes()
    process = hamjac("solve", "c.yaml", *options)
    assert process.returncode == 2 and "would overwrite" in process.stderr
    assert (tmp_path / "c.h5").read_bytes() == data
