"""Time the steady solver on problems/cylinder.yaml: against stock PETSc, over grid sizes, and on two ranks.

Times are solve_seconds: all grid levels, without start-up, compiling or writing. Errors are the largest over all nodes.
"""

import argparse
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py  # type: ignore[import-untyped]
import numpy as np

from cylinder_solution import cylinder_momenta
from harness import (
    PROBLEMS,
    Figure,
    Timed,
    compile_with_petsc,
    in_rounds,
    positive_count,
    print_figures,
    run,
    solve,
    time_ratio,
)

SIZES = [129, 257, 513, 1025, 2049]
IDLE_SIZE = 17  # So small that its memory is that of start-up.
BASELINE_SIZE, BASELINE_REFINEMENTS = 513, 4
PARALLEL_SIZE = 1025
UNKNOWNS_PER_NODE = 2


@dataclass
class Case(Timed):
    """The grid of `size` x (`size` - 1) nodes, solved by hamjac or by the program `baseline`."""

    size: int
    ranks: int = 1
    baseline: Path | None = None
    iterations: int = 0
    error: float = 0
    peak_bytes: int = 0

    @property
    def nodes(self) -> int:
        return self.size * (self.size - 1)


def measure_error(result: Path) -> float:
    with h5py.File(result) as file:
        exact = cylinder_momenta(file["x"][:][:, None], file["theta"][:])
        return float(np.abs(np.array([file["p_x"], file["p_theta"]]) - exact).max())


def time_once(case: Case, folder: Path) -> None:
    if case.baseline:
        summary = json.loads(run(case.baseline, "-snes_grid_sequence", BASELINE_REFINEMENTS))
        case.error = summary["error_linf"]
    else:
        result = folder / "result.h5"
        summary = solve(PROBLEMS / "cylinder.yaml", (case.size, case.size - 1), case.ranks, result)
        case.peak_bytes = max(case.peak_bytes, summary["peak_bytes"])
        if not case.seconds:
            case.error = measure_error(result)
    case.seconds.append(summary["solve_seconds"])
    case.iterations = summary["linear_iterations"]


def bytes_per_unknown(case: Case, idle: Case) -> float:
    return (case.peak_bytes - idle.peak_bytes) / (UNKNOWNS_PER_NODE * (case.nodes - idle.nodes))


def print_cases(cases: list[Case], idle: Case) -> None:
    print("solver          grid  ranks    best s  median s  ns/node  Krylov     error  bytes/unknown")
    for case in cases:
        name = "baseline" if case.baseline else "hamjac"
        memory = f"{bytes_per_unknown(case, idle):.0f}" if case.peak_bytes and case.ranks == 1 else "-"
        print(
            f"{name:8} {f'{case.size} x {case.size - 1}':>11} {case.ranks:6} {case.best:9.4f} {case.median:9.4f}"
            f" {1e9 * case.best / case.nodes:8.0f} {case.iterations:7} {case.error:9.1e} {memory:>14}"
        )


def get_figures(serial: dict[int, Case], baseline: Case, parallel: Case, idle: Case) -> list[Figure]:
    middle, largest = serial[BASELINE_SIZE], serial[max(serial)]
    growth = time_ratio(largest, middle, middle.nodes / largest.nodes)
    iterations = max(case.iterations for case in serial.values())
    return [
        Figure(f"speed over the baseline at {middle.size}", ">= 15", time_ratio(baseline, middle)),
        Figure(f"error over the baseline's at {middle.size}", "<= 2", (middle.error / baseline.error,)),
        Figure("most Krylov iterations on a finest grid", "<= 12", (iterations,)),
        Figure(f"time per node at {largest.size} over that at {middle.size}", "<= 2", growth),
        Figure(f"bytes per unknown beyond start-up at {largest.size}", "<= 200", (bytes_per_unknown(largest, idle),)),
        Figure(
            f"speed of two ranks over one at {parallel.size}", ">= 1.6", time_ratio(serial[parallel.size], parallel)
        ),
    ]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="run/bench/steady", description=__doc__)
    parser.add_argument("--repeats", type=positive_count, default=5, help="rounds to run (default: 5)")
    parser.add_argument(
        "--largest", type=int, default=SIZES[-1], choices=SIZES[2:], help="nodes along x of the largest grid"
    )
    parser.add_argument(
        "--baseline",
        type=Path,
        default=Path(__file__).with_name("stock_newton.c"),
        metavar="FILE.c",
        help="another baseline, which takes -snes_grid_sequence and prints the same JSON",
    )
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        serial = {size: Case(size) for size in SIZES if size <= arguments.largest}
        baseline = Case(BASELINE_SIZE, baseline=compile_with_petsc(arguments.baseline, folder))
        parallel = Case(min(PARALLEL_SIZE, arguments.largest), ranks=2)
        cases = sorted([*serial.values(), baseline, parallel], key=lambda case: case.size)

        idle = Case(IDLE_SIZE)
        time_once(idle, folder)
        for case in in_rounds(cases, arguments.repeats):
            time_once(case, folder)

    print_cases(cases, idle)
    print()
    print_figures(get_figures(serial, baseline, parallel, idle))


if __name__ == "__main__":
    main()
