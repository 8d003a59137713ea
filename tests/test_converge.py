"""hamjac converge: its figures against independent ones, its labels, its files and its refusals."""

import csv
import signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from accuracy import PROBLEMS, REFERENCE, get_nodes
from checkpointing import read_files, wait_until
from conftest import finish
from cylinder_solution import cylinder_momenta
from failures import assert_failed, on_1_and_3_ranks
from files import as_file, read_json
from small_problems import BACKWARD, FRONT, OSCILLATORS, on_a_line

NORMS = "l1", "l2", "linf"
HEADER = "field,points,h,l1,l2,linf,order_l1,order_l2,order_linf,seconds"
LEAST_ORDER = {5: 4.5, 3: 2.7, 1: 0.9}

# A wave whose speed varies in time, smoothly or with a corner.
WAVE = on_a_line(
    "scalar",
    "hamiltonian: p_x*(1 + cos(w*t) + corner*abs(t - 0.3))",
    "sin(x)",
    "parameters: {w: 60, corner: 0}\nexact: {S: sin(x - t - sin(w*t)/w - corner*((t - 0.3)*abs(t - 0.3) + 0.09)/2)}",
    axis="range: [0, 2*pi], points: 32, periodic: true",
)

# A wave that enters through a face.
ENTERING = on_a_line(
    "section",
    "hamiltonian: p_x",
    "wave",
    "definitions: {wave: sin(3*(x - t))}\nboundary: {x_min: {p_x: wave}}\nexact: {p_x: wave}",
    axis="range: [0, 1], points: 17",
)


@dataclass
class Study:
    folder: Path
    summary: dict
    stdout: str

    def column(self, field, name, file="convergence.csv"):
        with open(self.folder / file) as rows:
            return np.array([float(row[name] or "nan") for row in csv.DictReader(rows) if row["field"] == field])

    def rows(self, field):
        return [row for row in self.summary["rows"] if row["field"] == field]

    def notes(self, field):
        return [row["note"] for row in self.rows(field)]


@pytest.fixture
def converge(hamjac, tmp_path):
    def run(problem, *options, **how):
        problem = as_file(problem, tmp_path / "problem.yaml")
        process = hamjac("converge", problem, "-o", "a/study", "-json", "summary.json", *options, **how)
        assert process.returncode == 0, process.stdout + process.stderr
        return Study(tmp_path / "a" / "study", read_json(tmp_path / "summary.json"), process.stdout)

    return run


def measure(errors):
    return np.abs(errors).mean(), np.sqrt(np.square(errors).mean()), np.abs(errors).max()


@pytest.mark.parametrize("order", LEAST_ORDER)
@pytest.mark.parametrize(
    "name, points, levels", [("cylinder", "65,64", 4), ("threebody_stream", 33, 4), ("ball", 17, 3)]
)
def test_orders_of_the_bundled_problems(converge, name, points, levels, order):
    study = converge(PROBLEMS / f"{name}.yaml", "-points", points, "-levels", levels, "-order", order)
    fields = {row["field"] for row in study.summary["rows"]}
    assert len(fields) >= 2
    for field in fields:
        for norm in NORMS:
            between = study.column(field, f"order_{norm}")[levels - 2]
            traced = study.column(field, f"order_{norm}", "characteristics.csv")
            assert LEAST_ORDER[order] <= between < order + 0.5
            assert LEAST_ORDER[order] <= traced[np.isfinite(traced)][-1] < order + 0.5


