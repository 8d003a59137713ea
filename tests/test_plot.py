"""hamjac plot: its pictures are read back and compared with closed forms."""

from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.stats import spearmanr

from failures import assert_failed
from files import write_table
from pictures import WALLED, Picture
from small_problems import BACKWARD, FRONT, STREAM, stream_momentum

RED, BLUE = 0, 2

SIX_AXES = """\
coordinates:
  a: {range: [0, 1], points: 8}
  b: {range: [0, 2], points: 8}
  c: {range: [0, 1], points: 8}
  d: {range: [0, 1], points: 8}
  e: {range: [-1, 1], points: 9}
  f: {range: [0, 1], points: 8}
time: {range: [0, 1]}
system: {hamiltonian: -2*b}
equation: scalar
initial: {S: a + (4*c - 2)*e - b + f}
"""


@pytest.fixture
def plot(hamjac, tmp_path):
    """plot(x_range, y_range, *arguments) gives the Picture."""

    def run(x_range, y_range, *arguments, **how):
        process = hamjac("plot", *arguments, "-o", "figure.png", **how)
        assert (process.returncode, process.stderr) == (0, "")
        return Picture(tmp_path / "figure.png", x_range, y_range)

    return run


def scatter(picture, count=2000):
    shares = np.random.default_rng(1).uniform(0.02, 0.98, (2, count))
    return np.interp(shares[0], [0, 1], picture.x_range), np.interp(shares[1], [0, 1], picture.y_range)


def assert_shows(picture, function):
    x, y = scatter(picture)
    assert spearmanr(picture.get_brightness(x, y), function(x, y)).statistic > 0.99


def test_default_is_the_first_unknown_over_the_first_coordinates(hamjac, solve, tmp_path):
    process = hamjac("plot", solve(STREAM).path, ranks=3)
    assert (process.returncode, process.stdout) == (0, "Figure: result.png\n")
    assert_shows(Picture(tmp_path / "result.png", (0, 1), (0, 2 * np.pi)), stream_momentum)


def test_colour_bar_matches_the_contours(solve, plot):
    picture = plot((0, 1), (0, 2), solve(FRONT).path, "-crange", "0,2.4")
    column = picture.pixels[:, round(picture.right + 60)]
    x, y = scatter(picture)
    rows = np.interp(0.6 * x + 0.8 * y, [0, 2.4], [picture.bottom, picture.top])
    assert (abs(column[np.rint(rows).astype(int)] - picture.get_colours(x, y)).max(axis=1) <= 1).mean() > 0.9
    assert (picture.bottom - picture.top) / (picture.right - picture.left) == pytest.approx(2, rel=0.01)


def test_any_two_of_six_axes_at_any_time_from_the_part_that_is_needed(hamjac, solve, plot, tmp_path):
    result = solve(SIX_AXES, "-order", 1, "-snapshots", 4).path
    with h5py.File(result, "r+") as file:
        file["S"][1, 0] += 1  # No longer what the checksums say.
    slices = ["-x", "e", "-y", "b", "-at", "t=0.25,c=0.1"]
    assert_shows(plot((-1, 1), (0, 2), result, *slices), lambda e, b: -1.6 * e - 0.5 * b)
    assert_shows(plot((0, 1), (0, 2), result, "-x", "t", "-y", "b"), lambda t, b: (2 * t - 1) * b)
    assert_failed(hamjac("plot", result, *slices, "-at", "a=0"), 4, "damaged")
    for a, status in (0.5, 0), (0.1, 4):
        (tmp_path / "points.csv").write_text(f"t,a,b,c,d,e,f\n0.25,{a},1,0.3,0.3,0.3,0.3\n")
        assert hamjac("probe", result, "points.csv").returncode == status


@pytest.mark.parametrize("sign", ["", "-"])
def test_singular_peak_leaves_colours_for_the_rest(solve, plot, sign):
    picture = plot((0, 1), (0, 2), solve(FRONT).path, "-field", sign + "1/hypot(x - 0.5, y - 1)^2")
    assert_shows(picture, lambda x, y: np.hypot(x - 0.5, y - 1) * (1 if sign else -1))
    _, counts = np.unique(picture.get_brightness(*scatter(picture)), return_counts=True)
    assert counts.max() < 0.3 * counts.sum()


def test_unreachable_part_is_grey(solve, plot):
    pixels, x, _ = plot((0, 1), (0, 1), solve(WALLED).path).get_inside()
    is_grey = np.ptp(pixels, axis=2) == 0
    assert is_grey[x > 0.52].all() and not is_grey[x < 0.51].any()


def test_streamlines_follow_the_velocity(solve, plot):
    pixels, _, _ = plot((0, 1), (0, 2), solve(FRONT).path, "-streamlines", "-field", "1").get_inside()
    downward, across = np.gradient(gaussian_filter(pixels[..., 0], 2))
    spreads, directions = np.linalg.eigh(np.cov(across.ravel(), -downward.ravel()))
    assert spreads[1] > 10 * spreads[0]
    assert abs(directions[:, 0] @ [0.6, 0.8]) > np.cos(0.02)


