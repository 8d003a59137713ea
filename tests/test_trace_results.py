"""Motions from sections and optimal paths from scalar results, against closed forms and Hamilton's equations."""

import h5py
import numpy as np
import pytest

from accuracy import PROBLEMS, REFERENCE
from failures import assert_failed, on_1_and_3_ranks
from tracing import assert_near, disk_motion

pytest_plugins = ["tracing"]

# Straight rays that fan out.
FAN = """
parameters: {spread: 0.5}
coordinates: {x: {range: [-1, 1], points: 17}}
time: {range: [0, 2]}
system: {hamiltonian: p_x^2/2}
equation: section
initial: {p_x: spread*x}
"""

WAVES = """
coordinates: {x: {range: [-pi, pi], points: 128, periodic: true}}
time: {range: [0, 2]}
system: {hamiltonian: p_x^2/2}
equation: scalar
initial: {S: cos(x)}
"""

PLANE = """
coordinates: {x: {range: [-1.5, 1.5], points: 129}, y: {range: [-1.5, 1.5], points: 129}}
system: {hamiltonian: (p_x^2 + p_y^2)/2}
equation: scalar
energy: 1/2
"""

AROUND_DISC = PLANE + "sources: [{at: [-1, 0], S: 0}]\nobstacles: ['hypot(x, y) - 0.5']"


def test_a_section_gives_solutions_of_hamiltons_equations(solve, trace):
    drifts = []
    for points in (33, 65):
        result = solve(PROBLEMS / "cylinder.yaml", "-points", f"{points},{points - 1}").path
        lifted = trace(result, "x=0,theta=6", "-until", 1.2, "-diagnostics")
        drifts.append(lifted["drift"].max())
    start = {name: lifted[name][0] for name in ("x", "theta", "p_x", "p_theta")}
    free = trace(PROBLEMS / "cylinder.yaml", start, "-until", 1.2)
    for name, values in free.columns.items():
        assert_near(lifted[name], values, 1e-7)
    assert lifted["theta"][-1] > 2 * np.pi
    assert drifts[0] / drifts[1] > 2**4
    assert lifted.figure("graph: at most") == pytest.approx(drifts[1], rel=0.06)
    assert 0.3 < drifts[1] / max(np.abs(lifted[name] - free[name]).max() for name in ("p_x", "p_theta")) < 3


def test_the_energy_on_a_slope_is_continuous_across_a_periodic_seam(solve, trace):
    slope = """
coordinates: {x: {range: [0, 1], points: 8, periodic: true}}
time: {range: [0, 2]}
system: {hamiltonian: p_x^2/2 - x}
equation: section
initial: {p_x: 1}
"""
    path = trace(solve(slope, "-snapshots", 8).path, "x=0.25")
    assert_near(path["x"], 0.25 + path["t"] + path["t"] ** 2 / 2, 1e-9)
    assert_near(path["H"], 0.25, 1e-9)
    assert path.figure("holds to") < 1e-9


def test_the_balls_section_closes_the_circle(solve, trace):
    steady = (PROBLEMS / "ball.yaml").read_text().split("initial:")[0].replace("[0, 1], points: 49", "[0, 7*pi/Omega0]")
    circling = "{v_w1: 5/7*Omega0*q1, v_w2: 5/7*Omega0*q2, v_w3: 1}"
    result = solve(f"{steady}initial: {circling}\nboundary: {{all: {circling}}}", "-points", 9, "-snapshots", 8).path
    path = trace(result, "q1=0.6,q2=0")
    assert_near(path["q1"] + 1j * path["q2"], 0.6 * np.exp(1j * np.linspace(0, 2 * np.pi, 101)), 1e-9)


def test_the_disks_section_follows_the_closed_form(solve, trace):
    result = solve(PROBLEMS / "disk.yaml", "-set", "ripple=0,kappa=0", "-points", "6,6,6,192", "-snapshots", 6).path
    path = trace(result, "x=0,y=0,theta=0,phi=2")
    for name, values in disk_motion(path["t"], 2).items():
        assert_near(path[name], values, 1e-8)


def test_a_path_ends_on_the_face_or_at_the_last_time(solve, trace):
    result = solve(FAN, "-snapshots", 40, "-ts_dt", 0.002).path
    starts = {"x": np.linspace(-1.2, 1, 45)}
    paths = trace(result, starts, "-until", 3, "-samples", 10)
    for number, x in enumerate(starts["x"], 1):
        path = paths.path(number)
        if x < -1.001:
            assert len(path["t"]) == 1 and np.isnan(path["p_x"][0])
            continue
        assert_near(path["x"], x * (1 + path["t"] / 2), 1e-7)
        assert_near(path["t"][-1], 2 * (1 / max(abs(x), 0.5) - 1), 2e-5)
    assert "path 1 starts outside the result" in paths.report and "(4 of 45 paths)" in paths.report
    assert "path 5 leaves the box through x_min" in paths.report
    assert "leaves the time range of the result at t = 2," in paths.report
    shared = trace(result, "starts.csv", "-until", 3, "-samples", 10, ranks=3)
    assert (shared.stdout, shared.report) == (paths.stdout, paths.report)