@on_1_and_3_ranks
def test_errors_between_levels_and_on_characteristics_are_the_true_ones(converge, solve, ranks):
    study = converge(PROBLEMS / "cylinder.yaml", "-points", "33,32", ranks=ranks)
    assert list(study.column("p_x", "points")) == [33, 65]
    assert list(study.column("p_x", "h")) == [1 / 16, 1 / 32]
    assert study.notes("p_theta") == ["", "", "extrapolated"]
    for level, points in enumerate(["33,32", "65,64", "129,128"]):
        solved = solve(PROBLEMS / "cylinder.yaml", "-points", points, "-snes_rtol", 1e-7)
        true = measure(solved.arrays["p_theta"] - cylinder_momenta(*get_nodes(solved, "x", "theta"))[1])
        between = [study.rows("p_theta")[level][norm] for norm in NORMS]
        np.testing.assert_allclose(between, true, rtol=0.1 if level < 2 else 0.7)
        assert study.column("p_theta", "linf", "characteristics.csv")[level] == pytest.approx(true[2], rel=0.4)
    assert study.summary["error_estimate"] == pytest.approx(true[2], rel=0.7)


@on_1_and_3_ranks
def test_norms_against_the_exact_solution_outside_an_excluded_set(converge, solve, ranks):
    problem = REFERENCE / "cylinder_lambert.yaml"
    study = converge(problem, "-points", "33,8", "-levels", 2, "-exclude", "x > -1/4", ranks=ranks)
    solved = solve(problem, "-points", "65,16", "-snes_rtol", 1e-9)
    x = solved.arrays["x"]
    # The speed u at the depth -x, from x = (u - u0)/K + log((1 - K u)/(1 - K u0))/K^2.
    speed = np.full_like(x, 1.0)
    for _ in range(50):
        speed += (2 * (speed - 0.5) + 4 * np.log((1 - speed / 2) / 0.75) - x) * (1 - speed / 2) / speed
    true = measure((solved.arrays["p_x"] + speed[:, None])[x <= -0.25])
    np.testing.assert_allclose([study.column("p_x", norm)[1] for norm in NORMS], true, rtol=0.02)
    l2 = study.column("p_x", "l2")
    assert study.column("p_x", "order_l2")[1] == pytest.approx(np.log2(l2[0] / l2[1]))
    assert study.notes("p_theta") == ["round-off"] * 2


def test_excluded_sets_add_up_and_strict_comparisons_keep_their_edge(converge):
    # The front is solved exactly, so the error is x.
    problem = FRONT.replace("exact: {S: 0.6*x", "exact: {S: 1.6*x")
    study = converge(problem, "-levels", 2, "-exclude", "x > 3/4", "-exclude", "max(x - 1/4, -1)")
    for level, cells in enumerate([16, 32]):
        x = np.arange(cells / 4 + 1, 3 * cells / 4 + 1) / cells
        np.testing.assert_allclose([study.column("S", norm)[level] for norm in NORMS], measure(x), rtol=1e-10)


def test_excluding_a_kink_restores_the_order(converge):
    options = REFERENCE / "burgers.yaml", "-points", 80, "-levels", 4
    whole = converge(*options)
    assert whole.column("S", "order_linf")[1] < 2
    smooth = converge(*options, "-exclude", "abs(x + 0.85) < 0.2")
    assert smooth.column("S", "order_linf")[2] > 4.5 and "-exclude" not in smooth.stdout
    assert "-exclude" in converge(REFERENCE / "burgers.yaml", "-points", 80).stdout


@pytest.mark.parametrize("problem, field", [(FRONT, "S"), (BACKWARD, "p_x")], ids=["steady", "stepping"])
def test_solution_that_the_scheme_holds_exactly_is_at_round_off(converge, problem, field):
    study = converge(problem)
    assert study.notes(field) == ["round-off"] * 3
    assert study.column(field, "linf").max() < 1e-12
    assert np.isnan([study.column(field, f"order_{norm}") for norm in NORMS]).all()
    assert study.stdout.count("round-off") >= 3
    table = (study.folder / "convergence.tex").read_text()
    assert table.count(r"\rlap{$^{\mathrm{r}}$}") >= 3 and r"$^{\mathrm{r}}$round-off" in table


