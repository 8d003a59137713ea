#include "analysis/trace/dynamics.h"

#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "mechanics/linear.h"

#define POLE_GAP 1e-13 // Formulas are evaluated no closer to a pole, where they may be 0/0.
#define POLAR_CAP 0.02 // A path that comes this close is said to pass the pole.

// The characteristic equations of dS/dt + rho_0(S) + k S + H(t, q, p, S) = energy add to Hamilton's.
static void AddAction(HjDynamics *self) {
  HjProblem problem = self->problem;
  HjGraph graph = problem->graph;
  const HjMotion *motion = problem->mechanics.motion;
  const HjFormula action = problem->mechanics.action, slope = HjDerivative(graph, motion->hamiltonian, action);
  HjFormula rate = HjSub(graph, self->energy, motion->hamiltonian);
  rate = HjSub(graph, rate, HjMul(graph, problem->scalar.friction, action));
  for (int a = 0; a < self->num_momenta; a++) {
    rate = HjAdd(graph, rate, HjMul(graph, motion->momenta[a], motion->velocity.components[motion->directions[a]]));
    self->rates[self->momenta + a] = HjSub(graph, motion->force[a], HjMul(graph, slope, motion->momenta[a]));
  }
  self->rates[self->action] = rate;
}

// The rate of H along the motion: the power of forces and moving constraints, and H's own dependence on t.
static HjFormula GetDissipation(const HjDynamics *self) {
  HjGraph graph = self->problem->graph;
  HjFormula sum = HJ_ZERO;
  for (int k = 0; k <= self->action; k++) {
    const HjFormula partial = HjDerivative(graph, self->problem->mechanics.motion->hamiltonian, self->variables[k]);
    sum = HjAdd(graph, sum, HjMul(graph, partial, self->rates[k]));
  }
  return sum;
}

static void ListRates(HjDynamics *self) {
  HjProblem problem = self->problem;
  const HjMotion *motion = problem->mechanics.motion;
  self->variables[HJ_ROW_TIME] = problem->time.variable;
  self->rates[HJ_ROW_TIME] = HJ_ONE;
  for (int i = 0; i < self->dim; i++) {
    self->variables[HJ_ROW_COORDINATES + i] = problem->coordinates[i].variable;
    self->rates[HJ_ROW_COORDINATES + i] = motion->flow[i];
  }
  for (int a = 0; a < self->num_momenta; a++) {
    self->variables[self->momenta + a] = motion->momenta[a];
    self->rates[self->momenta + a] = motion->force[a];
  }
  self->variables[self->action] = problem->mechanics.action;
  if (problem->equation == HJ_EQUATION_SCALAR) AddAction(self);
  self->variables[self->work] = HjVariable(problem->graph);
  self->rates[self->work] = GetDissipation(self);
  for (int i = 0; i < problem->along.num_integrals; i++) {
    self->variables[self->integrals + i] = problem->along.integrals[i].variable;
    self->rates[self->integrals + i] = problem->along.integrals[i].rate;
  }
}

// The rate of (sin a cos b, sin a sin b, cos a), in place of those of the angles.
static void EmbedRates(const HjDynamics *self, const HjSphere *sphere, HjFormula rates[]) {
  HjGraph graph = self->problem->graph;
  const HjFormula polar = HjSub(graph, self->variables[sphere->polar], HjNumber(graph, sphere->north));
  const HjFormula sine = HjUnary(graph, HJ_OP_SIN, polar), azimuth = self->variables[sphere->azimuth];
  const HjFormula x = HjUnary(graph, HJ_OP_COS, azimuth), y = HjUnary(graph, HJ_OP_SIN, azimuth);
  const HjFormula outward = HjMul(graph, HjUnary(graph, HJ_OP_COS, polar), rates[sphere->polar]);
  const HjFormula around = HjMul(graph, sine, rates[sphere->azimuth]);
  rates[sphere->height] = HjNegate(graph, HjMul(graph, sine, rates[sphere->polar]));
  rates[sphere->polar] = HjSub(graph, HjMul(graph, x, outward), HjMul(graph, y, around));
  rates[sphere->azimuth] = HjAdd(graph, HjMul(graph, y, outward), HjMul(graph, x, around));
}

