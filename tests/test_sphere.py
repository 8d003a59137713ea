"""Problems on the whole sphere: the order and the steps at the poles, frames, further coordinates, and caustics."""

import numpy as np
import pytest

from accuracy import REFERENCE, assert_order, assert_table, get_nodes, replace_ending
from checkpointing import assert_ended, assert_same_result
from files import read_json
from spheres import (
    ATTITUDE,
    AZIMUTH,
    CARRIED,
    DAMPED,
    FRAMES,
    FRONTS,
    POLAR,
    SPHERE,
    THIRD_ANGLE,
    TURNING_TIME,
    distance_from,
    dust,
    turning_dust,
)


def refine(solve, problem, *options, sizes=(32, 64), shape="{0},{1}", **how):
    """The summaries on grids with each number of polar nodes, and twice as many around."""
    return [solve(problem, "-points", shape.format(n, 2 * n), *options, **how).summary for n in sizes]


def assert_converges(summaries, order=5):
    assert_order([summary["error_linf"] for summary in summaries], order)
    assert summaries[-1]["steps"] <= 2.1 * summaries[-2]["steps"]


@pytest.mark.parametrize(("name", "bound"), [("chaplygin", 5e-5), ("ellipsoid", 1e-3)])
def test_rolling_body_matches_its_table_on_any_rank_count(solve, probe, name, bound):
    solved = solve(REFERENCE / f"{name}.yaml")
    assert_table(probe, solved, name, bound)
    np.testing.assert_allclose(solved.arrays["theta"], (np.arange(64) + 0.5) * np.pi / 64)
    assert_same_result(solve(REFERENCE / f"{name}.yaml", name="three", ranks=3).path, solved, 1e-12)


def test_steps_of_the_ball_grow_like_the_points(solve):
    steps = [summary["steps"] for summary in refine(solve, REFERENCE / "chaplygin.yaml", sizes=(16, 32, 64, 128))]
    assert np.all(np.diff(np.log2(steps)) < 1.1), steps


def test_vertical_momentum_stays_put(solve):
    field = "{p_w1: 0.7*g1, p_w2: 0.7*g2, p_w3: 0.7*g3}"
    assert (
        solve(replace_ending(REFERENCE / "chaplygin.yaml", "initial", f"{field}\nexact: {field}")).summary["error_linf"]
        < 1e-7
    )


def test_ball_in_space_time_matches_its_table(solve, probe):
    solved = solve(REFERENCE / "chaplygin.yaml", "-spacetime", "-time_points", 17, "-points", "32,64", ranks=3)
    assert_table(probe, solved, "chaplygin", 5e-5)


@pytest.mark.parametrize("order", [3, 5])
def test_pattern_crosses_the_poles_at_full_order(solve, order):
    assert_converges(refine(solve, SPHERE + CARRIED, "-order", order), order)


def test_polar_angle_may_be_stretched_and_come_last(solve):
    polar = POLAR.replace("poles:", 'stretch: "(s + s^2)/2", poles:')
    assert_converges(refine(solve, f"coordinates: {{{AZIMUTH}, {polar}}}" + CARRIED, shape="{1},{0}", ranks=3))


def test_steady_scalar_has_full_order(solve):
    assert_converges(refine(solve, SPHERE + DAMPED, ranks=3))


@pytest.mark.parametrize("theta", ["0", "0.03", "1.2", "pi"])
def test_geodesic_distance_has_full_order_short_of_the_antipode(solve, theta):
    levels = [solve(SPHERE + distance_from(1), "-set", f"a={theta}", "-points", p) for p in ("32,64", "64,128")]
    coarse, fine = (solved.arrays["error"].max() for solved in levels)
    assert fine < max(coarse / 2**4.5, 1e-8)
    assert fine < 3e-6
    assert levels[-1].summary["error_linf"] < np.pi / 64 / 4


def test_fronts_meet_over_a_pole(solve):
    coarse, fine = refine(solve, SPHERE + FRONTS)
    assert fine["error_linf"] < min(0.6 * coarse["error_linf"], np.pi / 128)
    assert fine["steps"] <= 2.1 * coarse["steps"]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("has_time", [False, True])
def test_frame_may_reverse_across_a_pole(solve, probe, tmp_path, frame, has_time):
    assert_converges(refine(solve, SPHERE + turning_dust(frame, has_time)))
    psi = np.linspace(0, 6, 7)
    probed = probe(tmp_path / "result.h5", {"theta": np.array([0, 1e-3, 0.02, 1, 3.12, 3.141, np.pi]), "psi": psi})
    np.testing.assert_allclose(probed["p_a"], (1.5 if has_time else 1) * np.cos(psi), atol=1e-5)


def test_petsc_preconditioner_sees_the_signs_across_a_pole(solve):
    exact = solve(SPHERE + turning_dust("orthonormal", False), "-pc_type", "lu")
    assert exact.summary["error_linf"] < 2e-5