@on_1_and_3_ranks
def test_refusals_print_no_table(solve, hamjac, ranks):
    result = solve(FAN).path
    for options, phrase in [
        ("-from x=0.1", "-snapshots"),
        ("-from x=2", "keep x between -1 and 1"),
        ("-from x=0,t=3", "keep t between 0 and 2"),
        ("-from x=0,p_x=1", "the result fixes that"),
        ("-from x=0 -set spread=1", "solve again"),
    ]:
        process = hamjac("trace", result, *options.split(), ranks=ranks)
        assert_failed(process, 2, phrase)
        assert process.stdout == ""


def test_a_long_table_is_refused_whole_or_printed_whole(solve, hamjac, tmp_path):
    # Only the last path leaves the stored times. The others take so much room that they are traced before it.
    (tmp_path / "starts.csv").write_text("x,t\n" + "0.1,2\n" * 8 + "0.1,0\n")
    options = "-until", 2, "-samples", 50000
    rows = hamjac("trace", solve(FAN, "-snapshots", 40).path, "-from", "starts.csv", *options).stdout.splitlines()
    assert len(rows) == 1 + 9 * 50001 and rows[0].startswith("path,t,x,")
    assert_near([float(cell) for cell in rows[-1].split(",")[:3]], [9, 2, 0.2], 1e-6)
    process = hamjac("trace", solve(FAN).path, "-from", "starts.csv", *options)
    assert_failed(process, 2, "-snapshots")
    assert process.stdout == ""


def test_drift_shows_at_a_source_whatever_the_samples(solve, trace):
    path = trace(solve(AROUND_DISC, "-points", 64).path, "x=1,y=0", "-samples", 1)
    assert list(path.columns) == ["t", "x", "y", "p_x", "p_y", "v_x", "v_y", "H", "S"]
    assert path.figure("graph: at most") == pytest.approx(abs(path["S"][0] + path["t"][-1]), rel=0.3)


def test_a_caustic_ends_the_path(hamjac, trace, tmp_path):
    (tmp_path / "waves.yaml").write_text(WAVES.replace("scalar", "section").replace("S: cos(x)", "p_x: -sin(x)"))
    assert hamjac("solve", "waves.yaml", "-snapshots", 200).returncode == 3
    path = trace(tmp_path / "waves.h5", "x=2", "-until", 2, status=3)
    assert "cut short by a caustic" in path.report
    assert 0.5 < path["t"][-1] <= 1
    assert_near(path["x"], 2 - np.sin(2) * path["t"], 1e-5)


def test_a_section_on_the_sphere_leads_over_the_pole(solve, trace):
    result = solve(REFERENCE / "chaplygin.yaml", "-points", "32,64", "-snapshots", 10).path
    to_pole = trace(result, "t=0.25,theta=0,psi=0", "-until", 0)
    path = trace(result, {name: to_pole[name][-1] for name in ("theta", "psi")})
    start = {name: path[name][0] for name in ("theta", "psi", "p_w1", "p_w2", "p_w3")}
    free = trace(REFERENCE / "chaplygin.yaml", start)
    assert path["theta"][50] < 1e-8 and "pole of theta" in path.report
    for name in ("gamma1", "gamma2", "gamma3", "p_w1", "p_w2", "p_w3"):
        assert_near(path[name], free[name], 1e-4)


def test_optimal_paths_in_time_avoid_the_kink_backward_and_meet_it_forward(solve, trace):
    result = solve(WAVES, "-snapshots", 200).path
    path = trace(result, "x=-2.9", end="-to")
    foot = path["x"][0]
    assert list(path["t"][[0, -1]]) == [0, 2] and "kink" not in path.report
    assert_near(path["x"], foot - np.sin(foot) * path["t"], 1e-5)
    assert_near(path["S"], np.cos(foot) + np.sin(foot) ** 2 * path["t"] / 2, 1e-5)

    path = trace(result, "x=1.2")
    assert_near(path.figure("kink of S near t ="), 1.2 / np.sin(1.2), 0.1)


def test_rays_from_a_point_source_are_arcs(solve, trace):
    problem = PLANE.replace("(p_x^2", "(2 + y)^2*(p_x^2").replace("1.5", "1") + "sources: [{at: [0, 0], S: 0}]"
    result = solve(problem).path
    x, y = np.random.default_rng(2).uniform(-0.8, 0.8, (2, 40))
    paths = trace(result, {"x": x, "y": y}, "-samples", 20, end="-to")
    assert "reaches a source" in paths.report and "(40 of 40 paths)" in paths.report
    t, xs, ys = (paths[name].reshape(40, 21) for name in "txy")
    assert_near([t[:, 0], xs[:, 0], ys[:, 0], xs[:, -1] - x, ys[:, -1] - y], 0, 1e-14)
    assert_near(t, np.arccosh(1 + (xs**2 + ys**2) / (4 * (2 + ys))), 1e-5)
    centres = ((x**2 + (y + 2) ** 2 - 4) / (2 * x))[:, None]
    assert_near(np.hypot(xs - centres, ys + 2), np.hypot(centres, 2) + 0 * xs, 1e-4)


