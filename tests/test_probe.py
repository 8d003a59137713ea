"""hamjac probe: its values, the files of points that it takes, and the results that it refuses."""

import h5py
import numpy as np
import pytest

from failures import on_1_and_3_ranks
from pictures import WALLED
from small_problems import BACKWARD, FRONT, STREAM, stream_momentum


@pytest.fixture
def stream(solve):
    return solve(STREAM).path


@pytest.fixture
def probe_bytes(hamjac, stream, tmp_path):
    def run(points=b"x,y\n0.5,1\n", ranks=1):
        (tmp_path / "points.csv").write_bytes(points)
        return hamjac("probe", stream, "points.csv", ranks=ranks)

    return run


def assert_refused(process, status, words):
    assert (process.returncode, process.stdout) == (status, "")
    [message] = process.stderr.splitlines()
    assert words in message


@on_1_and_3_ranks
def test_values_between_nodes_use_the_stored_parameters(solve, probe, ranks):
    x, y = np.random.default_rng(1).uniform([0, -20], [1, 20], (3000, 2)).T
    table = probe(solve(STREAM, "-set", "k=1/7").path, {"y": y, "x": x}, ranks=ranks)
    assert list(table) == ["x", "y", "p_x", "p_y", "v_x", "v_y", "work"]
    np.testing.assert_array_equal([table["x"], table["y"]], [x, y])
    np.testing.assert_allclose(table["p_x"], stream_momentum(x, y, k=1 / 7), atol=1e-7, rtol=0)
    np.testing.assert_array_equal(table["v_x"], table["p_x"] / 2)
    np.testing.assert_allclose(table["work"], x * table["p_x"] / 7, rtol=1e-15)


def test_first_order_result_is_interpolated_linearly(solve, probe):
    solved = solve(STREAM, "-order", 1)
    y = np.linspace(-1, 7, 50)
    expected = np.interp(y, solved.arrays["y"], solved.arrays["p_x"][-1], period=2 * np.pi)
    np.testing.assert_allclose(probe(solved.path, {"x": np.ones(50), "y": y})["p_x"], expected, rtol=1e-14)


def test_time_is_interpolated_and_defaults_to_the_last(solve, probe):
    result = solve(BACKWARD, "-spacetime").path
    x, t = np.array([-0.9, 0.3, 2]), np.array([-0.01, -0.333, -0.5])
    np.testing.assert_allclose(probe(result, {"x": x, "t": t})["p_x"], -x / (1 - t), atol=1e-6)
    last = probe(result, {"x": x})
    np.testing.assert_array_equal(last["t"], -0.5)
    np.testing.assert_allclose(last["p_x"], -x / 1.5, atol=1e-6)


def test_time_under_another_name_is_not_ignored(solve, hamjac, tmp_path):
    result = solve(BACKWARD).path
    for name in "Time", "t (s)", "t/s":
        (tmp_path / "points.csv").write_text(f"x,{name}\n0,0\n")
        assert_refused(hamjac("probe", result, "points.csv"), 2, f"points.csv:1: the column '{name}' looks like 't'")
    (tmp_path / "points.csv").write_text("x,time,t\n0,noon,0\n")
    assert hamjac("probe", result, "points.csv").returncode == 0


def test_scalar_outputs_use_the_gradient(solve, probe):
    table = probe(solve(FRONT).path, {"x": [0.33], "y": [1.97]})
    assert list(table) == ["x", "y", "S", "heading"]
    np.testing.assert_allclose([table["S"], table["heading"]], [[1.774], [np.arctan2(0.8, 0.6)]], atol=1e-6)


def test_points_outside_get_nan_and_one_warning(probe_bytes):
    process = probe_bytes(b"x,y\n1.0000000000001,0\n1.001,0\n-5,0\n0,0\n", ranks=2)
    assert process.returncode == 0
    values = np.loadtxt(process.stdout.splitlines(), delimiter=",", skiprows=1)
    np.testing.assert_allclose(values[:, 2], [5 / 3, np.nan, np.nan, 2], atol=1e-7)
    assert np.isnan(values[1:3, 2:]).all()
    [warning] = process.stderr.splitlines()
    assert "points.csv:3:" in warning and "2 of 4" in warning


def test_unreachable_points_are_infinite_and_their_outputs_nan(solve, probe):
    solved = solve(WALLED, ranks=3)
    is_unreached = np.isinf(solved.arrays["S"])
    assert is_unreached[-1].all() and not is_unreached[0].any()
    np.testing.assert_array_equal(np.isnan(solved.arrays["speed"]), is_unreached)
    np.testing.assert_allclose(solved.arrays["speed"][~is_unreached], 1, atol=1e-6)

    table = probe(solved.path, {"x": [0.3, 0.51, 0.52, 0.9], "y": [0.4] * 4})
    np.testing.assert_allclose(table["S"], [0.3, 0.51, np.inf, np.inf], atol=1e-6)
    np.testing.assert_allclose(table["speed"], [1, 1, np.nan, np.nan], atol=1e-6)


