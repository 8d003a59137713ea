"""The result file as other programs read it, and what a failed run leaves behind."""

import os
import subprocess

import h5py
import numpy as np
import pytest
import xarray as xr
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline
from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

from conftest import COMMAND
from failures import assert_failed, on_1_and_3_ranks
from small_problems import BACKWARD, FRONT, STREAM, stream_momentum


def open_result(path):
    return xr.load_dataset(path, engine="h5netcdf")


@on_1_and_3_ranks
def test_xarray_sees_named_axes_and_the_run(solve, ranks):
    result = open_result(solve(STREAM, "-set", "k=1/7", "-order", 3, ranks=ranks).path)
    assert {name: field.dims for name, field in result.items()} == dict.fromkeys(["p_x", "p_y", "work"], ("x", "y"))
    np.testing.assert_allclose(result.y, np.linspace(0, 2 * np.pi, 48, endpoint=False), atol=1e-15)
    assert abs(result.p_x - stream_momentum(result.x, result.y, k=1 / 7)).max() < 1e-6
    assert abs(result.work - result.x * result.p_x / 7).max() < 1e-15

    assert (result.status, result.format_version, result.order, result.problem) == ("solved", 1, 3, STREAM)
    assert "k=1/7" in result.options
    parameters = dict(setting.split("=") for setting in result.parameters.split(","))
    assert {name: float(value) for name, value in parameters.items()} == {"k": 1 / 7, "m": 2}


def test_time_leads_and_may_run_backward(solve):
    result = open_result(solve(BACKWARD, "-spacetime", ranks=2).path)
    assert result.p_x.dims == ("t", "x")
    np.testing.assert_allclose(result.t, np.linspace(0, -0.5, 33), atol=1e-15)
    assert abs(result.p_x + result.x / (1 - result.t)).max() < 1e-6


def test_outputs_of_a_scalar_problem_use_its_gradient(solve):
    np.testing.assert_allclose(solve(FRONT, ranks=2).arrays["heading"], np.arctan2(0.8, 0.6), atol=1e-6)


def test_long_problem_text_is_kept(solve):
    text = STREAM + "# A remark that goes on.\n" * 10000
    assert open_result(solve(text, ranks=2).path).problem == text


def test_checksums_follow_the_manual(solve):
    with h5py.File(solve(STREAM, "-points", "300,250", ranks=3).path) as file:
        words, stored = file["p_x"][()].ravel().view(np.uint64), file["p_x"].attrs["checksums"]
    z = words + np.arange(1, words.size + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    assert list(stored) == [z[first : first + 4096].sum() for first in range(0, z.size, 4096)]


def read_with_vtk(result):
    """For each time that VTK's XDMF reader finds: it, the X, Y and Z of the nodes, and the fields by name."""
    reader = vtkXdmfReader()
    reader.SetFileName(str(result.with_suffix(".xdmf")))
    reader.UpdateInformation()
    for t in reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.TIME_STEPS()) or [0]:
        reader.UpdateTimeStep(t)
        mesh = reader.GetOutputDataObject(0)
        data = mesh.GetPointData()
        fields = {data.GetArrayName(i): vtk_to_numpy(data.GetArray(i)).copy() for i in range(data.GetNumberOfArrays())}
        yield t, np.transpose([mesh.GetPoint(i) for i in range(mesh.GetNumberOfPoints())]), fields


def test_vtk_puts_each_value_at_its_node(solve):
    solved = solve(STREAM.replace("work", "θ_work"), "-points", "140,270", name="R&D <1>", ranks=3)
    [(_, (x, y, z), fields)] = read_with_vtk(solved.path)
    np.testing.assert_allclose(np.unique(x), np.linspace(0, 1, 140), atol=1e-15)
    np.testing.assert_allclose(np.unique(y), np.linspace(0, 2 * np.pi, 270, endpoint=False), atol=1e-14)
    assert len(x) == 140 * 270 and not z.any()
    np.testing.assert_allclose(fields["p_x"], stream_momentum(x, y), atol=1e-6)
    np.testing.assert_allclose(fields["θ_work"], x * stream_momentum(x, y) / 3, atol=1e-6)


@pytest.mark.parametrize("name", ["Übung", "at 12:30"])
def test_vtk_finds_names_that_end_in_greek(solve, name):
    solved = solve(BACKWARD.replace("x", "θ").replace("eθact", "exact"), "-spacetime", name=name)
    t, (x, _, _), fields = next(read_with_vtk(solved.path))
    np.testing.assert_allclose(fields["p_θ"], -x / (1 - t), atol=1e-6)


def test_vtk_sees_a_backward_series_in_increasing_time(solve):
    series = list(read_with_vtk(solve(BACKWARD, "-spacetime").path))
    np.testing.assert_allclose([t for t, _, _ in series], np.linspace(-0.5, 0, 33), atol=1e-15)
    for t, (x, _, _), fields in series:
        np.testing.assert_allclose(fields["p_x"], -x / (1 - t), atol=1e-6)


