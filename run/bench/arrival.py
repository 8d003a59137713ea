"""Time travel times from a point beside the fast-marching codes scikit-fmm and eikonalfm, which use one thread.

Smooth medium: they run at second order, and hamjac on one rank and on the coarsest grid that matches their least error.
Rough medium and maze: all run at first order on the same grid, and hamjac on two ranks.
Times are those of the solves alone. The error is the largest against the exact times, or without those, the largest
difference from hamjac's as a share of the latest arrival.
"""

import argparse
import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from harness import BENCH, TOP, Figure, Timed, in_rounds, join, positive_count, print_figures, run, solve, time_ratio

HAMJAC, PEERS = "hamjac", ("scikit-fmm", "eikonalfm")
PEER_PYTHON = os.environ.get("MARCHING_PYTHON", TOP / "build" / "marching-venv" / "bin" / "python")
SMOOTH_POINTS, ROUGH_POINTS = {2: 1025, 3: 129}, {2: 2049, 3: 193}
NUM_WALLS, WALL_WIDTH, GAP = 20, 0.025, 0.1
WALLS = [(-1 + 2 * (k + 1) / (NUM_WALLS + 1), (-1) ** k) for k in range(NUM_WALLS)]  # Each one's x, and its open side.

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Medium:
    kind: str  # smooth, rough or maze
    dim: int
    points: int

    @property
    def name(self) -> str:
        return f"{self.kind}, {self.dim}-D"

    @property
    def source(self) -> tuple[int, ...]:
        return (0 if self.kind == "maze" else self.points // 2,) + (self.points // 2,) * (self.dim - 1)

    def get_nodes(self) -> tuple[Values, ...]:
        return tuple(np.meshgrid(*[np.linspace(-1, 1, self.points)] * self.dim, indexing="ij", sparse=True))

    def get_speed(self) -> Values:
        shape, (x, y, *_) = (self.points,) * self.dim, self.get_nodes()
        if self.kind == "rough":
            return np.random.default_rng(1).uniform(0.01, 1, shape)
        if self.kind == "smooth":
            return np.broadcast_to(2 + y, shape)
        walls = [(abs(x - place) <= WALL_WIDTH / 2) & (side * y <= 1 - GAP) for place, side in WALLS]
        return np.broadcast_to(1.0 - np.any(walls, axis=0), shape)

    def get_exact_times(self) -> Values:
        nodes = self.get_nodes()
        times: Values = np.arccosh(1 + sum(axis**2 for axis in nodes) / (4 * (2 + nodes[1])))
        return times

    def write(self, folder: Path) -> Path:
        """The problem file, and beside it the speeds at the nodes."""
        names, path = "xyz"[: self.dim], folder / f"{self.kind}-{self.dim}-{self.points}.yaml"
        if path.exists():
            return path
        with h5py.File(path.with_suffix(".h5"), "w") as file:
            file["c"] = self.get_speed()
        walls = [f"max(abs(x - {place}) - {WALL_WIDTH / 2}, {side}*y - {1 - GAP})" for place, side in WALLS]
        speed: dict[str, dict[str, object]] = {
            "smooth": {"definitions": {"c": "2 + y"}},
            "rough": {"fields": {"c": {"file": path.with_suffix(".h5").name, "dataset": "c"}}},
            "maze": {"definitions": {"c": 1}, "obstacles": walls},
        }
        problem = {
            "coordinates": {name: {"range": [-1, 1]} for name in names},
            "system": {"hamiltonian": f"c^2*({' + '.join(f'p_{name}^2' for name in names)})/2"},
            "equation": "scalar",
            "energy": 0.5,
            "sources": [{"at": [-1 + 2 * index / (self.points - 1) for index in self.source], "S": 0}],
        }
        path.write_text(json.dumps(problem | speed[self.kind]))
        return path


@dataclass
class Case(Timed):
    medium: Medium
    solver: str = HAMJAC
    error: float = 0

    @property
    def ranks(self) -> int:
        return 2 if self.solver == HAMJAC and self.medium.kind != "smooth" else 1

    def execute(self, folder: Path) -> Values:
        """Add one timing, and give the times."""
        medium, result = self.medium, folder / "result.h5"
        problem, is_smooth = medium.write(folder), medium.kind == "smooth"
        if self.solver == HAMJAC:
            options = () if is_smooth else ("-order", "1")
            summary = solve(problem, (medium.points,) * medium.dim, self.ranks, result, *options)
        else:
            arguments = self.solver, 2 if is_smooth else 1, problem.with_suffix(".h5"), join(medium.source), result
            summary = json.loads(run(PEER_PYTHON, BENCH / "marching.py", *arguments))
        self.seconds.append(summary["solve_seconds"])
        with h5py.File(result) as file:
            times: Values = file["S"][()]
        if is_smooth:
            self.error = float(np.abs(times - medium.get_exact_times()).max())
        return times


def match_error(dim: int, error: float, folder: Path) -> Case:
    for points in range(17, SMOOTH_POINTS[dim] + 1, 4 if dim == 3 else 8):
        case = Case(Medium("smooth", dim, points))
        case.execute(folder)
        if case.error <= error:
            return case
    raise SystemExit(f"hamjac does not reach an error of {error:.1e} in {dim}-D")


def compare(medium: Medium, folder: Path) -> tuple[Case, list[Case]]:
    """Run hamjac and each peer once."""
    peers = [Case(medium, name) for name in PEERS]
    if medium.kind == "smooth":
        for peer in peers:
            peer.execute(folder)
        return match_error(medium.dim, min(peer.error for peer in peers), folder), peers
    ours = Case(medium)
    times = ours.execute(folder)
    is_reached = np.isfinite(times)
    for peer in peers:
        peer.error = float(np.abs(peer.execute(folder)[is_reached] - times[is_reached]).max() / times[is_reached].max())
    return ours, peers


def print_cases(cases: list[Case]) -> None:
    print(f"{'medium':12} {'solver':11} {'grid':>7} cores    best s  median s  ns/node     error")
    for case in cases:
        medium = case.medium
        print(
            f"{medium.name:12} {case.solver:11} {f'{medium.points}^{medium.dim}':>7} {case.ranks:5} {case.best:9.4f}"
            f" {case.median:9.4f} {1e9 * case.best / medium.points**medium.dim:8.0f} {case.error:9.1e}"
        )
    print()


def get_figures(ours: Case, peers: list[Case], halved: Case | None) -> list[Figure]:
    medium = ours.medium
    if halved is None:
        peer = min(peers, key=lambda case: case.error)
        return [Figure(f"{medium.name}: speed over {peer.solver} to its error", ">= 10", time_ratio(peer, ours))]
    peer = min(peers, key=lambda case: case.best)
    growth = time_ratio(ours, halved, (halved.medium.points / medium.points) ** medium.dim)
    return [
        Figure(f"{medium.name}: speed over {peer.solver}", ">= 2", time_ratio(peer, ours)),
        Figure(f"{medium.name}: time per node at {medium.points} over {halved.medium.points}", "about 1", growth),
    ]


def parse_arguments() -> argparse.Namespace:
    kinds = ["smooth", "rough", "maze"]
    parser = argparse.ArgumentParser(prog="run/bench/arrival", description=__doc__)
    parser.add_argument("--repeats", type=positive_count, default=3, help="rounds for hamjac (default: 3)")
    parser.add_argument("--peer-repeats", type=positive_count, default=1, help="rounds for the others (default: 1)")
    parser.add_argument("--media", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--dims", nargs="+", type=int, choices=[2, 3], default=[2, 3])
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    cases: list[Case] = []
    figures: list[Figure] = []
    for kind, dim in [(kind, dim) for kind in arguments.media for dim in arguments.dims]:
        points = (SMOOTH_POINTS if kind == "smooth" else ROUGH_POINTS)[dim]
        halved = None if kind == "smooth" else Case(Medium(kind, dim, points // 2 + 1))
        with tempfile.TemporaryDirectory() as name:
            ours, peers = compare(Medium(kind, dim, points), Path(name))
            group = [ours, *([halved] if halved else []), *peers]
            for case in in_rounds(group, max(arguments.repeats, arguments.peer_repeats)):
                if len(case.seconds) < (arguments.repeats if case.solver == HAMJAC else arguments.peer_repeats):
                    case.execute(Path(name))
        cases += group
        figures += get_figures(ours, peers, halved)
    print_cases(cases)
    print_figures(figures)


if __name__ == "__main__":
    main()
