"""The result file as other programs read it, and what a failed run leaves behind."""

from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import xarray as xr

from small_problems import BACKWARD, FRONT, STREAM, stream_momentum


def open_result(path):
    return xr.load_dataset(path, engine="h5netcdf")


@pytest.mark.parametrize("ranks", [1, 3])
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


def read_item(item, folder):
    """The array that an XDMF DataItem stands for."""
    if item.get("ItemType") == "HyperSlab":
        selection, source = (read_item(child, folder) for child in item)
        values = source[tuple(slice(a, a + step * n, step) for a, step, n in selection.astype(int).T)]
    elif item.get("Format") == "HDF":
        name, dataset = item.text.split(":")
        with h5py.File(folder / name) as file:
            values = file[dataset][()]
    else:
        values = np.array(item.text.split(), dtype=float)
    return values.reshape([int(size) for size in item.get("Dimensions").split()])


def read_grids(path):
    """For each grid of an XDMF file, its element, the X and Y of its nodes, and p_x there."""
    for grid in ElementTree.parse(path).iterfind(".//Grid[@GridType='Uniform']"):
        nodes = [read_item(item, path.parent) for item in grid.find("Geometry")]
        _, y, x = np.meshgrid(*reversed(nodes), indexing="ij")
        assert grid.find("Topology").get("Dimensions") == " ".join(map(str, x.shape))
        yield grid, x, y, read_item(grid.find("Attribute[@Name='p_x']/DataItem"), path.parent)


def test_xdmf_puts_each_value_at_its_node(solve):
    [(_, last, first, momentum)] = read_grids(solve(STREAM, name="R&D <1>").path.with_suffix(".xdmf"))
    np.testing.assert_allclose(momentum, stream_momentum(first, last), atol=1e-6)


def test_xdmf_time_series_increases(solve):
    grids = list(read_grids(solve(BACKWARD, "-spacetime").path.with_suffix(".xdmf")))
    for t, (grid, x, _, momentum) in zip(np.linspace(-0.5, 0, 33), grids, strict=True):
        assert float(grid.find("Time").get("Value")) == pytest.approx(t)
        np.testing.assert_allclose(momentum, -x / (1 - t), atol=1e-6)


@pytest.mark.parametrize("formula", ["1/x", "log(-p_x)"])
def test_output_that_is_not_finite_keeps_the_earlier_result(hamjac, solve, tmp_path, formula):
    earlier = solve(STREAM).path
    (tmp_path / "bad.yaml").write_text(STREAM.replace("k*x*p_x", formula))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    process = hamjac("solve", "bad.yaml", "-o", earlier, ranks=2)
    assert process.returncode == 2
    [message] = process.stderr.splitlines()
    assert "bad.yaml:12: the output 'work' is not finite" in message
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
