"""Problem files as people save them, files that are too large, and text that must stay text."""

import json
import xml.etree.ElementTree as xml

import h5py
import numpy as np
import pytest

from failures import assert_failed, on_1_and_3_ranks
from files import read_json

CLEAN = """parameters: {K: 0.25}
coordinates:
  x: {range: [-1, 0.5], points: 17}
system:
  hamiltonian: p_x^2/2
  forces: {x: -K*p_x}
equation: section
boundary: {x_min: {p_x: 2}}
"""

SAME = {
    "saved on Windows": "\ufeff# Größe, 質量\n".replace("\n", "\r\n") + CLEAN.replace("\n", " \r\n"),
    "pasted from a paper": CLEAN.replace("-", "−").replace("*", "·").replace("^2", "²").replace("K", "κ"),
    "pasted from a page": CLEAN.replace(" ", "\u00a0"),
    "tabs and other numbers": CLEAN.replace(": ", ":\t").replace("0.25", "'2.5E-1'").replace("0.5", ".5"),
    "commas within braces": CLEAN.replace("p_x: 2", "p_x: max(1, hypot(2, 0))").replace("0.5]", "min(0.5, 1)]"),
    "anchors": CLEAN.replace("{K:", "{<<: {n: &n 17}, K:").replace("points: 17", "points: *n"),
}


@pytest.mark.parametrize("name", SAME)
def test_other_spellings_give_the_solution(solve, name):
    arrays = solve(SAME[name]).arrays
    np.testing.assert_allclose(arrays["x"], np.linspace(-1, 0.5, 17))
    np.testing.assert_allclose(arrays["p_x"], 2 - 0.25 * (arrays["x"] + 1), rtol=0, atol=1e-9)


def chain(first, step, length, key="definitions"):
    return f"{key}:\n  d0: {first}\n" + "".join(f"  d{i + 1}: {step.format(i, i + 1)}\n" for i in range(length))


# What is added to the clean file, and a phrase of the message.
TOO_MUCH = {
    "bytes": ("#" * (4 << 20), "larger than 4 MB"),
    "nesting": ("exact: " + "[" * 100000, "nests more than 32 deep"),
    "brackets": ("outputs:\n  a: " + "(" * 100000, "nests more than 200 deep"),
    "aliases": (chain("&a0 [1]", "&a{1} [*a{0}, *a{0}, *a{0}]", 50), "counting what its aliases repeat"),
    "aliased text": (chain("&a " + "x + " * 100000 + "x", "*a", 50), "aliases expand the file beyond 8 MB"),
    "derivatives": (chain("exp(sin(x))/(2 + x)", "diff(d{0}, x)*d{0}", 1000), "formulas are too large"),
    "outputs": (chain("x", "x", 1000, "outputs"), "more than 1000 entries"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_file_beyond_a_limit_is_refused(fail, name):
    more, phrase = TOO_MUCH[name]
    assert_failed(fail(CLEAN + more, timeout=60), 2, "problem.yaml:", phrase)


def test_deeply_shared_definitions_are_solved(solve):
    """Written out, the Hamiltonian has 2^300 terms, and its kernel is long enough to be compiled in parts."""
    depth = 300
    problem = f"""coordinates: {{x: {{range: [0, 1], points: 17}}}}
time: {{range: [0, 0.1]}}
system: {{hamiltonian: d{depth}}}
equation: scalar
initial: {{S: 0.7*x}}
{chain("p_x", "(sin(d{0}) + d{0})/2", depth)}"""
    energy = 0.7
    for _ in range(depth):
        energy = (np.sin(energy) + energy) / 2
    arrays = solve(problem).arrays
    np.testing.assert_allclose(arrays["S"][-1], 0.7 * arrays["x"] - 0.1 * energy, rtol=0, atol=1e-12)


@on_1_and_3_ranks
def test_text_stays_text(solve, tmp_path, ranks):
    description = '*/ "; system("touch marker"); $(touch marker) `touch marker` %s%n ]]> <a & \'b\'> \\input{x}\n#error'
    problem = f"description: {json.dumps(description)}\n" + CLEAN.replace("K", "Ωpeculiar") + "outputs: {größe: x}\n"
    cache = tmp_path / "kernels"
    solved = solve(problem, name='a <&> "b" %s', ranks=ranks, env={"HAMJAC_CACHE": str(cache)})

    assert solved.summary["parameters"] == {"Ωpeculiar": 0.25}
    with h5py.File(solved.path) as file:
        assert file.attrs["problem"] in (problem, problem.encode())
    tree = xml.parse(solved.path.with_suffix(".xdmf"))
    assert "größe" in [attribute.get("Name") for attribute in tree.iter("Attribute")]
    sources = [path.read_text() for path in cache.glob("*.c")]
    assert sources and not any(word in source for source in sources for word in ("peculiar", "marker", "größe"))
    assert not (tmp_path / "marker").exists()


def test_any_letter_reaches_tables_as_text(hamjac, tmp_path):
    name = "ξ_ö₁速"
    problem = CLEAN.replace("x", name)
    (tmp_path / "problem.yaml").write_text(problem)
    process = hamjac("converge", "problem.yaml", "-levels", 2, "-o", "study", "-json", "study.json")
    assert process.returncode == 0, process.stderr
    assert f"\np_{name},17," in (tmp_path / "study" / "convergence.csv").read_text()
    assert read_json(tmp_path / "study.json")["status"] == "solved"
    table = (tmp_path / "study" / "convergence.tex").read_text()
    assert r"$p_{\mathrm{{\xi}\_\mbox{\scriptsize ö}{}_1{U{+}901F}}}$" in table and table.replace("ö", "").isascii()
