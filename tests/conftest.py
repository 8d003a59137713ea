"""Fixtures that run the command as a user does, in the test's own folder."""

import csv
import io
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest

from failures import written_files

ROOT = Path(__file__).resolve().parents[1]
COMMAND = Path(os.environ.get("HAMJAC", ROOT / "build" / "hamjac")).resolve()

# Tests may run as root and on fewer cores than ranks. --quiet keeps the launcher's own banners out of stderr.
LAUNCHER = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--quiet"]


@dataclass
class Solved:
    path: Path
    summary: dict
    arrays: dict[str, np.ndarray]  # Axes, unknowns and outputs by name.
    stdout: str


@pytest.fixture(scope="session")
def kernel_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("kernels")


@pytest.fixture
def hamjac(tmp_path, kernel_cache):
    """hamjac(*arguments, ranks=1, timeout=120, env=None) gives the finished process, with its output as text."""

    def run(*arguments, ranks=1, timeout=120, env=None):
        launcher = [*LAUNCHER, "-n", str(ranks)] if ranks > 1 else []
        command = [*launcher, str(COMMAND), *map(str, arguments)]
        environment = {**os.environ, "HAMJAC_CACHE": str(kernel_cache), "OMPI_MCA_pml": "ob1", **(env or {})}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=tmp_path, env=environment, text=True, **pipes) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                process.terminate()  # Unlike a kill, this lets mpirun end its ranks.
                raise
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    return run


@pytest.fixture
def solve(hamjac, tmp_path):
    """solve(problem, *options, ranks=1) gives a Solved. The problem is a text or a Path, and must be solved."""

    def run(problem, *options, name="result", **how):
        if isinstance(problem, str):
            text, problem = problem, tmp_path / f"{name}.yaml"
            problem.write_text(text)
        result, summary = tmp_path / f"{name}.h5", tmp_path / f"{name}.json"
        process = hamjac("solve", problem, "-o", result, "-json", summary, *options, **how)
        assert process.returncode == 0, process.stdout + process.stderr
        with h5py.File(result) as file:
            arrays = {key: dataset[()] for key, dataset in file.items()}
        return Solved(result, json.loads(summary.read_text()), arrays, process.stdout)

    return run


@pytest.fixture
def fail(hamjac, tmp_path):
    """fail(problem, *options, ranks=1) gives the process, which must have written no result."""

    def run(problem, *options, **how):
        (tmp_path / "problem.yaml").write_text(problem)
        process = hamjac("solve", "problem.yaml", *options, **how)
        assert written_files(tmp_path) == [], process.stdout
        return process

    return run


@pytest.fixture
def probe(hamjac, tmp_path):
    """probe(result, points, ranks=1) gives arrays by column. The points are a CSV file's Path, or arrays by name."""

    def run(result, points, **how):
        if isinstance(points, dict):
            columns, points = points, tmp_path / "points.csv"
            table = np.column_stack(list(columns.values()))
            np.savetxt(points, table, delimiter=",", header=",".join(columns), comments="")
        process = hamjac("probe", result, points, **how)
        assert process.returncode == 0, process.stderr
        header, *rows = csv.reader(io.StringIO(process.stdout))
        return dict(zip(header, np.array(rows, dtype=float).T, strict=True))

    return run