@pytest.mark.parametrize("options", ["", "-set corner=1", "-ts_type fused -ts_dt 0.05", "-ts_type rosw -ts_rtol 0.1"])
def test_time_errors_do_not_pass_for_spatial_ones(converge, options):
    study = converge(WAVE, *options.split())
    # The leading error of the linear scheme is h^5/60 per distance travelled, and WENO's weights add little.
    distance = 1 + 0.29 * ("corner" in options)
    np.testing.assert_allclose(study.column("S", "linf"), distance * study.column("S", "h") ** 5 / 60, rtol=0.12)


@pytest.mark.parametrize("options", ["-levels 5", "-levels 3 -ts_type arkimex"])
def test_errors_of_steps_beside_moving_data_do_not_pass_for_spatial_ones(converge, options):
    study = converge(ENTERING, *options.split())
    # The linear scheme's leading error, k^6 h^5/60 per distance, is greatest where the wave has come farthest.
    x = np.linspace(0, 1, 1001)
    leading = 3**6 / 60 * np.abs(x * np.sin(3 * (x - 1))).max()
    assert study.column("p_x", "linf")[-1] == pytest.approx(leading * study.column("p_x", "h")[-1] ** 5, rel=0.15)
    assert min(study.column("p_x", f"order_{norm}")[1:].min() for norm in NORMS) > 4.6


def test_exact_scheme_beside_moving_data_stays_at_round_off(converge):
    study = converge(OSCILLATORS, "-levels", 4)
    assert study.notes("p_x") == ["round-off"] * 4


def test_only_measured_orders_reach_a_script(converge):
    study = converge(PROBLEMS / "cylinder.yaml", "-points", "17,16", "-levels", 4)
    errors = study.column("p_x", "linf")
    assert list(study.column("p_x", "points")) == [17, 33, 65]
    np.testing.assert_allclose(study.column("p_x", "order_linf")[1:], np.log2(errors[:-1] / errors[1:]))
    finest = study.rows("p_x")[-1]
    assert (finest["points"], finest["note"], finest["order_linf"]) == (129, "extrapolated", None)


def test_rows_that_time_errors_lead_are_labelled(converge):
    study = converge(WAVE, "-ts_type", "beuler", "-levels", 2)
    assert study.notes("S") == ["time error"] * 2
    assert np.isnan(study.column("S", "order_linf")).all()


def test_loose_tolerances_change_nothing(converge):
    options = PROBLEMS / "cylinder.yaml", "-points", "17,16"
    usual = converge(*options).column("p_x", "linf")
    loose = converge(*options, "-snes_rtol", 0.5, "-coarse_ksp_rtol", 0.9, "-ksp_convergence_test", "skip")
    assert "Ignoring -snes_rtol" in loose.stdout
    assert list(loose.column("p_x", "linf")) == list(usual)


@on_1_and_3_ranks
def test_spacetime_refines_time_too(converge, ranks):
    study = converge(BACKWARD, "-spacetime", "-points", 6, "-time_points", 17, ranks=ranks)
    assert [level["points"] for level in study.summary["levels"]] == [[17, 6], [33, 11], [65, 21]]
    assert 4.3 < study.column("p_x", "order_linf")[-1] < 5.5


def test_sphere_whose_levels_do_not_nest(converge):
    study = converge(REFERENCE / "chaplygin.yaml", "-points", "16,32", ranks=3)
    assert 4.5 < study.column("p_w1", "order_linf")[1] < 5.5
    traced = study.column("p_w1", "l2", "characteristics.csv")
    np.testing.assert_allclose(traced[:-1], study.column("p_w1", "l2"), rtol=0.35)


