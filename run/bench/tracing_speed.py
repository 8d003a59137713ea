"""Time `hamjac trace` on 1000 paths against SciPy's solve_ivp with DOP853, as whole processes on one core.

solve_ivp takes the paths one by one, at a tolerance of 1e-10. hamjac gets the loosest tolerance at which its largest
error is no greater, and so does solve_ivp on all paths stacked into one system. hamjac is also timed at its default
tolerance, and in a first run that compiles its kernel.
"""

import io
import os
import sys
import tempfile
from dataclasses import dataclass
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
    parse_repeats,
    print_figures,
    run,
    time_ratio,
)
from tracing_peer import SAMPLES, SYSTEMS, Array, integrate

PEER_TOLERANCE = 1e-10
TOLERANCES = [10 ** (-n / 4) for n in range(32, 53)]
PATHS = 1000


@dataclass
class Case:
    name: str
    problem: Path
    options: list[str]
    ranges: dict[str, tuple[float, float]]  # Of the starts, in the order of the peer's state.
    compared: list[str]  # The columns that hold the last components of that state.


SPIN = dict.fromkeys(["v_w1", "v_w2", "v_w3"], (-1.0, 1.0))
CASES = [
    Case(
        "ball",
        PROBLEMS / "ball.yaml",
        ["-set", "Omega0=0,rate=1"],
        {"v_w1": (-1, 1), "v_w2": (-1, 1), "q1": (-1, 1), "q2": (-1, 1), "v_w3": (0, 0)},
        ["q1", "q2", "v_w3"],
    ),
    Case("ellipsoid", TOP / "tests/reference/ellipsoid.yaml", [], {"theta": (0, 3), "psi": (0, 6)} | SPIN, list(SPIN)),
]


@dataclass
class Contender(Timed):
    name: str
    command: list[object]
    error: float = 0


def get_error(table: str, case: Case, truth: Array) -> float:
    rows = np.genfromtxt(io.StringIO(table), delimiter=",", names=True)
    names = case.compared if "path" in (rows.dtype.names or ()) else (rows.dtype.names or ())[-len(case.compared) :]
    values = np.array([rows[name] for name in names]).T.reshape(-1, SAMPLES + 1, len(names))
    return float(np.abs(values - truth[: len(values), :, -len(names) :]).max())


def time_first_round(case: Case, folder: Path) -> tuple[list[Contender], Array]:
    lows, highs = zip(*case.ranges.values(), strict=True)
    starts = np.random.default_rng(1).uniform(lows, highs, (PATHS, len(lows)))
    table = folder / "starts.csv"
    np.savetxt(table, starts, delimiter=",", header=",".join(case.ranges), comments="")
    truth = integrate(case.name, starts, 3e-14, is_stacked=True)
    os.environ["HAMJAC_CACHE"] = str(folder / "kernels")
    times = ["-until", SYSTEMS[case.name].duration, "-samples", SAMPLES]
    ours = [COMMAND, "trace", case.problem, *case.options, "-from", table, *times]
    peer = [sys.executable, BENCH / "tracing_peer.py", case.name, table]

    def timed(name: str, *command: object) -> Contender:
        contender = Contender(name, list(command))
        time_once(contender, case, truth)
        return contender

    apart = timed("solve_ivp", *peer, PEER_TOLERANCE, "apart")
    first, default = timed("hamjac, first run", *ours), timed("hamjac, default", *ours)
    matched = next(c for t in TOLERANCES if (c := timed("hamjac", *ours, "-ts_rtol", t)).error <= apart.error)
    tolerance = next(
        t for t in TOLERANCES if np.abs(integrate(case.name, starts, t, True) - truth).max() <= apart.error
    )
    return [first, default, matched, apart, timed("solve_ivp, stacked", *peer, tolerance, "stacked")], truth


def time_once(contender: Contender, case: Case, truth: Array) -> None:
    with contender.clock():
        table = run(*contender.command)
    contender.error = get_error(table, case, truth)


def main() -> None:
    repeats = parse_repeats("trace", __doc__, 3)
    figures = []
    print(f"{'case':10} {'program':19} {'error':>8} {'best s':>8}")
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            contenders, truth = time_first_round(case, Path(folder))
            for contender in in_rounds(contenders[1:], repeats - 1):
                time_once(contender, case, truth)
        for contender in contenders:
            print(f"{case.name:10} {contender.name:19} {contender.error:8.1e} {contender.best:8.3f}")
        _, _, ours, apart, stacked = contenders
        figures.append(Figure(f"{case.name}: solve_ivp over hamjac", ">= 20", time_ratio(apart, ours)))
        figures.append(Figure(f"{case.name}: stacked solve_ivp over hamjac", "", time_ratio(stacked, ours)))
    print()
    print_figures(figures)


if __name__ == "__main__":
    main()