def test_first_order_steps_are_not_shortened_by_the_filter(solve):
    coarse, fine = refine(solve, SPHERE + turning_dust("orthonormal", True), "-order", 1)
    assert fine["error_linf"] < 0.7 * coarse["error_linf"]
    assert fine["steps"] < 2 * 64


@pytest.mark.parametrize(
    ("axes", "shape"), [((THIRD_ANGLE, POLAR, AZIMUTH), "{1},{0},{1}"), ((AZIMUTH, THIRD_ANGLE, POLAR), "{1},{1},{0}")]
)
def test_euler_angles_cover_the_rotation_group(solve, axes, shape):
    problem = f"coordinates: {{{', '.join(axes)}}}" + ATTITUDE
    assert_converges(refine(solve, problem, sizes=(12, 24), shape=shape, ranks=3))


def test_section_enters_a_shell_through_its_inner_face(solve):
    radius = "r: {range: [1, 2], points: 9}"
    problem = f"""
coordinates: {{{POLAR}, {radius}, {AZIMUTH}}}
definitions:
  pattern: cos(theta)*cos(r) + sin(theta)*(cos(psi)*sin(r) + sin(psi))
system:
  frame: {{a: {{}}}}
  drift: {{r: 1, theta: cos(psi), psi: -sin(psi)*cos(theta)/sin(theta)}}
  hamiltonian: p_a
equation: section
boundary: {{all: {{p_a: pattern}}}}
exact: {{p_a: pattern}}
"""
    assert_converges(refine(solve, problem, sizes=(12, 24), shape="{0},{0},{1}", ranks=3))


def test_run_resumes_on_other_ranks(solve, hamjac, tmp_path):
    problem = REFERENCE / "chaplygin.yaml"
    unbroken = solve(problem, "-points", "24,48")
    stopped = hamjac("solve", problem, "-points", "24,48", "-o", "parts.h5", "-checkpoint", "saves", "-max_steps", 7)
    assert stopped.returncode == 75
    assert_ended(hamjac("resume", "saves", ranks=3), 0)
    assert_same_result(tmp_path / "parts.h5", unbroken, 1e-12)


def test_guess_may_come_from_another_grid(solve):
    coarse = solve(SPHERE + turning_dust("orthonormal", False), "-points", "12,20", name="coarse")
    solved = solve(SPHERE + turning_dust("orthonormal", False), "-guess", coarse.path, ranks=3)
    np.testing.assert_allclose(solved.arrays["p_a"], np.cos(get_nodes(solved, "theta", "psi")[1]), atol=2e-5)


@pytest.mark.parametrize(
    ("u", "v", "time"),
    [("-sin(theta)", "0", 1), ("cos(psi)", "-sin(psi)*cos(theta)/sin(theta)", np.pi / 2)],
    ids=["focus at a pole", "after crossing the poles"],
)
def test_caustic_is_found_at_its_time(hamjac, tmp_path, u, v, time):
    (tmp_path / "dust.yaml").write_text(SPHERE + dust("coordinate", u, v, 2))
    assert hamjac("solve", "dust.yaml", "-o", "dust.h5", "-json", "dust.json").returncode == 3
    assert read_json(tmp_path / "dust.json")["caustic"]["t"] == pytest.approx(time, rel=1e-3)


def test_small_patch_at_a_pole_is_not_refused(solve):
    patch = "0.01*exp(-400*theta^2)*g1"
    solved = solve(SPHERE + dust("orthonormal", f"{patch}*cos(psi)", f"-{patch}*sin(psi)/sin(theta)", 0.1))
    assert np.abs(solved.arrays["p_a"][-1]).max() == pytest.approx(np.abs(solved.arrays["p_a"][0]).max(), rel=0.01)


def test_crossing_a_pole_is_no_caustic(solve):
    problem = SPHERE + turning_dust("coordinate", True).replace("[0, 1]", "[0, 4]")
    assert solve(problem).summary["error_linf"] < 2e-3


@pytest.mark.parametrize(
    ("problem", "options", "cause"),
    [
        (SPHERE + CARRIED, ["-points", 33], "psi has 33 points, but needs an even number"),
        (SPHERE + dust("coordinate", "1", "0", 0.1), [], "no single value at the pole theta = 0"),
        (SPHERE + dust("orthonormal", "0", "1/sin(theta)", 0.1), [], "no single value at the pole theta = 0"),
        (f"coordinates: {{{POLAR}, {AZIMUTH}, {THIRD_ANGLE.replace('2*pi', '4*pi')}}}" + ATTITUDE, [], "phi jumps"),
        (f"coordinates: {{{POLAR}, {AZIMUTH}, {THIRD_ANGLE}}}" + TURNING_TIME, [], "has kinks at the poles of theta"),
    ],
    ids=["odd azimuth", "source", "vortex", "third angle", "first arrival on SO(3)"],
)
def test_what_cannot_cross_a_pole_is_refused(fail, problem, options, cause):
    process = fail(problem, "-o", "result.h5", *options, ranks=3)
    assert process.returncode == 2
    assert process.stderr.count(cause) == 1
