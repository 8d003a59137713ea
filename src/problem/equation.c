// From Hamilton's equations to the partial differential equation that a problem asks for.
#include "mechanics/scalar.h"
#include "problem/reader.h"

static PetscErrorCode StateSection(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  const HjItem *energy = HjItemFind(reader->root, "energy").key;
  HjRequire(!energy, energy, "a section has no 'energy'; remove it, or use equation: scalar");

  HjProblem problem = reader->problem;
  const HjMotion *motion = &reader->motion;
  problem->section.hamiltonian = motion->hamiltonian;
  PetscCall(HjProblemReaderNew(reader, problem->num_coordinates, &problem->section.flow));
  for (int i = 0; i < problem->num_coordinates; i++) problem->section.flow[i] = motion->flow[i];

  problem->num_unknowns = motion->num_free;
  PetscCall(HjProblemReaderNew(reader, motion->num_free, &problem->unknowns));
  PetscCall(HjProblemReaderNew(reader, reader->system.algebroid.rank, &problem->section.velocities));
  PetscCall(HjProblemReaderNew(reader, motion->num_free, &problem->section.force));
  for (int a = 0; a < motion->num_free; a++) {
    const int direction = motion->directions[a];
    problem->unknowns[a].name = reader->momenta[direction];
    problem->unknowns[a].formula = motion->momenta[a];
    problem->section.velocities[a].name = reader->velocities[direction];
    problem->section.velocities[a].formula = motion->velocity.components[direction];
    problem->section.force[a] = motion->force[a];
  }
  problem->section.num_velocities = motion->num_free;
  for (int a = 0; a < reader->system.algebroid.rank; a++)
    if (reader->system.is_dependent[a])
      problem->section.velocities[problem->section.num_velocities++] =
          (HjNamedFormula){reader->velocities[a], motion->velocity.components[a], 0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadEnergy(HjProblemReader *reader, HjFormula *energy) {
  PetscFunctionBeginUser;
  const HjEntry entry = HjItemFind(reader->root, "energy");
  *energy = HJ_ZERO;
  if (!entry.key) PetscFunctionReturn(PETSC_SUCCESS);
  reader->problem->scalar.solves_energy = strcmp(entry.value->text, "solve") == 0;
  if (reader->problem->scalar.solves_energy) PetscFunctionReturn(PETSC_SUCCESS);
  // The value is only checked: the formula keeps its parameters, so that changing one needs no new kernel.
  double value;
  PetscCall(HjNamesReadNumber(&reader->names, entry.value, "the energy", &value));
  PetscCall(HjNamesReadFormula(&reader->names, entry.value, "the energy", HJ_CONSTANT, energy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StateScalar(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  const HjMotion *motion = &reader->motion;
  const HjItem *system = reader->system_entry.value;
  const int broken = HjScalarFindNonholonomic(&reader->system, motion, &reader->samples);
  HjRequire(broken < 0, HjItemFind(HjItemFind(system, "constraints").value, reader->velocities[broken]).key,
            "the constraint on '%s' is not integrable, so the scalar equation would give shortest paths and not the "
            "mechanical motion; use equation: section",
            reader->velocities[broken]);
  HjFormula friction, energy;
  HjRequire(
      HjScalarFindFriction(motion, &reader->samples, &friction), HjItemFind(system, "forces").value,
      "the scalar equation needs forces -k*p_a on every free direction, with one constant k; use equation: section");
  PetscCall(ReadEnergy(reader, &energy));

  HjProblem problem = reader->problem;
  HjGraph graph = problem->graph;
  const HjFormula action = problem->mechanics.action;
  problem->scalar.friction = friction;
  problem->scalar.energy = energy;
  problem->num_unknowns = 1;
  PetscCall(HjProblemReaderNew(reader, 1, &problem->unknowns));
  problem->unknowns[0] = (HjNamedFormula){.name = "S", .formula = action};
  PetscCall(HjProblemReaderNew(reader, problem->num_coordinates, &problem->scalar.gradient));
  HjFormula *gradient = problem->scalar.gradient;
  for (int i = 0; i < problem->num_coordinates; i++) gradient[i] = HjVariable(graph);

  const HjAlgebroid *algebroid = &reader->system.algebroid;
  HjFormula sum = HjScalarEliminateMomenta(algebroid, motion, gradient, motion->hamiltonian);
  sum = HjAdd(graph, sum, HjScalarSlope(algebroid, &motion->origin, gradient));
  problem->scalar.hamiltonian = HjAdd(graph, sum, HjSub(graph, HjMul(graph, friction, action), energy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Hamilton's equations become C, which takes far longer to compile than to derive.
static PetscErrorCode RequireCompilable(const HjProblemReader *reader) {
  PetscFunctionBeginUser;
  enum { MAX_OPERATIONS = 200000 };
  const HjMotion *motion = &reader->motion;
  HjFormula roots[2 * HJ_MAX_RANK + 1] = {motion->hamiltonian}, *nodes;
  PetscCall(PetscArraycpy(roots + 1, motion->flow, HJ_MAX_RANK));
  PetscCall(PetscArraycpy(roots + 1 + HJ_MAX_RANK, motion->force, HJ_MAX_RANK));
  const int count = HjGraphSchedule(reader->problem->graph, HJ_COUNT(roots), roots, NULL, &nodes);
  free(nodes);
  HjRequire(count <= MAX_OPERATIONS, reader->system_entry.key,
            "Hamilton's equations have %d operations, and the limit is %d; shorten series, or give tables as fields",
            count, MAX_OPERATIONS);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjReadEquation(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  PetscCall(RequireCompilable(reader));
  HjProblem problem = reader->problem;
  problem->mechanics.system = &reader->system;
  problem->mechanics.motion = &reader->motion;
  problem->mechanics.samples = &reader->samples;
  problem->mechanics.directions = reader->directions;
  problem->mechanics.momenta = reader->momenta;
  problem->mechanics.velocities = reader->velocities;
  problem->mechanics.action = HjNamesFind(&reader->names, "S")->formula;
  PetscCall(problem->equation == HJ_EQUATION_SCALAR ? StateScalar(reader) : StateSection(reader));
  PetscFunctionReturn(PETSC_SUCCESS);
}