SAVED_FORMS = [
    b"\xef\xbb\xbfx,y\r\n0.5,-1.25\r\n1,2\r\n",
    b"x,y\r0.5,-1.25\r1,2",
    b'"x","note","y"\n"0.5","a, ""b""\nc","-1.25"\n1,caf\xe9,2\n',
    b"\n X , Y \n\n 0.5 , -1.25 \n,\n# remark\n+1,2e0,\n\n",
    b"x;y\n0,5;-1,25\n1;2\n",
    b"y\tx\tX\n-1.25\t0.5\t\n2\t1\t7\n",
    b'"Points in x and y\nsep=,\n\nx,y\n0.5,-1.25\n1,2\n',
    b"# Values of x and y\n# second try\n# x y\n0.5 -1.25\n1 2\n",
    b"# x y a b\n# both y and x\n0.5 -1.25 0 0\n1 2 0 0\n",
    b"x,y\n# x and y in metres\n0.5,-1.25\n1,2\n",
    b"Probe, x, y\n\ny;x\n-1,25;0,5\n2;1\n",
    "x,y\n5E\u20131,\u20131.25\n1,2\n".encode(),
    b"# x y\n0.5   -1.25\n  1 2\n",
    "x,y\n0.5\u00a0,\u22121.25\n1,2\n".encode(),
]


def test_points_as_people_save_them(probe_bytes):
    clean = probe_bytes(b"x,y\n0.5,-1.25\n1,2\n").stdout
    assert len(clean.splitlines()) == 3
    for form in SAVED_FORMS:
        process = probe_bytes(form)
        assert (process.stdout, process.stderr) == (clean, ""), form


BAD_FORMS = {
    b"": "points.csv:1: no column is named 'x'",
    b"Title\nx,z\n0,0\n": "points.csv:2: no column is named 'y'",
    b"x (cm),z y\n1,5 0 1\n": "points.csv:1: no column is named 'x'",
    b"x,y,x\n0,0,0\n": "points.csv:1: more than one column is named 'x'",
    b"x,y\r\n0,0\r\n\r\n0.5\r\n": "points.csv:4: the row has no value for 'y'",
    b"x,y\n0,5,1,25\n": "points.csv:2: the row has more cells",
    b"x,y\n0.5m,1\n": "points.csv:2: '0.5m' in column 'x'",
    b"x,y\n0,nan\n": "points.csv:2: 'nan' in column 'y'",
    b"x;y\n0,5;1.250\n": "use one decimal mark",
    b'x,y,note\n0,0,"open\n1,1,\n': "points.csv:2: a quote is never closed",
    "x,y\n0,0\n".encode("utf-16"): "UTF-8",
}


def test_bad_points_name_line_and_cause(probe_bytes):
    for form, words in BAD_FORMS.items():
        assert_refused(probe_bytes(form), 2, words)
    assert_refused(probe_bytes(b"x\n0\n", ranks=3), 2, "no column is named 'y'")


def test_damaged_results_are_refused(probe_bytes, stream):
    sound = stream.read_bytes()
    with h5py.File(stream) as file:
        values_start = file["p_x"].id.get_offset()

    def flip(offset):
        return sound[:offset] + bytes([sound[offset] ^ 1]) + sound[offset + 1 :]

    for damaged in [flip(values_start), flip(sound.index(b"0.3*sin")), sound[: len(sound) // 2], b"", b"x,y\n"]:
        stream.write_bytes(damaged)
        assert_refused(probe_bytes(ranks=2), 4, "damaged")


def test_other_files_are_refused(probe_bytes, stream):
    with h5py.File(stream, "r+") as file:
        file["x"].attrs["range"] = [0, 2.0]
    assert_refused(probe_bytes(), 4, "'x' is not as it was written")
    with h5py.File(stream, "r+") as file:
        del file.attrs["status"]
    assert_refused(probe_bytes(), 4, "did not finish")
    with h5py.File(stream, "r+") as file:
        file.attrs["format_version"] = 99
    assert_refused(probe_bytes(), 4, "newer hamjac")
    with h5py.File(stream, "w") as file:
        file["p_x"] = np.zeros((17, 48))
    assert_refused(probe_bytes(), 4, "not a hamjac result")
    stream.unlink()
    assert_refused(probe_bytes(), 4, "No such file")
