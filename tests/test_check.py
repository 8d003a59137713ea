"""The formulas and the verdicts of check, on small systems whose geometry is known by hand."""

import numpy as np
import pytest

from accuracy import PROBLEMS, REFERENCE
from failures import assert_failed, on_1_and_3_ranks, written_files
from files import read_arrays

pytest_plugins = ["checking"]

BOX = """
coordinates:
  x: {range: [-1, 1], points: 17}
  y: {range: [-1, 1], points: 17}
  z: {range: [-1, 1], points: 17}
"""

PARTICLE = """
system:
  lagrangian: (v_x^2 + v_y^2 + v_z^2)/2
  constraints: {v_z: y*v_x}
conserved: {energy: H, scaled: p_x/sqrt(1 + y^2), plain: p_x}
"""

PARTICLE_IN_ANOTHER_FRAME = """
definitions: {s: exp(x*z/2 + sin(x + y)/3), u: s*v_a + z*v_b}
system:
  frame: {a: {x: s}, b: {x: z, y: 1}, c: {z: 1}}
  lagrangian: (u^2 + v_b^2 + v_c^2)/2
  constraints: {v_c: y*u}
"""

SLEIGH = """
parameters: {m: 2, J: 0.2, a: 0.3, k: 0}
coordinates: [x, y, theta]
system:
  frame: {run: {x: cos(theta), y: sin(theta)}, skid: {x: -sin(theta), y: cos(theta)}, turn: {theta: 1}}
  lagrangian: m*(v_run^2 + (v_skid + a*v_turn)^2)/2 + J*v_turn^2/2
  constraints: {v_skid: 0}
  forces: {run: -k*v_run}
"""

SO3 = """
system:
  frame: {w1: {}, w2: {}, w3: {}}
  brackets: {"w1, w2": {w3: 1}, "w2, w3": {w1: 1}, "w3, w1": {w2: 1}}
"""

SUSLOV = (
    "parameters: {J: 0.2}"
    + SO3
    + """\
  lagrangian: (v_w1^2 + 2*v_w2^2 + 3*v_w3^2)/2 + J*v_w1*v_w3
  constraints: {v_w3: 0}
"""
)

# The density exp(-2 c x - 2 sin(x)) is periodic only if c = 0.
LOOP = """
parameters: {c: 0}
coordinates: {x: {range: [0, 2*pi], points: 64, periodic: true}}
system: {hamiltonian: p_x^2/2, forces: {x: (c + cos(x))*p_x^2}}
"""

HAMILTONIAN, NOT_HAMILTONIAN = (True, True, True, True, True), (False, True, True, False, False)
DISSIPATIVE = (True, True, False, False, False)


@pytest.mark.parametrize(
    ("problem", "options", "verdicts"),
    [
        (PROBLEMS / "air3d.yaml", [], HAMILTONIAN),
        (PROBLEMS / "rockets.yaml", [], HAMILTONIAN),
        (PROBLEMS / "rigid_body.yaml", [], HAMILTONIAN),
        (PROBLEMS / "cylinder.yaml", [], DISSIPATIVE),
        (PROBLEMS / "cylinder.yaml", ["-set", "K1=0,K2=0"], HAMILTONIAN),
        (PROBLEMS / "caustic.yaml", [], DISSIPATIVE),
        (PROBLEMS / "disk.yaml", [], (False, True, False, False, False)),
        (PROBLEMS / "disk.yaml", ["-set", "K=0"], NOT_HAMILTONIAN),
        (PROBLEMS / "ball.yaml", ["-set", "Omega0=0"], (False, True, True, False, True)),
        (REFERENCE / "ball_ramp.yaml", [], (False, True, True, False, None)),
        ("coordinates: [x, y, z]" + PARTICLE, [], NOT_HAMILTONIAN),
        (SLEIGH, [], (False, True, False, False, False)),
        (SLEIGH, ["-set", "a=0"], NOT_HAMILTONIAN),
        (SUSLOV, [], (True, True, False, True, True)),
        (SUSLOV, ["-set", "J=0"], HAMILTONIAN),
        (
            "coordinates: [x, y]\nsystem: {lagrangian: v_x^2 + v_y^2, constraints: {v_y: x*v_x}}",
            [],
            (True, False, True, True, True),
        ),
        ("coordinates: [x]\nsystem: {hamiltonian: sqrt(1 + p_x^2) + x*cos(t)}", [], HAMILTONIAN),
        ("coordinates: [x]\nsystem: {hamiltonian: p_x^2/2 + S}\nequation: scalar", [], DISSIPATIVE),
        ("coordinates: [x]\nsystem: {hamiltonian: p_x^2/2, forces: {x: -x}}", [], HAMILTONIAN),
        (
            "coordinates: [x, y]\nsystem: {hamiltonian: p_x^2 + p_y^2, forces: {x: v_y, y: -v_x}}",
            [],
            (True, True, True, None, None),
        ),
    ],
    ids=lambda value: getattr(value, "stem", ""),
)
def test_verdicts(check, problem, options, verdicts):
    assert check(problem, *options).verdicts == verdicts


