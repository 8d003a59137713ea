"""Time `hamjac probe` against SciPy's linear RegularGridInterpolator, on the same result and the same CSV of points.

hamjac's time is that of its whole process: starting, reading both files, interpolating from six nodes per axis,
computing the velocities and outputs, and printing all of it into a file.
SciPy's is that of reading the unknowns with h5py and the points with numpy.loadtxt, and interpolating from two nodes
per axis. It leaves out starting Python and its imports, and prints nothing. Two more columns give it without reading
the points, and with numpy.savetxt of the points and the unknowns.
"""

import argparse
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import h5py  # type: ignore[import-untyped]
import numpy as np
from scipy.interpolate import RegularGridInterpolator  # type: ignore[import-untyped]

from harness import (
    COMMAND,
    PROBLEMS,
    Figure,
    Timed,
    in_rounds,
    join,
    positive_count,
    print_figures,
    solve,
    time_ratio,
)


@dataclass
class Case:
    problem: str
    points: tuple[int, ...]
    axes: tuple[str, ...]
    unknowns: tuple[str, ...]
    hamjac: Timed = field(default_factory=Timed)
    scipy: Timed = field(default_factory=Timed)
    in_memory: Timed = field(default_factory=Timed)
    printing: Timed = field(default_factory=Timed)


def prepare(case: Case, result: Path, count: int) -> None:
    solve(PROBLEMS / f"{case.problem}.yaml", case.points, 1, result)
    with h5py.File(result) as file:
        lower, upper = np.transpose([file[axis][[0, len(file[axis]) - 1]] for axis in case.axes])
    points = np.random.default_rng(1).uniform(lower, upper, (count, len(case.axes)))
    np.savetxt(result.with_suffix(".csv"), points, "%.17g", ",", header=",".join(case.axes), comments="")


def measure(case: Case, result: Path) -> None:
    points_path, table_path = result.with_suffix(".csv"), result.with_name("table.csv")
    with table_path.open("w") as table, case.hamjac.clock():
        subprocess.run([COMMAND, "probe", result, points_path], stdout=table, check=True)
    table_path.unlink()

    began = time.perf_counter()
    points = np.loadtxt(points_path, delimiter=",", skiprows=1)
    loaded = time.perf_counter()
    with h5py.File(result) as file:
        axes = [file[axis][()] for axis in case.axes]
        values = [
            RegularGridInterpolator(axes, file[name][-1 if "t" in file else ()])(points) for name in case.unknowns
        ]
    case.scipy.seconds.append(time.perf_counter() - began)
    case.in_memory.seconds.append(time.perf_counter() - loaded)
    np.savetxt(table_path, np.column_stack([points, *values]), "%.17g", ",")
    case.printing.seconds.append(time.perf_counter() - began)
    table_path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(prog="run/bench/probe", description=__doc__)
    parser.add_argument("--count", type=positive_count, default=10**6, help="of points (default: 1000000)")
    parser.add_argument("--repeats", type=positive_count, default=3, help="(default: 3)")
    options = parser.parse_args()
    cases = [
        Case("threebody_scalar", (513, 513), ("x", "y"), ("S",)),
        Case("cylinder", (1025, 1024), ("x", "theta"), ("p_x", "p_theta")),
        Case("air3d", (65, 65, 64), ("x", "y", "psi"), ("S",)),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            prepare(case, Path(folder) / f"{case.problem}.h5", options.count)
        for case in in_rounds(cases, options.repeats):
            measure(case, Path(folder) / f"{case.problem}.h5")

    print(f"Median seconds for {options.count} points\n{'':30}   hamjac    SciPy  in memory   printing")
    for case in cases:
        name = f"{case.problem} {join(case.points, ' x ')}"
        others = f"{case.in_memory.median:11.2f}{case.printing.median:11.2f}"
        print(f"{name:30}{case.hamjac.median:9.2f}{case.scipy.median:9.2f}{others}")
    ratios = {case.problem: time_ratio(case.scipy, case.hamjac) for case in cases}
    print_figures([Figure(f"SciPy / hamjac, {name}", "> 1", ratio) for name, ratio in ratios.items()])


if __name__ == "__main__":
    main()
