"""The commands that the README and the tutorial show, as they stand there, and every bundled problem."""

import json
import math
import os
import re
import subprocess

import pytest

from conftest import COMMAND, QUICK_MPI, ROOT

# These build hamjac, or run these very tests.
SET_UP_LINES = re.compile(r"^run/(quickstart|test)\b.*$", re.MULTILINE)
PROBLEMS = sorted((ROOT / "problems").glob("*.yaml"))


def get_blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def shell(tmp_path, kernel_cache):
    """shell(script) runs it in a folder that looks like the top of a built repository, and gives its output."""
    (tmp_path / "problems").symlink_to(ROOT / "problems")
    (tmp_path / "build").symlink_to(COMMAND.parent)
    environment = os.environ | QUICK_MPI | {"HAMJAC_CACHE": str(kernel_cache)}
    environment |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    environment["PATH"] = f"{COMMAND.parent}{os.pathsep}{environment['PATH']}"

    def run(script):
        process = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert process.returncode == 0, script + process.stdout + process.stderr
        return process.stdout

    return run


def test_readme(shell, solve, tmp_path):
    (problem,) = get_blocks("README.md", "yaml")
    assert solve(problem).summary["status"] == "solved"
    shell(SET_UP_LINES.sub("", "".join(get_blocks("README.md", "sh"))))
    assert (tmp_path / "cylinder.png").exists()


def test_tutorial(shell, tmp_path):
    for name, problem in zip(("sleigh", "quake", "car"), get_blocks("docs/tutorial.md", "yaml"), strict=True):
        (tmp_path / f"{name}.yaml").write_text(problem)
    shell("".join(get_blocks("docs/tutorial.md", "sh")))
    for name in "again.h5", "study/convergence.tex", "study/convergence.png", "kinetic.png", "long.pdf", "car.png":
        assert (tmp_path / name).exists()
    header, *rows = (line.split(",") for line in (tmp_path / "study/convergence.csv").read_text().splitlines())
    assert float(rows[-1][header.index("order_l2") - len(header)]) > 4.5
    arrival = float((tmp_path / "arrivals.csv").read_text().split(",")[-1])
    assert arrival == pytest.approx(2 * math.acosh(1 + (15**2 + 1) / (8 * 2.5 * 2)), abs=1e-7)


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda path: path.stem)
def test_bundled_problem(problem, hamjac, tmp_path):
    if "\nequation:" not in problem.read_text():
        assert hamjac("check", problem).returncode == 0
        return
    process = hamjac("solve", problem, "-json", "summary.json")
    expected = (3, "caustic") if problem.stem == "caustic" else (0, "solved")
    assert (process.returncode, json.loads((tmp_path / "summary.json").read_text())["status"]) == expected


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)$", path.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{page.name}: {target}#{anchor}"
