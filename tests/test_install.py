"""hamjac as installed from a clone that is then removed: the command, the package and the library."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from conftest import LAUNCHER, QUICK_MPI, ROOT
from cylinder_solution import cylinder_momenta
from files import read_arrays
from small_problems import STREAM, stream_momentum

NOBODY = 65534


def run(*command, cwd=None, env=None, **how):
    process = subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, **how
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def solve_as_ordinary_user(command, home):
    home.mkdir(mode=0o700)
    how = {"cwd": home, "env": {"HOME": str(home), "HAMJAC_CACHE": "", "XDG_CACHE_HOME": "", "TMPDIR": str(home)}}
    if os.geteuid() == 0:
        os.chown(home, NOBODY, NOBODY)
        how |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    (home / "cylinder.yaml").write_text(run(command, "problems", "cylinder", **how))
    run(command, "solve", "cylinder.yaml", **how)
    arrays = read_arrays(home / "cylinder.h5")
    p_x, _ = cylinder_momenta(arrays["x"][:, None], arrays["theta"])
    assert np.abs(arrays["p_x"] - p_x).max() < 1e-6


def check_sweep(program, folder, env=None):
    (folder / "stream.yaml").write_text(STREAM)
    settings = ["k=0.1", "k=0.2", "drag=1", "k=0.4", "k=0.5"]
    environment = QUICK_MPI | {"HAMJAC_CACHE": str(folder / "kernels")} | (env or {})
    lines = run(*LAUNCHER, "-n", 3, program, "stream.yaml", 2, *settings, cwd=folder, env=environment).splitlines()
    reports = dict(line.split(": ", 1) for line in lines)
    assert sorted(reports) == sorted(settings)
    assert re.match("failed: .*drag", reports["drag=1"]) and not (folder / "sweep-2.h5").exists()
    for number in 0, 1, 3, 4:
        arrays = read_arrays(folder / f"sweep-{number}.h5")
        exact = stream_momentum(arrays["x"][:, None], arrays["y"], k=float(settings[number][2:]))
        assert np.abs(arrays["p_x"] - exact).max() < 1e-9
        assert reports[settings[number]].startswith("largest unknown 2.3000000")


def check_library(prefix, folder):
    example = prefix / "share/doc/hamjac/docs/sweep"
    run("cmake", "-S", example, "-B", folder / "example", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", folder / "example")
    check_sweep(folder / "example/sweep", folder)

    description = next(prefix.rglob("hamjac.pc"))
    flags = run("pkg-config", "--cflags", "--libs", description).split()
    run(os.environ.get("CC", "cc"), example / "sweep.c", "-o", folder / "sweep", *flags)
    check_sweep(folder / "sweep", folder, {"LD_LIBRARY_PATH": str(description.parents[1])})


# One test, since the build takes most of its time.
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="there is no repository to clone")
def test_installed_without_its_checkout():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        clone, prefix, build = folder / "clone", folder / "prefix", folder / "clone/build"
        run("git", "clone", "--quiet", "--depth", 1, ROOT.as_uri(), clone)
        run("cmake", "-S", clone, "-B", build, "-DBUILD_TESTING=OFF")
        run("cmake", "--build", build, "--parallel", 2)
        run("cmake", "--install", build, "--prefix", prefix)
        is_on_debian_libraries = shutil.which("dpkg") and not {"PETSC_DIR", "CMAKE_PREFIX_PATH"} & set(os.environ)
        if is_on_debian_libraries:
            run("cpack", "-B", folder, cwd=build)
        shutil.rmtree(clone)

        solve_as_ordinary_user(prefix / "bin/hamjac", folder / "home")
        page = run("man", "-l", prefix / "share/man/man1/hamjac.1")
        assert "hamjac converge PROBLEM" in page and "-checkpoint DIR" in page
        check_library(prefix, folder)

        if is_on_debian_libraries:
            (package,) = folder.glob("hamjac_*.deb")
            assert re.search("libpetsc.*libyaml", run("dpkg-deb", "--field", package, "Depends"))
            run("dpkg-deb", "--extract", package, folder / "root")
            solve_as_ordinary_user(folder / "root/usr/bin/hamjac", folder / "other_home")


def test_problems_lists_and_prints_every_bundled_file(hamjac):
    files = sorted((ROOT / "problems").glob("*.yaml"))
    listed = dict(line.split(maxsplit=1) for line in hamjac("problems").stdout.splitlines())
    assert sorted(listed) == sorted(file.stem for file in files)
    for file in files:
        assert f"\ndescription: {listed[file.stem]}\n" in file.read_text()
    assert hamjac("problems", "ball.yaml", ranks=3).stdout == (ROOT / "problems/ball.yaml").read_text()