def test_files(converge):
    study = converge(PROBLEMS / "cylinder.yaml", "-points", "17,16")
    files = read_files(study.folder)
    assert files["convergence.csv"].decode().splitlines()[0] == HEADER
    assert files["convergence.png"].startswith(b"\x89PNG") and files["convergence.pdf"].startswith(b"%PDF")
    rows = [line for line in files["convergence.tex"].decode().splitlines() if "&" in line]
    assert len(rows) == 1 + 2 * 2 * 3 and {row.count("&") for row in rows} == {9}
    mantissa, exponent = f"{study.column('p_x', 'l1')[0]:.2e}".split("e")
    assert f"${mantissa}{{\\cdot}}10^{{{int(exponent)}}}$" in rows[1]
    assert study.summary["status"] == "solved" and study.summary["parameters"]["K1"] == 0.5
    # Nothing of this study may stay beside the next.
    assert "characteristics.csv" not in read_files(converge(FRONT).folder)


def test_killed_study_keeps_its_finished_levels(start, tmp_path):
    process = start("converge", PROBLEMS / "ball.yaml", "-points", 17, "-levels", 7, "-json", "summary.json")
    table = tmp_path / "convergence" / "characteristics.csv"
    wait_until(lambda: table.exists() and "\np_w1,65," in table.read_text(), process)
    process.kill()
    assert finish(process).returncode == -signal.SIGKILL
    study = Study(table.parent, read_json(tmp_path / "summary.json"), "")
    assert study.summary["status"] == "failed"
    assert list(study.column("p_w3", "points", "characteristics.csv")[:3]) == [17, 33, 65]
    assert study.column("p_w3", "order_linf")[1] > 4.5


@pytest.mark.parametrize(
    "options, status, phrase, ranks",
    [
        ("-levels 1", 2, "-levels must be", 1),
        ("-levels 19", 2, "use fewer points", 3),
        ("-exclude z<0", 2, "-exclude", 1),
        ("-exclude x<9", 2, "every node", 3),
        ("-snapshots 3", 2, "-snapshots does not apply", 1),
        ("-level 3", 2, "did you mean -levels", 1),
        ("-o problem.yaml", 4, "cannot write", 3),
        ("-json ./study/convergence.csv", 2, "would overwrite", 1),
    ],
)
def test_refusal_leaves_an_earlier_study(hamjac, tmp_path, options, status, phrase, ranks):
    (tmp_path / "problem.yaml").write_text(FRONT)
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "convergence.csv").write_text("earlier")
    assert_failed(hamjac("converge", "problem.yaml", "-o", "study", *options.split(), ranks=ranks), status, phrase)
    assert read_files(tmp_path / "study") == {"convergence.csv": b"earlier"}


def test_caustic_ends_a_study(hamjac, tmp_path):
    process = hamjac("converge", REFERENCE / "caustic.yaml", "-set", "T=2", "-points", 16, "-json", "summary.json")
    assert_failed(process, 3, "Characteristics cross at t = 1.386")
    assert read_json(tmp_path / "summary.json")["status"] == "caustic"


def test_energy_of_a_cell_problem_has_rows_of_its_own(converge):
    problem = """\
coordinates: {x: {range: [0, 1], points: 32, periodic: true}}
system: {hamiltonian: (2 + p_x)^2/2 + cos(2*pi*x)}
equation: scalar
energy: solve
"""
    study, exact = converge(problem, "-order", 1, "-levels", 4), 2.063795422862
    errors = [abs(level["energy"] - exact) for level in study.summary["levels"]]
    assert abs(study.summary["energy"] - exact) <= errors[-1] + 1e-10
    assert len(study.column("energy", "linf")) == 3 and study.column("S", "order_linf")[2] > 0.9


def test_nodes_that_no_path_reaches_are_left_out(converge):
    problem = """\
coordinates: {x: {range: [-1.5, 1.5], points: 33, stretch: (s + s^2)/2}, y: {range: [-1, 1], points: 33}}
system: {hamiltonian: (p_x^2 + p_y^2)/2}
equation: scalar
energy: 1/2
sources: [{at: [-1, 0], S: 0}]
obstacles: ["hypot(x, y) - 0.5"]
"""
    study = converge(problem, ranks=3)
    assert 0 < study.column("S", "linf").max() < 0.2
    assert study.column("S", "order_l1")[1] > 0.8
