"""Time check on the ellipsoid against a solve of its section, and count the iterations of its least squares."""

import tempfile
from pathlib import Path

from harness import (
    PROBLEMS,
    Figure,
    Summary,
    Timed,
    join,
    parse_repeats,
    print_figures,
    solve,
    summarise,
    time_ratio,
)

PROBLEM = PROBLEMS / "ellipsoid.yaml"
SOLVE_POINTS = (128, 256)
FINEST_POINTS = (256, 512)


def check(folder: Path, *options: str) -> Summary:
    return summarise(folder / "check.json", "check", PROBLEM, *options)


def count_iterations(folder: Path, name: str, parameters: str) -> Figure:
    grids = check(folder, "-set", parameters, "-points", join(FINEST_POINTS))["invariant_measure"]["grids"]
    for grid in grids:
        print(f"{name:10} {join(grid['points'], ' x '):>10} {grid['residual']:13.6e} {grid['iterations']:4} iterations")
    growth = grids[-1]["iterations"] / grids[1]["iterations"]
    return Figure(f"{name}: iterations on the finest grid / on the second", "bounded", (growth,))


def main() -> None:
    repeats = parse_repeats("check", __doc__, 5)
    solving, checking, checking_finely = Timed(), Timed(), Timed()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for _ in range(repeats):
            solving.seconds.append(solve(PROBLEM, SOLVE_POINTS, 1, folder / "result.h5")["solve_seconds"])
            checking.seconds.append(check(folder)["solve_seconds"])
            checking_finely.seconds.append(check(folder, "-points", join(SOLVE_POINTS))["solve_seconds"])
        figures = [
            Figure("check / solve at 128 x 256", "<= 1", time_ratio(checking, solving)),
            Figure("check at 128 x 256 / solve at 128 x 256", "<= 1", time_ratio(checking_finely, solving)),
            count_iterations(folder, "ellipsoid", "a=1"),
            count_iterations(folder, "spheroid", "a=1.2,b=1.2,c=0.7"),
        ]
    print(f"\nsolve {solving.best:.3f} s, check {checking.best:.3f} s, at 128 x 256 {checking_finely.best:.3f} s\n")
    print_figures(figures)


if __name__ == "__main__":
    main()
