"""Time-dependent problems on a grid, and their runs by hamjac or by hj_reachability."""

import json
import math
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import h5py  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from harness import BENCH, TOP, Timed, in_rounds, join, run, solve

HAMJAC, PEER = "hamjac", "hj_reachability"
PEER_PYTHON = TOP / "build" / "peer-venv" / "bin" / "python"
STAGES_PER_STEP = {HAMJAC: 4, PEER: 3}
FEWEST_POINTS = 7

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Problem:
    """A problem file, solved on `points` with its parameter T set to `horizon`."""

    path: Path
    points: tuple[int, ...]
    horizon: float
    periodic_axes: tuple[int, ...] = ()
    unknowns_per_node: int = 1

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def grid(self) -> str:
        return f"{self.points[0]}^{len(self.points)}" if len(set(self.points)) == 1 else join(self.points, "x")

    @property
    def unknowns(self) -> int:
        return self.unknowns_per_node * math.prod(self.points)

    def scaled(self, factor: float) -> "Problem":
        """With `factor` times as many spacings along each axis."""
        points = tuple(max(FEWEST_POINTS, round(factor * (count - 1)) + 1) for count in self.points)
        return replace(self, points=points)

    def refined(self) -> "Problem":
        """With every spacing halved, so that every second node is one of these."""
        points = tuple(2 * count - (axis not in self.periodic_axes) for axis, count in enumerate(self.points))
        return replace(self, points=points)


@dataclass
class Run(Timed):
    problem: Problem
    solver: str = HAMJAC
    ranks: int = 2  # For hj_reachability, cores.
    steps: int = 0
    peak_bytes: int = 0

    @property
    def work(self) -> int:
        return self.problem.unknowns * self.steps * STAGES_PER_STEP[self.solver]

    def execute(self, result: Path) -> None:
        """Add one timing, and leave the result in the file."""
        problem = self.problem
        print(f"  {self.solver}, {problem.name} on {problem.grid}", file=sys.stderr)
        if self.solver == HAMJAC:
            summary = solve(problem.path, problem.points, self.ranks, result, "-set", f"T={problem.horizon}")
        else:
            arguments = problem.path, join(problem.points), problem.horizon, result
            summary = json.loads(run(PEER_PYTHON, BENCH / "peer.py", *arguments))
        self.seconds.append(summary["solve_seconds"])
        self.steps = summary["steps"]
        self.peak_bytes = max(self.peak_bytes, summary["peak_bytes"])


def read_final_values(result: Path, stride: int = 1) -> Values:
    """S at every `stride`-th node of each axis. Slab by slab, since HDF5 is slow to stride along the last axis."""
    with h5py.File(result) as file:
        values = file["S"]
        nodes = (slice(None, None, stride),) * (values.ndim - 2)
        return np.array([values[-1, index][nodes].copy() for index in range(0, values.shape[1], stride)])


def time_runs(runs: list[Run], repeats: int, result: Path) -> None:
    for case in in_rounds(runs, repeats):
        case.execute(result)


def print_runs(runs: list[Run]) -> None:
    print(
        f"{'problem':12} {'grid':>11} {'horizon':>8}  {'solver':15} cores  steps    best s  median s"
        "  ns/unknown/stage  peak MB"
    )
    for case in runs:
        print(
            f"{case.problem.name:12} {case.problem.grid:>11} {case.problem.horizon:8.3g}  {case.solver:15}"
            f" {case.ranks:5} {case.steps:6} {case.best:9.3f} {case.median:9.3f}"
            f" {1e9 * case.best / case.work:17.2f} {case.peak_bytes / 1e6:8.0f}"
        )
    print()