DRIFTING = """\
coordinates:
  x: {range: [1, 2], points: 9, stretch: (s + s^2)/2}
  y: {range: [0, 2*pi], points: 40, periodic: true}
  z: {range: [-3, 0], points: 35}
time: {range: [0, 1]}
system: {hamiltonian: p_y}
equation: scalar
initial: {S: x + z^2*sin(y)}
"""


def test_resumed_series_opens_in_vtk_xarray_and_probe(hamjac, probe, tmp_path):
    (tmp_path / "p.yaml").write_text(DRIFTING)
    assert hamjac("solve", "p.yaml", "-snapshots", 4, "-checkpoint", "saved", "-max_steps", 3).returncode == 75
    assert hamjac("resume", "saved", ranks=3).returncode == 0
    moved = tmp_path / "moved"
    moved.mkdir()
    for name in "p.h5", "p.xdmf", "p.xdmf.nodes":
        (tmp_path / name).rename(moved / name)

    def get_exact(t, x, y, z):
        return x + z**2 * np.sin(y - t)

    series = list(read_with_vtk(moved / "p.h5"))
    assert [t for t, _, _ in series] == [0, 0.25, 0.5, 0.75, 1]
    for t, nodes, fields in series:
        np.testing.assert_allclose(fields["S"], get_exact(t, *nodes), atol=2e-3)

    result, s = open_result(moved / "p.h5"), np.linspace(0, 1, 9)
    assert result.S.dims == ("t", "x", "y", "z")
    np.testing.assert_allclose([result.x, np.unique(series[0][1][0])], [1 + (s + s**2) / 2] * 2, rtol=1e-15)
    assert abs(result.S - get_exact(result.t, result.x, result.y, result.z)).max() < 2e-3

    x, y, z = np.random.default_rng(2).uniform([1, 0, -3], [2, 7, 0], (50, 3)).T
    np.testing.assert_allclose(probe(moved / "p.h5", {"x": x, "y": y, "z": z})["S"], get_exact(1, x, y, z), atol=2e-3)


@pytest.mark.parametrize("name", [b"caf\xe9", b"bell\x07", b"back\\slash"])
def test_name_that_xdmf_cannot_hold_gives_the_result_alone(tmp_path, kernel_cache, name):
    (tmp_path / os.fsdecode(name + b".yaml")).write_text(STREAM)
    environment = os.environ | {"HAMJAC_CACHE": str(kernel_cache)}
    subprocess.run([COMMAND, "solve", name + b".yaml"], cwd=tmp_path, env=environment, check=True)
    assert sorted(os.listdir(bytes(tmp_path))) == [name + b".h5", name + b".yaml"]


def test_h5py_sees_named_axes(solve):
    with h5py.File(solve(BACKWARD).path) as file:
        assert list(file) == ["t", "x", "p_x"]
        assert [(axis.keys(), axis[0].name) for axis in file["p_x"].dims] == [(["t"], "/t"), (["x"], "/x")]


def test_stale_nodes_are_removed_and_unwritable_ones_keep_the_result(hamjac, solve, tmp_path):
    nodes = solve(STREAM).path.with_suffix(".xdmf.nodes")
    assert nodes.exists()
    solve(BACKWARD)
    assert not nodes.exists()
    nodes.mkdir()
    (tmp_path / "result.yaml").write_text(STREAM)
    assert_failed(hamjac("solve", "result.yaml", ranks=2), 4, "result.xdmf.nodes")
    assert open_result(tmp_path / "result.h5").p_x.dims == ("x", "y")
    assert not (tmp_path / "result.xdmf").exists()


@pytest.mark.parametrize("formula", ["1/x", "log(-p_x)"])
def test_output_that_is_not_finite_keeps_the_earlier_result(hamjac, solve, tmp_path, formula):
    earlier = solve(STREAM).path
    (tmp_path / "bad.yaml").write_text(STREAM.replace("k*x*p_x", formula))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    process = hamjac("solve", "bad.yaml", "-o", earlier, ranks=2)
    assert process.returncode == 2
    [message] = process.stderr.splitlines()
    assert "bad.yaml:12:1: the output 'work' is not finite" in message
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("path", "cause"), [("missing/r.h5", "No such file"), (".", "folder"), ("r" * 225 + ".h5", "too long")]
)
def test_unwritable_path_is_one_message(hamjac, tmp_path, path, cause):
    (tmp_path / "stream.yaml").write_text(STREAM)
    process = hamjac("solve", "stream.yaml", "-o", path, ranks=3)
    assert process.returncode == 4
    [message] = process.stderr.splitlines()
    assert cause in message
    assert [file.name for file in tmp_path.iterdir()] == ["stream.yaml"]


def test_result_is_written_through_a_link(solve, tmp_path):
    (tmp_path / "elsewhere.h5").touch()
    (tmp_path / "result.h5").symlink_to("elsewhere.h5")
    assert solve(STREAM).path.is_symlink()
    assert open_result(tmp_path / "elsewhere.h5").status == "solved"