def test_formulas_and_numbers_of_the_sleigh(check):
    m, inertia, a, k, run, turn = 2, 0.2, 0.3, 0.4, 0.7, -1.1
    checked = check(SLEIGH, "-set", f"k={k}", "-at", f"theta=0.5,v_run={run},v_turn={turn}")
    expected = {
        "rho_run^y": np.sin(0.5),
        "C_run,turn^turn": -m * a / (inertia + m * a**2),
        "H": (m * run**2 + (inertia + m * a**2) * turn**2) / 2,
        "dx/dt": run * np.cos(0.5),
        "dp_run/dt": m * a * turn**2 - k * run,
        "dp_turn/dt": -m * a * run * turn,
        "dH/dt": -k * run**2,
        "r_0": -k / m,
    }
    names = {"m": m, "J": inertia, "a": a, "k": k, "theta": 0.5, "v_run": run, "v_turn": turn}
    names |= {"p_run": m * run, "p_turn": (inertia + m * a**2) * turn, "sin": np.sin, "cos": np.cos}
    for label, value in expected.items():
        assert checked.summary["at"][label] == pytest.approx(value, abs=1e-14), label
        assert eval(checked.formula(label), names) == pytest.approx(value, abs=1e-14), label
    assert len(checked.formula("dp_run/dt")) < 30


def test_structure_functions_give_the_motion_under_affine_constraints(check):
    momenta = {"w1": 0.3, "w2": -0.8, "w3": 0.5}
    place = ",".join(f"p_{a}={value}" for a, value in momenta.items())
    at = check(REFERENCE / "ball_ramp.yaml", "-at", f"t=0.7,q1=0.2,q2=-0.4,{place}").summary["at"]
    velocities = {a: at[f"v_{a}"] for a in momenta} | {"drift": 1}

    def bracket(a, b):
        return sum(
            (at.get(f"C_{a},{b}^{c}", 0) - at.get(f"C_{b},{a}^{c}", 0)) * p for c, p in (momenta | {"*": 1}).items()
        )

    # The ball keeps its momenta, so the brackets balance rho_b(H). With m = r = 1, dH/dq = Omega v_w - Omega^2 q.
    slopes = {"q1": 0.7 * velocities["w1"] - 0.49 * 0.2, "q2": 0.7 * velocities["w2"] + 0.49 * 0.4}
    for b in momenta:
        force = sum(at.get(f"rho_{b}^{q}", 0) * slope for q, slope in slopes.items())
        assert sum(bracket(a, b) * v for a, v in velocities.items()) == pytest.approx(force, abs=1e-14)
    assert abs(at["C_drift,w1^*"]) > 0.01


def test_growth_vectors(check):
    assert check(PROBLEMS / "disk.yaml").summary["growth_vector"] == [2, 3, 4]
    system = "system: {frame: {a: {%s}, b: {y: 1}}, brackets: {}, hamiltonian: p_a^2 + p_b^2}"
    martinet = check("coordinates: [x, y, z]\n" + system % "x: 1, z: y^2", "-at", "x=0,y=0,z=0").summary
    assert (martinet["growth_vector"], martinet["at"]["growth_vector"]) == ([2, 3], [2, 2, 3])
    chain = check("coordinates: [x, y, a, b, c, d, e, f]\n" + system % "x: 1, a: y, b: a, c: b, d: c, e: d, f: e")
    assert chain.summary["growth_vector"] == list(range(2, 9))
    assert check(BOX + system % 'x: 1, z: "max(y, 0)^3"').summary["bracket_generating"] is False


def test_conserved_quantities_in_any_units(check):
    problem = """
parameters: {m: 1, g: 1}
coordinates: [x]
system: {hamiltonian: p_x^2/(2*m) + m*g*x}
conserved: {energy: H, kinetic: p_x^2, nearly: H + 1e-9*m*g*x, impulse: p_x + m*g*t}
"""
    for settings in ["m=1", "m=1e-27,g=1e5", "m=1e20,g=1e-9"]:
        conserved = check(problem, "-set", settings).summary["conserved"]
        assert conserved == {"energy": True, "kinetic": False, "nearly": False, "impulse": True}


