#include "mechanics/motion.h"

#include "formula/calculus.h"
#include "mechanics/linear.h"

HjFormula HjMotionEliminateVelocities(const HjSystem *system, const HjMotion *motion, HjFormula formula) {
  return HjSubstitute(system->algebroid.graph, formula, system->algebroid.rank, system->velocities,
                      motion->velocity.components);
}

// Start from the coordinate subspace of the free directions, which constraints then tilt and shift.
static void ListFreeDirections(const HjSystem *system, HjMotion *motion) {
  *motion = (HjMotion){.origin = HjDirection(HJ_DRIFT), .velocity = HjDirection(HJ_DRIFT)};
  for (int direction = 0; direction < system->algebroid.rank; direction++) {
    if (system->is_dependent[direction]) continue;
    const int a = motion->num_free++;
    motion->directions[a] = direction;
    motion->momenta[a] = system->momenta[direction];
    motion->velocities[a] = system->velocities[direction];
    motion->basis[a] = HjDirection(direction);
  }
}

// With e_a for the basis, dp_a/dt = rho(e_a)(potential) + <momentum, [velocity, e_a]> + <forces, e_a>. That is Hamel's
// equation for the constrained L as the potential, and Hamilton's for -H. The derivatives hold the variables v_a fixed.
static void SetEquations(const HjSystem *system, HjFormula potential, const HjVector *velocity,
                         const HjFormula momentum[], HjMotion *motion) {
  const HjAlgebroid *algebroid = &system->algebroid;
  HjGraph graph = algebroid->graph;
  HjAnchor(algebroid, &motion->velocity, motion->flow);
  for (int a = 0; a < motion->num_free; a++) {
    const HjVector *e_a = &motion->basis[a];
    const HjVector bracket = HjBracket(algebroid, velocity, e_a);
    const HjFormula inertial = HjAdd(graph, HjDerivativeAlong(algebroid, e_a, potential),
                                     HjDot(graph, algebroid->rank, momentum, bracket.components));
    const HjFormula applied = HjDot(graph, algebroid->rank, system->forces, e_a->components);
    motion->applied[a] = HjMotionEliminateVelocities(system, motion, applied);
    motion->force[a] = HjAdd(graph, HjMotionEliminateVelocities(system, motion, inertial), motion->applied[a]);
  }
}

void HjMotionFromHamiltonian(const HjSystem *system, HjMotion *motion) {
  HjGraph graph = system->algebroid.graph;
  ListFreeDirections(system, motion);
  motion->hamiltonian = system->function;
  HjVector velocity = HjDirection(HJ_DRIFT);
  for (int a = 0; a < motion->num_free; a++) {
    velocity.components[a] = system->velocities[a];
    motion->velocity.components[a] = HjDerivative(graph, system->function, system->momenta[a]);
  }
  SetEquations(system, HjNegate(graph, system->function), &velocity, system->momenta, motion);
}

// origin + u^a basis[a]
static HjVector AllowedVelocity(const HjAlgebroid *algebroid, const HjMotion *motion, const HjFormula u[]) {
  HjVector velocity = motion->origin;
  for (int a = 0; a < motion->num_free; a++)
    HjAddMultiple(algebroid->graph, algebroid->rank, u[a], motion->basis[a].components, velocity.components);
  return velocity;
}

static HjFlaw ApplyConstraints(const HjSystem *system, const HjSamples *samples, HjMotion *motion) {
  for (int direction = 0; direction < system->algebroid.rank; direction++) {
    if (!system->is_dependent[direction]) continue;
    HjFormula slopes[HJ_MAX_RANK];
    if (!HjSplitAffine(samples, system->constraints[direction], motion->num_free, motion->velocities, slopes,
                       &motion->origin.components[direction]))
      return (HjFlaw){HJ_FLAW_NOT_AFFINE, direction};
    for (int a = 0; a < motion->num_free; a++) motion->basis[a].components[direction] = slopes[a];
  }
  return (HjFlaw){HJ_FLAW_NONE, 0};
}

