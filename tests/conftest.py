"""Fixtures that run the command as a user does, in the test's own folder."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from failures import written_files
from files import as_file, read_arrays, read_columns, read_json, write_table

ROOT = Path(__file__).resolve().parents[1]
COMMAND = Path(os.environ.get("HAMJAC", ROOT / "build" / "hamjac")).resolve()

# Tests may run as root and on fewer cores than ranks.
LAUNCHER = ["mpirun", "--allow-run-as-root", "--oversubscribe"]

# Under mpirun, Open MPI would look for a network at the start, and wait a second or two after any status but 0.
# With epoll, its event library now and then adds a warning to stderr as failed ranks end.
QUICK_MPI = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_odls_base_sigkill_timeout": "0", "EVENT_NOEPOLL": "1"}
QUICK_MPI |= {"OMPI_MCA_opal_event_include": "poll", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_orte_execute_quiet": "1"}

# Open MPI 5 has no way to keep these out of stderr.
LAUNCHER_BANNER = re.compile(
    r"-{70,}\n(prterun |MPI_ABORT was).*?-{70,}\n\0?"
    r"|\[\S+\] PMIX ERROR: PMIX_ERR_UNREACH in file server/[^\n]*\n",  # Now and then, as it ends the other ranks.
    re.DOTALL,
)

without_sanitizers = pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="their own memory would count")


@dataclass
class Solved:
    path: Path
    summary: dict
    arrays: dict[str, np.ndarray]  # Axes, unknowns and outputs by name.
    stdout: str


@pytest.fixture(scope="session")
def kernel_cache(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "kernels"  # Workers share it.


@pytest.fixture
def start(tmp_path, kernel_cache):
    """start(*arguments, ranks=1, env=None, wrapper=(), cwd=None) gives the running process. `wrapper` launches it."""
    processes = []

    def run(*arguments, ranks=1, env=None, wrapper=(), cwd=None):
        launcher = [*LAUNCHER, "-n", str(ranks)] if ranks > 1 else []
        command = [*wrapper, *launcher, str(COMMAND), *map(str, arguments)]
        environment = os.environ | {"HAMJAC_CACHE": str(kernel_cache)} | (QUICK_MPI if launcher else {}) | (env or {})
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(subprocess.Popen(command, cwd=cwd or tmp_path, env=environment, text=True, **pipes))
        return processes[-1]

    yield run
    for process in processes:
        with process:
            process.terminate()  # Unlike a kill, this lets mpirun end its ranks.


def finish(process, timeout=120):
    stdout, stderr = process.communicate(timeout=timeout)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, LAUNCHER_BANNER.sub("", stderr))


@pytest.fixture
def hamjac(start):
    """hamjac(*arguments, timeout=120, ...) takes what `start` takes, and gives the finished process."""
    return lambda *arguments, timeout=120, **how: finish(start(*arguments, **how), timeout)


@pytest.fixture
def solve(hamjac, tmp_path):
    """solve(problem, *options, ranks=1) gives a Solved. The problem is a text or a Path, and must be solved."""

    def run(problem, *options, name="result", **how):
        problem = as_file(problem, tmp_path / f"{name}.yaml")
        result, summary = tmp_path / f"{name}.h5", tmp_path / f"{name}.json"
        process = hamjac("solve", problem, "-o", result, "-json", summary, *options, **how)
        assert process.returncode == 0, process.stdout + process.stderr
        return Solved(result, read_json(summary), read_arrays(result), process.stdout)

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
            points = write_table(tmp_path / "points.csv", **points)
        process = hamjac("probe", result, points, **how)
        assert process.returncode == 0, process.stderr
        return read_columns(process.stdout)

    return run
