"""What a run survives: kills, damaged files and full disks."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from checkpointing import (
    SOLVE,
    assert_ended,
    assert_same_result,
    drift_file,  # noqa: F401 (every test gets this fixture)
    get_newest_number,
    list_checkpoints,
    read_files,
    wait_until,
)
from conftest import finish
from failures import assert_failed, on_1_and_3_ranks
from small_problems import DRIFT

# Run a command with the folder `disk` on a file system of its own that has no room left, and keep what is there then.
ON_FULL_DISK = """
mount -t tmpfs -o size=2m tmpfs disk && cp -r before/. disk || exit 99
cat /dev/zero > disk/filler 2> /dev/null
truncate -s -16K disk/filler
"$@"
status=$?
rm disk/filler && cp -r disk after && exit $status
"""
IN_NAMESPACE = ["unshare", "--map-root-user", "--mount"]


def list_processes(process, ranks):
    """The ids of a process that a test has started and of its ranks."""
    found = [process.pid]
    if ranks == 1:
        return found  # A child of a lone process is Open MPI's daemon, not a rank.
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if f"\nPPid:\t{process.pid}\n" in status.read_text():
                found.append(int(status.parent.name))
    return found


@pytest.mark.parametrize("ranks, num_kills", [(1, 20), (2, 3)])
def test_kills_at_seeded_moments(start, hamjac, solve, tmp_path, ranks, num_kills):
    options = ["-set", "end=8", "-snapshots", 60]
    unbroken = solve(DRIFT, *options)
    generator = random.Random(ranks)
    # The first kill comes before any work, and the last few while the result is written.
    num_late = num_kills // 5
    numbers = [1, *sorted(generator.sample(range(2, unbroken.summary["steps"] // 2), num_kills - num_late - 1))]
    command = [*SOLVE, *options]
    for number in numbers + [None] * num_late:
        process = start(*command, "-checkpoint_steps", 1 if number else 1000, ranks=ranks)
        if number:
            number = max(number, get_newest_number(tmp_path) + 1)
            wait_until(lambda number=number: get_newest_number(tmp_path) >= number, process)
        else:
            assert process.stdout.readline().startswith("Solving")
            wait_until(lambda: any(tmp_path.glob("drift.h5.*.partial")), process)
        victims = list_processes(process, ranks)
        time.sleep(generator.uniform(0, 0.005))
        for victim in victims:
            os.kill(victim, signal.SIGKILL)
        assert finish(process).returncode == -signal.SIGKILL
        command = ["resume", "saves"]

    assert_ended(hamjac(*command, ranks=ranks), 0)
    assert_same_result(tmp_path / "drift.h5", unbroken, 0 if ranks == 1 else 1e-12)
    assert list(tmp_path.rglob("*.partial*")) == []


def flip(path, place):
    contents = bytearray(path.read_bytes())
    contents[place] ^= 4
    path.write_bytes(contents)


DAMAGES = {
    "empty": lambda path: os.truncate(path, 0),
    "half": lambda path: os.truncate(path, path.stat().st_size // 2),
    "a byte short": lambda path: os.truncate(path, path.stat().st_size - 1),
    "version": lambda path: flip(path, 16),
    "size": lambda path: flip(path, 26),
    "problem text": lambda path: flip(path, path.read_bytes().index(b"hamiltonian")),
    "last value": lambda path: flip(path, -8),
    "snapshot": lambda path: flip(max(path.parent.glob("*snapshot*")), -1000),
    "lost snapshot": lambda path: max(path.parent.glob("*snapshot*")).unlink(),
}


@pytest.fixture
def stopped_twice(hamjac, solve):
    """A run with two checkpoints and snapshots between them. Gives the unbroken one."""
    unbroken = solve(DRIFT, "-snapshots", 8)
    third = unbroken.summary["steps"] // 3
    assert_ended(hamjac(*SOLVE, "-snapshots", 8, "-checkpoint_steps", third, "-max_steps", 2 * third), 75)
    return unbroken


def test_damaged_checkpoint_falls_back_and_says_so(hamjac, stopped_twice, tmp_path):
    previous, newest = list_checkpoints(tmp_path)
    for name, damage in DAMAGES.items():
        copy = shutil.copytree(tmp_path / "saves", tmp_path / name)
        damage(copy / newest.name)
        ranks = 3 if name == "last value" else 1
        process = hamjac("resume", copy, "-o", copy / "result.h5", ranks=ranks)
        assert_failed(process, 0, "damaged", "falling back", previous.name)
        assert_same_result(copy / "result.h5", stopped_twice, 0 if ranks == 1 else 1e-12)
        assert (copy / previous.name).exists() and not (copy / newest.name).exists()


def test_snapshot_of_another_run_or_time_is_not_sound(hamjac, tmp_path):
    assert_ended(hamjac(*SOLVE), 0)
    assert_ended(hamjac("solve", "drift.yaml", "-checkpoint", "other", "-set", "end=0.5"), 0)
    for source, phrase in [
        ("other/hamjac-snapshot-000001.bin", "another run"),
        ("saves/hamjac-snapshot-000000.bin", "another time"),
    ]:
        shutil.copy(tmp_path / source, tmp_path / "saves/hamjac-snapshot-000001.bin")
        assert_failed(hamjac("resume", "saves"), 4, "hamjac-snapshot-000001.bin", phrase)


@on_1_and_3_ranks
def test_no_sound_checkpoint(hamjac, stopped_twice, tmp_path, ranks):
    for path in list_checkpoints(tmp_path):
        flip(path, -8)
    files = read_files(tmp_path / "saves")
    for command in ["resume", "saves"], [*SOLVE, "-snapshots", 8]:
        assert_failed(hamjac(*command, ranks=ranks), 4, "no checkpoint in saves is sound")
    assert read_files(tmp_path / "saves") == files


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_full_disk(hamjac, stopped_twice, tmp_path, ranks):
    (tmp_path / "disk").mkdir()
    trial = [*IN_NAMESPACE, "mount", "-t", "tmpfs", "tmpfs", "disk"]
    if not shutil.which("unshare") or subprocess.run(trial, cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("mounting is not allowed here")
    before = shutil.copytree(tmp_path / "saves", tmp_path / "before")
    (before / "earlier.h5").write_text("An earlier result.")
    wrapper = [*IN_NAMESPACE, "sh", "-c", ON_FULL_DISK, "sh"]
    for result, culprit in ("drift.h5", "disk/hamjac-checkpoint"), ("disk/earlier.h5", "disk/earlier.h5"):
        process = hamjac("resume", "disk", "-o", result, "-checkpoint_steps", 1, ranks=ranks, wrapper=wrapper)
        assert_failed(process, 4, "No space left", culprit)
        assert read_files(tmp_path / "after") == read_files(before)
        shutil.rmtree(tmp_path / "after")


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_files_that_cannot_grow_any_more(start, hamjac, tmp_path, ranks):
    (tmp_path / "drift.h5").write_text("An earlier result.")
    process = start(*SOLVE, "-set", "end=1e6,limit=2e6", "-checkpoint_steps", 1, ranks=ranks)
    wait_until(lambda: get_newest_number(tmp_path) >= 3, process)
    # On one rank alone, so that the others have to learn of the failure.
    resource.prlimit(list_processes(process, ranks)[-1], resource.RLIMIT_FSIZE, (1000, 1000))
    assert_failed(finish(process), 4, "hamjac-checkpoint", "too large")
    assert len(list_checkpoints(tmp_path)) == 2 and list(tmp_path.rglob("*.partial*")) == []
    assert (tmp_path / "drift.h5").read_text() == "An earlier result."
    assert_ended(hamjac("resume", "saves", "-max_steps", 1), 75)