def test_exact_solutions(check):
    def judge(*arguments):
        return tuple(check(*arguments).summary["exact"].values())

    assert judge(PROBLEMS / "geodesics.yaml") == (True, True)
    assert judge(PROBLEMS / "geodesics.yaml", "-set", "swirl=0.1") == (False, False)
    assert judge(REFERENCE / "ball_paper_ramp.yaml") == (True, False)
    scalar = "coordinates: [x, y]\nsystem: {hamiltonian: p_x^2 + p_y^2}\nequation: scalar\nenergy: 1\nexact: {S: %s}"
    assert judge(scalar % "hypot(x, y)") == (True, True)
    assert judge(scalar % "x + y") == (False, True)


@on_1_and_3_ranks
def test_density_of_the_particle_in_two_frames(check, tmp_path, ranks):
    for system, stretch in [(PARTICLE, 0), (PARTICLE_IN_ANOTHER_FRAME, 1)]:
        checked = check(BOX + system, "-o", "fields.h5", ranks=ranks)
        assert checked.verdicts == NOT_HAMILTONIAN
        arrays = read_arrays(tmp_path / "fields.h5")
        x, y, z = np.meshgrid(arrays["x"], arrays["y"], arrays["z"], indexing="ij")
        expected = -np.log1p(y**2) / 2 - stretch * (x * z / 2 + np.sin(x + y) / 3)
        assert np.ptp(arrays["sigma"] - expected) < 1e-5
        np.testing.assert_allclose(arrays["density"], np.exp(arrays["sigma"]))


def test_a_density_that_exists_only_locally_is_refused_by_refinement(check):
    assert check(LOOP).measure["exists"] is True
    for c in [0.1, 1e-4, 1e-6]:
        measure = check(LOOP, "-set", f"c={c}").measure
        assert (measure["exists_locally"], measure["exists"]) == (True, False)
    assert check(LOOP.replace(", periodic: true", ""), "-set", "c=0.1").measure["exists"] is True


def test_what_the_grids_cannot_settle_is_undecided(check):
    problem = """
coordinates:
  x: {range: [0, 2*pi], points: 16, periodic: true}
  y: {range: [0, 2*pi], points: 16, periodic: true}
system:
  frame: {a: {x: 1 + abs(sin(x + 0.3)*sin(y + 0.1) - 0.2)}, b: {y: 1}}
  hamiltonian: p_a^2 + p_b^2
"""
    checked = check(problem)
    assert checked.measure["exists"] is None
    assert "Invariant measure: undecided" in checked.stdout


def test_a_frame_that_moves_has_a_density_that_moves(check, probe, tmp_path):
    problem = """
coordinates: {x: {range: [0, 1], points: 33}}
time: {range: [1, 0], points: 33}
system: {frame: {a: {x: 1 + t*x}}, hamiltonian: p_a^2/2}
"""
    assert check(problem, "-o", "fields.h5").verdicts == HAMILTONIAN
    t, x = np.random.default_rng(0).random((2, 20))
    assert np.ptp(probe(tmp_path / "fields.h5", {"t": t, "x": x})["sigma"] + np.log1p(t * x)) < 1e-6


def test_truncation_of_a_skew_symmetric_algebra_is_found(check):
    # Bianchi's type V, which is Lie, plus 0.7 times the 3-form.
    problem = (
        SO3.replace("{w3: 1}", "{w3: 0.7, w2: 1}")
        .replace("{w1: 1}", "{w1: 0.7}")
        .replace('w1": {w2: 1}', 'w1": {w2: 0.7, w3: -1}')
    )
    checked = check(problem + "  hamiltonian: (p_w1^2 + p_w2^2 + p_w3^2)/2")
    assert checked.verdicts == (False, True, False, False, True)
    assert checked.summary["at"]["Lambda_w1,w2,w3"] == pytest.approx(-0.7)