// Whether the embedded rates have a limit at both poles. They have in a global frame, such as a body's axes; the
// momenta of the angles themselves jump there, and so does the third of Euler's angles.
static PetscErrorCode IsSmoothAtPoles(const HjDynamics *self, const HjSphere *sphere, bool *is_smooth) {
  PetscFunctionBeginUser;
  const int size = self->size + 2;
  HjFormula *rates;
  double *point, *first, *other;
  PetscCall(PetscCalloc4(size, &rates, size, &point, size, &first, size, &other));
  PetscCall(PetscArraycpy(rates, self->rates, self->size));
  EmbedRates(self, sphere, rates);
  HjEvaluator evaluator = HjEvaluatorCreate(self->problem->graph, self->num_variables, self->variables, size, rates);
  for (int k = 0; k < self->num_variables; k++) point[k] = 0.6 + 0.3 * sin(k + 1);
  *is_smooth = true;
  for (int n = 0; n < 6; n++) {
    point[sphere->polar] = sphere->north + (n < 3 ? 1e-9 : PETSC_PI - 1e-9);
    point[sphere->azimuth] = 0.4 + 1.9 * n;
    HjEvaluatorRunAt(evaluator, point, n % 3 ? other : first);
    for (int k = 0; k < size && n % 3; k++) *is_smooth &= fabs(other[k] - first[k]) <= 1e-5 * (1 + fabs(first[k]));
  }
  HjEvaluatorDestroy(&evaluator);
  PetscCall(PetscFree4(rates, point, first, other));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddSphere(HjDynamics *self, const HjStored *stored, int polar) {
  PetscFunctionBeginUser;
  const HjCoordinate *coordinate = &self->problem->coordinates[polar];
  HjSphere *sphere = &self->spheres[self->num_spheres++];
  *sphere = (HjSphere){.polar = HJ_ROW_COORDINATES + polar,
                       .azimuth = HJ_ROW_COORDINATES + coordinate->azimuth,
                       .height = self->size,
                       .winding = self->size + 1,
                       .north = coordinate->has_range ? coordinate->lower : 0};
  bool is_embedded = false;
  if (stored) // Then only the coordinates need be smooth.
    is_embedded =
        stored->layout.axes[stored->layout.has_time + polar].turned == HJ_AXIS_BIT(self->dim, coordinate->azimuth);
  else PetscCall(IsSmoothAtPoles(self, sphere, &is_embedded));
  if (is_embedded) {
    EmbedRates(self, sphere, self->rates);
    self->size += 2;
  } else sphere->height = sphere->winding = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjDynamicsCreate(HjProblem problem, const HjStored *stored, HjDynamics *dynamics) {
  PetscFunctionBeginUser;
  HjDynamics *self = dynamics;
  *self = (HjDynamics){
      .problem = problem, .dim = problem->num_coordinates, .num_momenta = problem->mechanics.motion->num_free};
  self->momenta = HJ_ROW_COORDINATES + self->dim;
  self->action = self->momenta + self->num_momenta;
  self->work = self->action + 1;
  self->integrals = self->work + 1;
  self->size = self->num_variables = self->integrals + problem->along.num_integrals;
  const HjOrigin *origin = stored ? HjReaderGetOrigin(stored->reader) : NULL;
  self->energy = origin && origin->has_energy ? HjParameter(problem->graph, origin->energy) : problem->scalar.energy;
  PetscCall(PetscCalloc2(self->size, &self->variables, self->size + self->dim, &self->rates));
  ListRates(self);
  for (int i = 0; i < self->dim; i++)
    if (problem->coordinates[i].has_poles) PetscCall(AddSphere(self, stored, i));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjDynamicsDestroy(HjDynamics *dynamics) { return PetscFree2(dynamics->variables, dynamics->rates); }

static double KeepOffPoles(double polar) { return PetscMin(PetscMax(polar, POLE_GAP), PETSC_PI - POLE_GAP); }

static double GetAzimuth(double x, double y, double before) {
  const double turn = 2 * PETSC_PI, azimuth = atan2(y, x);
  return azimuth + turn * rint((before - azimuth) / turn);
}

void HjDynamicsUnpack(const HjDynamics *dynamics, int count, const double *const state[], double *const phase[]) {
  for (int k = 0; k < dynamics->num_variables; k++) memcpy(phase[k], state[k], (size_t)count * sizeof(double));
  for (const HjSphere *sphere = dynamics->spheres; sphere < dynamics->spheres + dynamics->num_spheres; sphere++)
    for (int i = 0; i < count && sphere->height; i++) {
      const double x = state[sphere->polar][i], y = state[sphere->azimuth][i];
      phase[sphere->polar][i] = sphere->north + KeepOffPoles(atan2(sqrt(x * x + y * y), state[sphere->height][i]));
      phase[sphere->azimuth][i] = GetAzimuth(x, y, state[sphere->winding][i]);
    }
}

void HjDynamicsPlace(const HjDynamics *dynamics, const double coordinates[], double state[]) {
  memcpy(state + HJ_ROW_COORDINATES, coordinates, (size_t)dynamics->dim * sizeof(double));
  for (const HjSphere *sphere = dynamics->spheres; sphere < dynamics->spheres + dynamics->num_spheres; sphere++) {
    double polar = state[sphere->polar] - sphere->north;
    if (polar == 0) state[sphere->polar] += polar = POLE_GAP;
    if (!sphere->height) continue;
    const double azimuth = state[sphere->winding] = state[sphere->azimuth];
    state[sphere->polar] = sin(polar) * cos(azimuth);
    state[sphere->azimuth] = sin(polar) * sin(azimuth);
    state[sphere->height] = cos(polar);
  }
}

const HjSphere *HjDynamicsWind(const HjDynamics *dynamics, double state[]) {
  const HjSphere *passed = NULL;
  for (const HjSphere *sphere = dynamics->spheres; sphere < dynamics->spheres + dynamics->num_spheres; sphere++) {
    if (!sphere->height) {
      if (sin(state[sphere->polar] - sphere->north) < POLAR_CAP) passed = sphere;
      continue;
    }
    const double x = state[sphere->polar], y = state[sphere->azimuth], before = state[sphere->winding];
    const double azimuth = GetAzimuth(x, y, before), turned = fabs(azimuth - before);
    if (x * x + y * y < POLAR_CAP * POLAR_CAP || turned > 2.5) passed = sphere;
    state[sphere->winding] = azimuth;
  }
  return passed;
}

const char *HjDynamicsGetName(const HjDynamics *dynamics, int row) {
  HjProblem problem = dynamics->problem;
  if (row == HJ_ROW_TIME) return "t";
  if (row < dynamics->momenta) return problem->coordinates[row - HJ_ROW_COORDINATES].name;
  if (row == dynamics->action) return "S";
  return problem->mechanics.momenta[problem->mechanics.motion->directions[row - dynamics->momenta]];
}