// Solve p_a = g_ab u^b + sigma_a for the velocity, and set H = p_a u^a - L = (p_a - sigma_a) u^a/2 - L(u = 0).
static HjFlaw Legendre(const HjSystem *system, const HjSamples *samples, HjFormula constrained, HjMotion *motion) {
  HjGraph graph = samples->graph;
  const int num_free = motion->num_free;
  const HjFormula *u = motion->velocities;
  HjMatrix mass = {.size = num_free};
  HjFormula kinetic_momenta[HJ_MAX_RANK];
  for (int a = 0; a < num_free; a++) {
    motion->legendre[a] = HjDerivative(graph, constrained, u[a]);
    HjFormula sigma;
    if (!HjSplitAffine(samples, motion->legendre[a], num_free, u, mass.entries[a], &sigma))
      return (HjFlaw){HJ_FLAW_NOT_QUADRATIC, motion->directions[a]};
    for (int b = 0; b < a; b++) mass.entries[a][b] = mass.entries[b][a]; // Equal, but perhaps spelled differently.
    kinetic_momenta[a] = HjSub(graph, motion->momenta[a], sigma);
  }

  HjFactors factors;
  const int failed_row = HjFactorDefinite(samples, &mass, &factors);
  if (failed_row >= 0) return (HjFlaw){HJ_FLAW_NOT_DEFINITE, motion->directions[failed_row]};
  HjFormula u_of_p[HJ_MAX_RANK];
  HjFactorsSolve(&factors, kinetic_momenta, u_of_p);
  motion->velocity = AllowedVelocity(&system->algebroid, motion, u_of_p);

  const HjFormula zeros[HJ_MAX_RANK] = {HJ_ZERO};
  const HjFormula kinetic = HjMul(graph, HjNumber(graph, 0.5), HjDot(graph, num_free, kinetic_momenta, u_of_p));
  motion->hamiltonian = HjSub(graph, kinetic, HjSubstitute(graph, constrained, num_free, u, zeros));
  return (HjFlaw){HJ_FLAW_NONE, 0};
}

HjFlaw HjMotionFromLagrangian(const HjSystem *system, const HjSamples *samples, HjMotion *motion) {
  HjGraph graph = samples->graph;
  const int rank = system->algebroid.rank;
  ListFreeDirections(system, motion);
  motion->is_lagrangian = true;
  HjFlaw flaw = ApplyConstraints(system, samples, motion);
  if (flaw.kind) return flaw;

  const HjVector velocity = AllowedVelocity(&system->algebroid, motion, motion->velocities);
  const HjFormula constrained = HjSubstitute(graph, system->function, rank, system->velocities, velocity.components);
  flaw = Legendre(system, samples, constrained, motion);
  if (flaw.kind) return flaw;

  HjFormula momentum[HJ_MAX_RANK];
  for (int a = 0; a < rank; a++) momentum[a] = HjDerivative(graph, system->function, system->velocities[a]);
  SetEquations(system, constrained, &velocity, momentum, motion);
  return flaw;
}

bool HjMotionGetMomenta(const HjMotion *motion, const HjSamples *samples, const HjFormula velocities[],
                        HjFormula momenta[]) {
  if (motion->is_lagrangian) {
    for (int a = 0; a < motion->num_free; a++)
      momenta[a] = HjSubstitute(samples->graph, motion->legendre[a], motion->num_free, motion->velocities, velocities);
    return true;
  }
  HjMatrix hessian = {.size = motion->num_free};
  HjFormula right_side[HJ_MAX_RANK];
  for (int a = 0; a < motion->num_free; a++) {
    const HjFormula velocity = motion->velocity.components[a];
    HjFormula offset;
    if (!HjSplitAffine(samples, velocity, motion->num_free, motion->momenta, hessian.entries[a], &offset)) return false;
    right_side[a] = HjSub(samples->graph, velocities[a], offset);
  }
  HjFactors factors;
  if (!HjFactorRegular(samples, &hessian, &factors)) return false;
  HjFactorsSolve(&factors, right_side, momenta);
  return true;
}