@pytest.mark.parametrize(
    ("problem", "options", "status", "phrase"),
    [
        (SUSLOV, ["-o", "fields.h5"], 2, "fields need a grid"),
        (SUSLOV, ["-points", "8"], 2, "points need a grid"),
        (LOOP, ["-points", "8,8"], 2, "2 numbers of points"),
        (LOOP, ["-at", "y=1"], 2, "'y'"),
        (SLEIGH, ["-at", "v_run=1"], 2, "every free direction"),
        (LOOP, ["-json", "problem.yaml"], 2, "would overwrite"),
        (LOOP, ["-o", "missing/fields.h5"], 4, "missing/fields.h5"),
        (LOOP, ["-carry", "lifted.h5"], 2, "-carry needs -reduced"),
        (LOOP, ["-reduced", PROBLEMS / "rigid_body.yaml"], 2, "nothing here goes to 'p_w1'"),
        (SUSLOV + "gauge:\n  w1, w2: 1", [], 2, "not a triple"),
        (SUSLOV + "gauge:\n  w1, w2, w3: 1", [], 2, "'w3'"),
        (SO3 + "  hamiltonian: p_w1\ngauge:\n  w1, w2, w3: 1\n  w2, w1, w3: 1", [], 2, "already given on line 7"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_refusals(hamjac, tmp_path, problem, options, status, phrase):
    (tmp_path / "problem.yaml").write_text(problem)
    assert_failed(hamjac("check", "problem.yaml", *options), status, phrase)
    assert written_files(tmp_path) == []


def test_a_singular_density_is_not_taken_for_a_smooth_one(check):
    problem = "coordinates: {x: {range: [%s, 1], points: 33}}\nsystem: {frame: {a: {x: x}}, hamiltonian: p_a^2}"
    assert check(problem % -1).measure["exists"] is None  # It would be 1/abs(x).
    assert check(problem % 0.2).measure["exists"] is True


def test_density_along_the_leaves_of_one_anchor(check):
    problem = BOX.replace("  z: {range: [-1, 1], points: 17}\n", "")
    problem += "system: {frame: {a: {x: 2 + sin(x*y), y: 1 + x^2}}, hamiltonian: p_a^2}"
    assert check(problem).verdicts == (True, False, True, True, True)


def test_a_limit_cycle_gets_no_density(check):
    problem = BOX.replace("  z: {range: [-1, 1], points: 17}\n", "")
    problem += """
definitions: {g: exp(x + y/2), w: 1e-4*(0.3 - x^2 - y^2)}
system: {frame: {a: {x: g*(w*x - y), y: g*(x + w*y)}}, hamiltonian: p_a^2}
"""
    assert check(problem).measure["exists"] is not True


def test_a_wave_that_coarse_grids_take_for_a_constant(check):
    assert check(LOOP.replace("cos(x)", "cos(16*x)")).measure["exists"] is True


@pytest.mark.parametrize("patch", ["if(r < 0.002, 1, 0)", "max(0, 0.002 - r)^3", "exp(-(r/0.001)^2)"])
def test_a_narrow_patch_of_friction_is_found(check, patch):
    system = f'system: {{hamiltonian: p_x^2 + p_y^2 + p_z^2, forces: {{x: "-p_x*{patch}"}}}}\n'
    checked = check(BOX + system + 'definitions: {r: "hypot(x - 0.3, y, z + 0.71)"}\nconserved: {energy: H}')
    assert (checked.verdicts, checked.summary["conserved"]) == (DISSIPATIVE, {"energy": False})


@pytest.mark.parametrize(
    "system",
    [
        '{hamiltonian: p_x^2, brackets: {"drift, x": {x: -t}}}',
        "{frame: {a: {x: 1 + t}}, hamiltonian: p_a^2, forces: {a: -p_a}}",
    ],
    ids=["as_a_cocycle", "in_a_moving_frame"],
)
def test_linear_friction_keeps_no_measure_however_it_is_written(check, system):
    checked = check("coordinates: {x: {range: [0, 1]}}\ntime: {range: [0, 1]}\nsystem: " + system)
    assert checked.verdicts == DISSIPATIVE
    assert "change that volume at the rate r_0" in checked.stdout


def test_dry_friction_is_not_taken_for_hamiltonian(check):
    checked = check("coordinates: [x]\nsystem: {hamiltonian: p_x^2 + x^2, forces: {x: -sign(p_x)}}")
    assert checked.verdicts == (True, True, None, None, None)


def test_liouvilles_measure_on_a_sphere_without_a_metric(check):
    problem = """
coordinates: {theta: {range: [0, pi], poles: psi}, psi: {range: [0, 2*pi], periodic: true}}
system: {hamiltonian: "hypot(p_theta, p_psi/sin(theta))"}
"""
    assert check(problem).verdicts == HAMILTONIAN


def test_a_steep_density_is_resolved(check):
    problem = "coordinates: {x: {range: [-1, 1]}, y: {range: [0.01, 2]}}\n"
    assert (
        check(problem + "system: {frame: {a: {x: y}, b: {y: y}}, hamiltonian: p_a^2 + p_b^2}").verdicts == HAMILTONIAN
    )


def test_iterations_stay_bounded_under_oblique_anisotropy(check):
    problem = """
coordinates: {x: {range: [-8, 8], points: 65}, y: {range: [-8, 8], points: 65}}
system:
  frame: {x: {x: 1}, y: {y: 1}, z: {}}
  lagrangian: v_x^2 + v_y^2 + v_z^2
  constraints: {v_z: y*v_x - x*v_y}
"""
    checked = check(problem)
    assert checked.verdicts == (False, True, True, True, True)
    assert max(grid["iterations"] for grid in checked.measure["grids"]) < 80
