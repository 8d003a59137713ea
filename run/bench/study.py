"""Time convergence studies against their finest solves, and measure the share and the quality of the error estimate."""

import io
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from harness import (
    BENCH,
    COMMAND,
    PROBLEMS,
    TOP,
    Figure,
    Timed,
    in_rounds,
    join,
    parse_repeats,
    print_figures,
    run,
    solve,
    summarise,
    time_ratio,
)

REFERENCE = TOP / "tests" / "reference"
LARGEST_SHARE = {1: 30, 2: 15}  # In percent, by the number of axes. With more it is 8.

SMOOTH_CASES = "cylinder cylinder_lambert threebody_section hyperbolic ball_constant ball_ramp ball_paper_ramp disk"
SMOOTH_CASES += " caustic nonconvex chaplygin ellipsoid"


@dataclass
class Study:
    """Wall times are those of whole commands. `finest` is the study's own finest level, with the same start-up."""

    problem: Path
    points: str
    levels: int
    whole: Timed = field(default_factory=Timed)
    finest: Timed = field(default_factory=Timed)
    plain: Timed = field(default_factory=Timed)
    is_stepped: bool = False


@dataclass
class Estimate:
    problem: Path
    points: tuple[int, ...]
    options: tuple[str, ...] = ()
    shares: Timed = field(default_factory=Timed)


def time_study(study: Study, folder: Path) -> None:
    options = "-points", study.points, "-levels", study.levels, "-o", folder / "study"
    with study.whole.clock():
        level = summarise(folder / "summary.json", "converge", study.problem, *options)["levels"][-1]
    with study.plain.clock():
        plain = solve(study.problem, level["points"], 1, folder / "result.h5")
    study.is_stepped = level["steps"] > 0
    study.finest.seconds.append(study.plain.seconds[-1] - plain["solve_seconds"] + level["seconds"])


def list_study_figures(study: Study) -> list[Figure]:
    name = f"{study.problem.stem} from {study.points}, {study.levels} levels: study /"
    plain = time_ratio(study.whole, study.plain)
    if not study.is_stepped:
        return [Figure(f"{name} solve", "<= 1.5", plain)]
    finest = time_ratio(study.whole, study.finest)
    return [Figure(f"{name} its finest level", "<= 1.5", finest), Figure(f"{name} solve with long steps", "", plain)]


def measure_quality(name: str, folder: Path) -> Figure:
    """The true error is the largest at the scattered points of the case's table."""
    result, table = folder / "result.h5", REFERENCE / f"{name}.csv"
    summary = summarise(folder / "summary.json", "solve", REFERENCE / f"{name}.yaml", "-o", result)
    expected = np.genfromtxt(table, delimiter=",", names=True)
    probed = np.genfromtxt(io.StringIO(run(COMMAND, "probe", result, table)), delimiter=",", names=True)
    error = max(np.abs(probed[column] - expected[column]).max() for column in expected.dtype.names or ())
    return Figure(f"{name}: estimate / true error", "0.1-10", (summary["error_estimate"] / error,))


def main() -> None:
    repeats = parse_repeats("study", __doc__, 3)
    studies = [
        Study(BENCH / "fall.yaml", "32769", 4),
        Study(PROBLEMS / "cylinder.yaml", "17,16", 4),
        Study(PROBLEMS / "cylinder.yaml", "129,128", 4),
        Study(PROBLEMS / "threebody_scalar.yaml", "65", 3),
        Study(REFERENCE / "burgers.yaml", "1280", 4),
        Study(PROBLEMS / "ball.yaml", "17", 4),
    ]
    estimates = [
        Estimate(BENCH / "fall.yaml", (262145,)),
        Estimate(REFERENCE / "burgers.yaml", (320,)),
        Estimate(REFERENCE / "burgers.yaml", (5120,)),
        Estimate(PROBLEMS / "cylinder.yaml", (1025, 1024)),
        Estimate(PROBLEMS / "ball.yaml", (65, 65)),
        Estimate(PROBLEMS / "ball.yaml", (257, 257)),
        Estimate(PROBLEMS / "air3d.yaml", (101, 101, 101), ("-set", "T=0.35")),
        Estimate(PROBLEMS / "disk.yaml", (24, 24, 24, 24)),
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        qualities = [measure_quality(case, folder) for case in SMOOTH_CASES.split()]
        for study in in_rounds(studies, repeats):
            time_study(study, folder)
        for case in in_rounds(estimates, repeats):
            summary = solve(case.problem, case.points, 1, folder / "result.h5", *case.options)
            case.shares.seconds.append(100 * summary["estimate_seconds"] / summary["solve_seconds"])

    figures = [figure for study in studies for figure in list_study_figures(study)]
    for case in estimates:
        name = f"{case.problem.stem} on {join(case.points, ' x ')}: the estimate's share in %"
        figures.append(
            Figure(name, f"<= {LARGEST_SHARE.get(len(case.points), 8)}", (case.shares.best, case.shares.median))
        )
    print_figures(figures + qualities)


if __name__ == "__main__":
    main()