def test_line_plot_at_a_stored_time(solve, plot):
    result = solve(BACKWARD, "-snapshots", 2).path
    options = ["-at", "t=-0.25", "-y", "p_x^2", "-xrange", "-1,2", "-yrange", "-1,3"]
    x, y = plot((-1, 2), (-1, 3), result, *options).find(BLUE)
    assert np.ptp(x) > 2.9 and abs(y - (x / 1.25) ** 2).max() < 0.04


def test_paths_alone_on_logarithmic_axes(plot, tmp_path):
    h = np.geomspace(1e-3, 1, 7)
    write_table(tmp_path / "a.csv", error=h**2, h=h)
    options = ["-x", "h", "-y", "error", "-xlog", "-ylog", "-xrange", "1e-4,10", "-yrange", "1e-8,100"]
    x, y = plot((-4, 1), (-8, 2), "-paths", "a.csv", *options, ranks=3).find(BLUE)
    assert np.ptp(x) > 2.9 and np.median(abs(y - 2 * x)) < 0.05


def test_paths_are_wrapped_and_not_joined(solve, plot, tmp_path):
    x = np.tile(np.linspace(0, 1, 20), 2)
    number = np.repeat([1, 2], 20)
    write_table(tmp_path / "a.csv", path=number, t=x, x=x, y=np.pi * number - 9 * x)
    x, y = plot((0, 1), (0, 2 * np.pi), solve(STREAM).path, "-paths", "a.csv").find(RED)
    assert np.quantile(abs(np.sin(y + 9 * x)), 0.95) < 0.1 and abs(np.sin(y + 9 * x)).max() < 0.3
    assert np.histogram(y, 30, (0, 2 * np.pi))[0].all()


def test_output_named_path_does_not_divide_a_table(plot, tmp_path):
    x = np.linspace(0, 1, 4)
    write_table(tmp_path / "a.csv", x=x, y=x, path=np.sqrt(2) * x)
    x, _ = plot((0, 1), (0, 1), "-paths", "a.csv", "-xrange", "0,1", "-yrange", "0,1").find(BLUE)
    assert np.histogram(x, 20, (0, 1))[0].all()


def test_traced_paths_need_no_options(hamjac, solve, plot, tmp_path):
    solve(STREAM)
    for name, p_y in ("up", 1), ("down", -1):
        traced = hamjac("trace", "result.yaml", "-from", f"x=0,y=0,p_x=1,p_y={p_y}", "-until", 3)
        (tmp_path / f"{name}.csv").write_text(traced.stdout)
    picture = plot((0, 4), (-2, 2), "-paths", "up.csv", "-paths", "down.csv", "-xrange", "0,4", "-yrange", "-2,2")
    for channel, slope in (BLUE, 1), (RED, -1):
        x, y = picture.find(channel)
        assert np.median(abs(y - slope * x)) < 0.02 and (abs(y - slope * x) > 0.3).any()  # Those are in the legend.


def test_formats_take_any_text(hamjac, solve, tmp_path):
    result = solve(STREAM).path
    title = '</svg><script> & "q" \x01 \udcff \uffff %s%n theta_' + "é" * 200
    for name in "f.svg", "f.PDF", "f.png":
        size = ["-pixels", 500] if name == "f.png" else []
        assert hamjac("plot", result, "-title", title, "-streamlines", *size, "-o", name).returncode == 0
    tags = [element.tag.split("}")[1] for element in ElementTree.parse(tmp_path / "f.svg").iter()]
    assert tags.count("path") > 30 and not {"script", "image"} & set(tags)
    document = (tmp_path / "f.PDF").read_bytes()
    assert document.startswith(b"%PDF") and document.rstrip().endswith(b"%%EOF") and b"/Subtype /Image" not in document
    assert Image.open(tmp_path / "f.png").width == 500


REFUSALS = {
    "-x q": "the axes of result.h5 are t, x",
    "-field p_z": "p_z",
    "-at t=-0.1": "too far apart",
    "-at t=1": "runs from 0 to -0.5",
    "-at x=0 -x x": "-at fixes x",
    "-y t -field p_x,v_x": "one field",
    "-xrange 5,6": "lies outside",
    "-xlog": "above 0",
    "-field -1-x^2 -ylog": "-ylog has no positive value",
    "-field -1-x^2 -y t -clog": "-clog has no positive value",
    "-field speed": "use one of H, ",
    "-streamlines": "two linear axes",
    "-crange 0,1": "no colour bar",
    "-paths result.yaml": "no column is named",
    "-paths a,b -labels a": "one for each",
    "-o figure.jpg": ".png, .svg or .pdf",
}


def test_refusals_keep_the_earlier_figure(hamjac, solve, tmp_path):
    solve(BACKWARD)
    (tmp_path / "result.png").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for options, words in REFUSALS.items():
        assert_failed(hamjac("plot", "result.h5", *options.split()), 2, words)
    assert_failed(hamjac("plot", "result.h5", "-at", "t=-0.1", ranks=3), 2, "too far apart")
    assert_failed(hamjac("plot", "result.h5", "-o", "missing/f.png", ranks=3), 4, "create its folder")
    assert_failed(hamjac("plot", "result.yaml"), 4, "not a hamjac result")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