def test_the_way_around_the_disc(solve, trace, hamjac):
    exact, errors = np.sqrt(3) + np.pi / 6, []
    for points in (64, 257):
        result = solve(AROUND_DISC, "-points", points).path
        path = trace(result, "x=1,y=0", "-samples", 400)
        errors.append(abs(-path["t"][-1] - exact))
        assert (path["x"][-1], path["y"][-1]) == (-1, 0)
        assert np.hypot(path["x"], path["y"]).min() > 0.5 - 1e-9
        assert_near(path.figure("it takes"), -path["t"][-1], 1e-8)
        assert_near(-path["t"][-1], path["S"][0], 3 / points)
    assert errors[1] < min(errors[0] / 3, 0.02)
    assert exact < np.hypot(np.diff(path["x"]), np.diff(path["y"])).sum() < 1e-3 - path["t"][-1]

    assert_near(trace(result, "x=1,y=0", "-until", -5)["t"][-1], path["t"][-1], 1e-3)
    assert "runs into an obstacle" in trace(result, "x=-0.8,y=0.02", "-until", 1).report
    assert_failed(hamjac("trace", result, "-from", "x=0.1,y=0"), 3, "in an obstacle")


def test_a_path_returns_to_the_region_or_face_that_is_nearer(solve, trace):
    result = solve(PLANE + "sources: [{where: 'hypot(x, y) - 0.3', S: 0}]\nboundary: {x_max: {S: 0}}").path
    paths = trace(result, {"x": [-0.8, 1.2, 0.1], "y": [0.6, 0.5, 0]}, "-samples", 4)
    ends = [[paths.path(number)[name][-1] for name in "txy"] for number in (1, 2, 3)]
    assert_near(ends, [[-0.7, -0.24, 0.18], [-0.3, 1.5, 0.5], [0, 0.1, 0]], 2e-3)
    assert "path 2 reaches the face x_max" in paths.report


def test_paths_go_around_a_wall_that_is_thinner_than_a_cell(solve, trace):
    result = solve(PLANE + "sources: [{at: [-1, 0], S: 0}]\nobstacles: ['max(abs(x - 0.01) - 0.002, y - 0.5)']").path
    x, y = np.array([0.013, 0.02, 0.05, 0.5]), np.array([-1, 0, -0.5, 0])
    paths = trace(result, {"x": x, "y": y}, "-samples", 500)
    t, xs, ys = (paths[name].reshape(4, -1) for name in "txy")
    assert_near(-t[:, -1], np.hypot(1.01, 0.5) + np.hypot(x - 0.01, y - 0.5), 0.06)
    assert ys[:, 1:][(xs[:, :-1] > 0.01) & (xs[:, 1:] <= 0.01)].min() > 0.49


def test_every_path_finds_its_way_through_a_rough_medium(solve, trace, tmp_path):
    random = np.random.default_rng(3)
    with h5py.File(tmp_path / "speeds.h5", "w") as file:
        file["c"] = random.uniform(0.01, 1, (49, 49))
    problem = PLANE.replace("(p_x^2", "c^2*(p_x^2") + "sources: [{at: [-1, -1], S: 0}]\n"
    result = solve(problem + "fields: {c: {file: speeds.h5, dataset: c}}", "-points", 49, "-order", 1).path
    paths = trace(result, dict(zip("xy", random.uniform(0, 1.5, (2, 24)), strict=True)), "-samples", 1)
    assert_near([paths["x"][1::2], paths["y"][1::2]], -1, 1e-12)
    assert_near(-paths["t"][1::2] / paths["S"][::2], 1, 0.3)


@pytest.mark.parametrize("source", [0.8, 0])
def test_a_geodesic_from_a_source_crosses_the_pole(solve, trace, source):
    problem = """
parameters: {source: 0}
coordinates: {theta: {range: [0, pi], points: 48, poles: psi}, psi: {range: [0, 2*pi], points: 96, periodic: true}}
system: {hamiltonian: (p_theta^2 + p_psi^2/sin(theta)^2)/2}
equation: scalar
energy: 1/2
sources: [{at: [source, 1], S: 0}]
outputs: {along_meridian: sin(theta)*cos(psi - 1), across: sin(theta)*sin(psi - 1)}
"""
    path = trace(solve(problem, "-set", f"source={source}").path, "theta=0.7,psi=1+pi", end="-to")
    assert_near(path["t"][-1], 0.7 + source, 5e-3)
    assert_near(path["H"], 0.5, 1e-6)
    assert_near([path["along_meridian"], path["across"]], [np.sin(source - path["t"]), 0 * path["t"]], 1e-2)
    assert ("pole of theta" if source else "reaches a source") in path.report
