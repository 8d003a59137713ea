"""Race hamjac against hj_reachability on reachability games, and measure the error of both.

An error is the mean difference from a reference twice as fine, over the nodes where that lies near zero. Both solvers
meet the same reference on the same nodes. A solver's own finer run shares its bias and so flatters it. At full size
only hamjac's takes minutes rather than hours, so each game is also played on a coarse grid, against the finer runs of
both solvers.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import BENCH, COMMAND, PROBLEMS, TOP, Figure, time_ratio
from runs import HAMJAC, PEER, Problem, Run, Values, print_runs, read_final_values

AIR3D = Problem(PROBLEMS / "air3d.yaml", (101,) * 3, 0.7, periodic_axes=(2,))
GAMES = [
    AIR3D,
    Problem(BENCH / "air4d.yaml", (31,) * 4, 0.5, periodic_axes=(2,)),
    Problem(BENCH / "rockets6d.yaml", (13,) * 6, 0.2),
]
COARSE_SCALE = 0.3
NEAR_ZERO = 0.5  # In all the games S is a distance, and this is one or two spacings.
CACHE = TOP / "build" / "references"
SOLVER_FILES = {HAMJAC: [COMMAND], PEER: [BENCH / "peer.py", BENCH / "peer-requirements.txt"]}


@dataclass
class Errors:
    """Those of each solver on `game`, against the finer run of the solver `judge`."""

    game: Problem
    judge: str
    by_solver: dict[str, float]

    @property
    def ratio(self) -> float:
        return self.by_solver[HAMJAC] / self.by_solver[PEER]


def get_reference(game: Problem, solver: str, result: Path) -> Values:
    """The solver's run twice as fine, at the game's nodes. It is kept until the game or the solver changes."""
    sources = b"".join(path.read_bytes() for path in [game.path, *SOLVER_FILES[solver]])
    digest = hashlib.sha256(sources).hexdigest()[:16]
    cached = CACHE / f"{game.name}-{game.grid}-{game.horizon}-{solver}-{digest}.npy"
    if not cached.exists():
        Run(game.refined(), solver).execute(result)
        CACHE.mkdir(exist_ok=True)
        partial = cached.with_suffix(".partial.npy")
        np.save(partial, read_final_values(result, stride=2))
        partial.rename(cached)
    reference: Values = np.load(cached)
    return reference


def play(game: Problem, judges: list[str], result: Path) -> tuple[list[Run], list[Errors]]:
    """Run each solver once."""
    runs, values = [Run(game, HAMJAC), Run(game, PEER)], {}
    for case in runs:
        case.execute(result)
        values[case.solver] = read_final_values(result)

    errors = []
    for judge in judges:
        reference = get_reference(game, judge, result)
        near = np.abs(reference) < NEAR_ZERO
        means = {solver: float(np.abs(final - reference)[near].mean()) for solver, final in values.items()}
        errors.append(Errors(game, judge, means))
    return runs, errors


def print_errors(rows: list[Errors]) -> None:
    print(f"{'game':12} {'grid':>11}  {'reference by':15} {'error of ' + HAMJAC:>16} {'of ' + PEER:>19}   ratio")
    for row in rows:
        print(
            f"{row.game.name:12} {row.game.grid:>11}  {row.judge:15}"
            f" {row.by_solver[HAMJAC]:16.2e} {row.by_solver[PEER]:19.2e} {row.ratio:7.2f}"
        )
    print()


def race(games: list[Problem], judges: list[str], result: Path) -> list[Figure]:
    """`judges` are the solvers that make references at full size."""
    all_runs, all_errors, figures = [], [], []
    for game in games:
        (ours, theirs), errors = play(game, judges, result)
        _, coarse_errors = play(game.scaled(COARSE_SCALE), [HAMJAC, PEER], result)
        all_runs += [ours, theirs]
        all_errors += errors + coarse_errors
        name = f"{game.name} on {game.grid}"
        figures.append(Figure(f"{name}: speed over {PEER}", ">= 8", time_ratio(theirs, ours)[:1]))
        figures += [Figure(f"{name}: error over its, reference by {row.judge}", "<= 1", (row.ratio,)) for row in errors]
    print_runs(all_runs)
    print_errors(all_errors)
    return figures
