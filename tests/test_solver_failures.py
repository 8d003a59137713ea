"""Problems that the solver must refuse or give up on, and PETSc's options, which must not change a solution."""

import re

import numpy as np
import pytest

from accuracy import PROBLEMS
from failures import assert_failed, on_1_and_3_ranks, written_files
from files import read_json


def dust(boundary, potential="0", equation="section", more=""):
    return f"""coordinates:
  x: {{range: [0, 1], points: 33}}
  y: {{range: [0, 1], points: 33}}
system:
  hamiltonian: (p_x^2 + p_y^2)/2 + {potential}
equation: {equation}
boundary: {boundary}
{more}
"""


ALONG_X = "{x_min: {p_x: 1, p_y: 0}}"
FROM_X_MIN = "{x_min: {S: 0}}"

# The problem, and phrases of the message. Faults at x = 0.875 lie on the last of three ranks alone.
REFUSED = {
    "inflow at an edge of the data": (dust("{x_min: {p_x: 1, p_y: -0.5}}"), "y_max", "no data"),
    "inflow that the solution reveals": (dust("{x_min: {p_x: 2, p_y: 0}}", "-x*y/2"), "y_min", "no data"),
    "inflow where the data points outward": (
        dust("{x_min: {p_x: 2, p_y: 0.1}, y_min: {p_x: 2, p_y: 0.1 - x}}", "-x*y/2"),
        "y_min",
        "outward",
    ),
    "data on an outflow face": (dust("{x_min: {p_x: 1, p_y: 0}, x_max: {p_x: 1, p_y: 0}}"), ":7:", "x_max", "nothing"),
    "data on a face along the flow": (dust("{x_min: {p_x: 1, p_y: 0}, y_max: {p_x: 1, p_y: 0}}"), "y_max", "nothing"),
    "infinite momentum": (dust("{y_min: {p_x: 0, p_y: 1/(x - 0.875)^2}}"), ":7:", "not finite", "x = 0.875, y = 0"),
    "undefined S": (dust("{y_max: {S: sqrt(0.99 - x)}}", "-1", "scalar"), ":7:", "not finite", "x = 1, y = 1"),
    "undefined first guess": (dust(ALONG_X, more="initial: {p_x: log(1 - x), p_y: 0}"), ":8:", "not finite"),
    "undefined exact solution": (dust(ALONG_X, more="exact: {p_x: 1/(x - 0.875), p_y: 0}"), ":8:", "x = 0.875"),
    "force undefined on a face": (dust(ALONG_X, "sqrt(0.9 - x)/10"), "system", "not finite"),
    "force infinite at one node": (dust(ALONG_X, "1e-9/hypot(x - 0.875, y - 0.5)"), "not finite", "x = 0.875, y = 0.5"),
    "potential infinite at a node of the finest grid alone": (
        dust(FROM_X_MIN, "-1 - 1e-3/hypot(x - 27/32, y - 0.5)", "scalar"),
        "not finite",
        "x = 0.84375, y = 0.5",
    ),
    "scalar problem without data": (dust("{}", "-1", "scalar").replace("boundary: {}", ""), "no face has data"),
}


@on_1_and_3_ranks
@pytest.mark.parametrize("name", REFUSED)
def test_bad_problem_is_refused(fail, name, ranks):
    problem, *phrases = REFUSED[name]
    assert_failed(fail(problem, ranks=ranks), 2, "problem.yaml", *phrases)


@pytest.mark.parametrize("end, face", [(1, "x_min"), (-1, "x_max")])
def test_inflow_face_follows_the_direction_of_time(fail, end, face):
    problem = f"""
coordinates: {{x: {{range: [0, 1], points: 17}}}}
time: {{range: [0, {end}], points: 17}}
system: {{hamiltonian: p_x^2/2}}
equation: section
initial: {{p_x: 1}}
"""
    assert_failed(fail(problem, "-spacetime"), 2, face, "no data")


@pytest.mark.parametrize("order, fewest, ranks", [(1, 3, 1), (3, 4, 1), (5, 6, 1), (5, 6, 3)])
def test_too_few_points_are_refused_with_the_least_number(fail, solve, order, fewest, ranks):
    options = "-order", order, "-points"
    process = fail(dust(ALONG_X), *options, f"33,{fewest - 1}", ranks=ranks)
    assert_failed(process, 2, "y has too few points", f"at least {fewest}")
    np.testing.assert_allclose(solve(dust(ALONG_X), *options, f"33,{fewest}", ranks=ranks).arrays["p_x"], 1)


@on_1_and_3_ranks
def test_problem_without_a_solution_fails_and_says_where(fail, ranks):
    process = fail(dust(FROM_X_MIN, "x - 0.5", "scalar"), ranks=ranks)  # The energy is too low.
    assert_failed(process, 3)
    assert re.search(r"x = [\d.]+, y = [\d.]+", process.stderr)


@on_1_and_3_ranks
def test_caustic_is_reported_even_if_the_part_before_it_fails(hamjac, tmp_path, ranks):
    (tmp_path / "turning.yaml").write_text(dust(ALONG_X, "x"))
    options = "-json summary.json -snes_max_it 1 -ksp_max_it 1 -snes_rtol 1e-14 -snes_stol 0"
    assert_failed(hamjac("solve", "turning.yaml", *options.split(), ranks=ranks), 3, "caustic", "did not converge")
    assert written_files(tmp_path) == ["summary.json"]
    summary = read_json(tmp_path / "summary.json")
    assert summary["status"] == "caustic" and summary["caustic"].keys() == {"x", "y"}
    assert summary["caustic"]["x"] == pytest.approx(0.5, abs=0.02)


# The options, what -snes_view then shows, and the ranks.
METHODS = [
    ("-ksp_type bcgs", "type: bcgs", 1),
    ("-ksp_type fgmres", "type: fgmres", 3),
    ("-pc_type ilu", "type: ilu", 1),
    ("-pc_type bjacobi", "type: bjacobi", 3),
    ("-pc_type lu", "type: lu", 1),
    ("-snes_rtol 1e-6", "relative=1e-06", 3),
    ("-snes_mf_operator", "type: mffd", 1),
]

OBLIQUE_FRONT = dust(
    "{x_min: {S: W}, y_min: {S: W}}",
    "-1/2",
    "scalar",
    'definitions: {W: "hypot(x + 0.5, y + 0.7)"}\nexact: {S: W}',
)


@pytest.mark.parametrize("options, sign, ranks", METHODS)
@pytest.mark.parametrize("equation", ["section", "scalar"])
def test_petsc_options_give_the_same_solution(solve, equation, options, sign, ranks):
    problem = PROBLEMS / "cylinder.yaml" if equation == "section" else OBLIQUE_FRONT
    usual = solve(problem, "-points", 49)
    other = solve(problem, "-points", 49, "-snes_view", *options.split(), ranks=ranks)
    assert sign in other.stdout
    for name, values in usual.arrays.items():
        assert np.abs(other.arrays[name] - values).max() < usual.summary["error_estimate"] / 5
