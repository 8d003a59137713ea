"""The job scripts, against stand-ins for the batch system and for a solve that stops on SIGUSR1."""

import os
import signal
import subprocess

import pytest

from conftest import ROOT

STAND_INS = {
    "srun": 'exec "$@"',
    "mpiexec": 'exec "$@"',
    "scontrol": 'echo scontrol "$@" >>requeues',
    "qsub": 'echo qsub "$@" >>requeues',
    "hamjac": """printf '%s\\n' "$@" >arguments
[ -z "$STATUS" ] || exit "$STATUS"
trap 'sleep 0.1; touch written; exit 75' USR1
sleep 0.2; echo running
while :; do sleep 0.02; done""",
}
REQUEUES = {"slurm": "scontrol requeue 42\n", "pbs": f"qsub -v HAMJAC_REQUEUES=1 {ROOT}/run/job.pbs\n"}

on_both_systems = pytest.mark.parametrize("system", REQUEUES)


@pytest.fixture
def start(tmp_path):
    """start(system, **variables) gives the running job."""
    for name, body in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o700)
    (tmp_path / "requeues").touch()
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_ID": "42", "SLURM_JOB_NAME": "my run"}
    environment |= {"PBS_JOBNAME": "my run", "PBS_O_WORKDIR": str(tmp_path)}

    def run(system, **variables):
        command = [ROOT / "run" / f"job.{system}", "problem.yaml"]
        return subprocess.Popen(command, cwd=tmp_path, env=environment | variables, stdout=subprocess.PIPE, text=True)

    return run


@on_both_systems
@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM])
def test_job_waits_for_the_checkpoint_and_requeues_unless_cancelled(start, tmp_path, system, number):
    with start(system) as job:
        assert job.stdout.readline() == "running\n"
        job.send_signal(number)
        assert job.wait(timeout=20) == 75
    assert (tmp_path / "written").exists()
    assert (tmp_path / "requeues").read_text() == (REQUEUES[system] if number == signal.SIGUSR1 else "")


@on_both_systems
@pytest.mark.parametrize("status", [0, 3, 75])
def test_only_a_stop_requeues(start, tmp_path, system, status):
    with start(system, STATUS=str(status)) as job:
        assert job.wait(timeout=20) == status
    assert (tmp_path / "requeues").read_text() == (REQUEUES[system] if status == 75 else "")
    arguments = (tmp_path / "arguments").read_text().splitlines()
    assert arguments[:2] == ["solve", "problem.yaml"]
    assert arguments[-4:] == ["-o", "my run.h5", "-checkpoint", "my run.checkpoint"]


@on_both_systems
def test_requeues_come_to_an_end(start, tmp_path, system):
    with start(system, STATUS="75", SLURM_RESTART_COUNT="100", HAMJAC_REQUEUES="100") as job:
        assert job.wait(timeout=20) == 75
    assert (tmp_path / "requeues").read_text() == ""
