#include "analysis/trace/dynamics.h"

#include "formula/calculus.h"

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

// The rate of a formula in the phase point.
static HjFormula GetRate(const HjDynamics *self, const HjFormula rates[], HjFormula formula) {
  HjGraph graph = self->problem->graph;
  HjFormula sum = HJ_ZERO;
  for (int k = 0; k <= self->action; k++)
    sum = HjAdd(graph, sum, HjMul(graph, HjDerivative(graph, formula, self->variables[k]), rates[k]));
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
  self->rates[self->work] = GetRate(self, self->rates, motion->hamiltonian);
  for (int i = 0; i < problem->along.num_integrals; i++) {
    self->variables[self->integrals + i] = problem->along.integrals[i].variable;
    self->rates[self->integrals + i] = problem->along.integrals[i].rate;
  }
}

// The angles of a sphere in its rows of the state, with their sines and cosines, which need no trigonometry there.
typedef struct {
  HjFormula angle, sine, cosine;
} Angle;

static void GetAngles(const HjDynamics *self, const HjSphere *sphere, Angle *polar, Angle *azimuth) {
  HjGraph graph = self->problem->graph;
  const HjFormula gap = HjNumber(graph, POLE_GAP), y = self->state[sphere->azimuth], z = self->state[sphere->height];
  const HjFormula x = HjAdd(graph, self->state[sphere->polar], HjNumber(graph, 1e-100));
  const HjFormula radius = HjBinary(graph, HJ_OP_HYPOT, x, y), off_axis = HjMax(graph, radius, gap);
  const HjFormula length = HjBinary(graph, HJ_OP_HYPOT, off_axis, z);
  *polar = (Angle){HjBinary(graph, HJ_OP_ATAN2, off_axis, z), HjDiv(graph, off_axis, length), HjDiv(graph, z, length)};
  *azimuth = (Angle){HjBinary(graph, HJ_OP_ATAN2, y, x), HjDiv(graph, y, radius), HjDiv(graph, x, radius)};
}

static void StatePhase(HjDynamics *self, const HjSphere *sphere) {
  HjGraph graph = self->problem->graph;
  Angle polar, azimuth;
  GetAngles(self, sphere, &polar, &azimuth);
  self->phase[sphere->polar] = HjAdd(graph, polar.angle, HjNumber(graph, sphere->north));
  self->phase[sphere->azimuth] = azimuth.angle;
  if (!sphere->momenta[0]) return;
  const HjFormula x = self->state[sphere->momenta[0]], y = self->state[sphere->momenta[1]];
  const HjFormula outward = HjAdd(graph, HjMul(graph, x, azimuth.cosine), HjMul(graph, y, azimuth.sine));
  const HjFormula around = HjSub(graph, HjMul(graph, y, azimuth.cosine), HjMul(graph, x, azimuth.sine));
  self->phase[sphere->momenta[0]] =
      HjSub(graph, HjMul(graph, polar.cosine, outward), HjMul(graph, polar.sine, self->state[sphere->momenta[2]]));
  self->phase[sphere->momenta[1]] = HjMul(graph, polar.sine, around);
}

static HjFormula PutState(HjGraph graph, HjFormula formula, const HjFormula operands[], const void *context) {
  const HjDynamics *self = context;
  const HjOp op = HjGraphGetNode(graph, formula).op;
  for (int k = 0; k < self->num_variables && op == HJ_OP_VARIABLE; k++)
    if (formula == self->variables[k]) return self->phase[k];
  for (int n = 0; n < self->num_spheres && (op == HJ_OP_SIN || op == HJ_OP_COS); n++) {
    Angle angles[2] = {0};
    if (self->spheres[n].height) GetAngles(self, &self->spheres[n], &angles[0], &angles[1]);
    for (int i = 0; i < 2 && self->spheres[n].height; i++)
      if (operands[0] == angles[i].angle) return op == HJ_OP_SIN ? angles[i].sine : angles[i].cosine;
  }
  return HjOpGetArity(op) ? HjCompose(graph, op, operands) : formula;
}

static void StateRates(HjDynamics *self) {
  memcpy(self->phase, self->state, (size_t)self->num_variables * sizeof *self->phase);
  for (int n = 0; n < self->num_spheres; n++)
    if (self->spheres[n].height) StatePhase(self, &self->spheres[n]);
  HjRewrite(self->problem->graph, PutState, self, self->size, self->rates, self->free_rates);
}

// Whether the rates of the state have a limit at both poles. The third of Euler's angles, for one, jumps there.
static PetscErrorCode IsSmoothAtPoles(HjDynamics *self, const HjSphere *sphere, bool *is_smooth) {
  PetscFunctionBeginUser;
  double *state, *first, *other;
  const int size = self->size;
  PetscCall(PetscCalloc3(size, &state, size, &first, size, &other));
  for (int k = 0; k < size; k++) state[k] = 0.6 + 0.3 * sin(k + 1);
  StateRates(self);
  HjEvaluator evaluator = HjEvaluatorCreate(self->problem->graph, size, self->state, size, self->free_rates);
  *is_smooth = true;
  for (int n = 0; n < 6; n++) {
    state[sphere->polar] = 1e-7 * cos(0.4 + 1.9 * n);
    state[sphere->azimuth] = 1e-7 * sin(0.4 + 1.9 * n);
    state[sphere->height] = n < 3 ? 1 : -1;
    HjEvaluatorRunAt(evaluator, state, n % 3 ? other : first);
    double largest = 0;
    for (int k = 0; k < size; k++) largest = fmax(largest, fabs(first[k]));
    for (int k = 0; k < size && n % 3; k++) *is_smooth &= fabs(other[k] - first[k]) <= 1e-4 * largest;
  }
  HjEvaluatorDestroy(&evaluator);
  PetscCall(PetscFree3(state, first, other));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The row of the momentum whose direction is that of a coordinate, if no other direction moves it; else 0.
static int FindOwnMomentum(const HjDynamics *self, int row) {
  const HjMotion *motion = self->problem->mechanics.motion;
  int found = 0;
  for (int a = 0; a < self->num_momenta; a++) {
    HjFormula anchor[HJ_MAX_RANK];
    HjAnchor(&self->problem->mechanics.system->algebroid, &motion->basis[a], anchor);
    if (anchor[row - HJ_ROW_COORDINATES] == HJ_ZERO) continue;
    if (found || anchor[row - HJ_ROW_COORDINATES] != HJ_ONE) return 0;
    found = self->momenta + a;
  }
  return found;
}

// Give the sphere its rows, with the rates of the vectors that HjDynamicsPlace() and HjDynamicsLaunch() put there.
static void Embed(HjDynamics *self, const HjFormula rates[], HjSphere *sphere) {
  HjGraph graph = self->problem->graph;
  const HjFormula polar = HjSub(graph, self->variables[sphere->polar], HjNumber(graph, sphere->north));
  const HjFormula sine = HjUnary(graph, HJ_OP_SIN, polar), cosine = HjUnary(graph, HJ_OP_COS, polar);
  const HjFormula x = HjUnary(graph, HJ_OP_COS, self->variables[sphere->azimuth]);
  const HjFormula y = HjUnary(graph, HJ_OP_SIN, self->variables[sphere->azimuth]);
  sphere->height = self->size++;
  sphere->winding = self->size++;
  self->rates[sphere->polar] = GetRate(self, rates, HjMul(graph, sine, x));
  self->rates[sphere->azimuth] = GetRate(self, rates, HjMul(graph, sine, y));
  self->rates[sphere->height] = GetRate(self, rates, cosine);

  const int southward = FindOwnMomentum(self, sphere->polar), eastward = FindOwnMomentum(self, sphere->azimuth);
  if (!southward || !eastward || southward == eastward) return;
  const HjFormula outward = HjMul(graph, self->variables[southward], cosine);
  const HjFormula around = HjDiv(graph, self->variables[eastward], sine);
  const HjFormula vector[] = {HjSub(graph, HjMul(graph, outward, x), HjMul(graph, around, y)),
                              HjAdd(graph, HjMul(graph, outward, y), HjMul(graph, around, x)),
                              HjNegate(graph, HjMul(graph, self->variables[southward], sine))};
  sphere->momenta[0] = southward;
  sphere->momenta[1] = eastward;
  sphere->momenta[2] = self->size++;
  for (int k = 0; k < 3; k++) self->rates[sphere->momenta[k]] = GetRate(self, rates, vector[k]);
}

// With a result only the coordinates need be smooth, and its axes tell whether they are.
static PetscErrorCode AddSphere(HjDynamics *self, const HjStored *stored, int polar) {
  PetscFunctionBeginUser;
  const HjCoordinate *coordinate = &self->problem->coordinates[polar];
  const HjSphere plain = {.polar = HJ_ROW_COORDINATES + polar,
                          .azimuth = HJ_ROW_COORDINATES + coordinate->azimuth,
                          .north = coordinate->has_range ? coordinate->lower : 0};
  HjSphere *sphere = &self->spheres[self->num_spheres++];
  HjFormula rates[2 * HJ_MAX_RANK + 2];
  const int size = self->size;
  PetscCall(PetscArraycpy(rates, self->rates, self->action + 1));
  *sphere = plain;
  Embed(self, rates, sphere);
  const HjAxis *axis = stored ? &stored->layout.axes[stored->layout.has_time + polar] : NULL;
  bool is_smooth = axis && axis->turned == HJ_AXIS_BIT(self->dim, coordinate->azimuth);
  if (!stored) PetscCall(IsSmoothAtPoles(self, sphere, &is_smooth));
  if (is_smooth) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscArraycpy(self->rates, rates, self->action + 1));
  PetscCall(PetscArrayzero(self->rates + size, self->size - size));
  self->size = size;
  *sphere = plain;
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
  const int most = self->size + 2 * self->dim;
  PetscCall(PetscCalloc5(most, &self->variables, most, &self->rates, most, &self->state, most, &self->phase, most,
                         &self->free_rates));
  for (int k = 0; k < most; k++) self->state[k] = HjVariable(problem->graph);
  ListRates(self);
  for (int i = 0; i < self->dim; i++)
    if (problem->coordinates[i].has_poles) PetscCall(AddSphere(self, stored, i));
  StateRates(self);
  self->unpacker = HjEvaluatorCreate(problem->graph, self->size, self->state, self->num_variables, self->phase);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjDynamicsDestroy(HjDynamics *dynamics) {
  HjEvaluatorDestroy(&dynamics->unpacker);
  return PetscFree5(dynamics->variables, dynamics->rates, dynamics->state, dynamics->phase, dynamics->free_rates);
}

static double Unwrap(double azimuth, double before) {
  return azimuth + 2 * PETSC_PI * rint((before - azimuth) / (2 * PETSC_PI));
}

void HjDynamicsUnpack(const HjDynamics *dynamics, int count, const double *const state[], double *const phase[]) {
  HjEvaluatorRun(dynamics->unpacker, (size_t)count, state, phase);
  for (const HjSphere *sphere = dynamics->spheres; sphere < dynamics->spheres + dynamics->num_spheres; sphere++)
    for (int i = 0; i < count && sphere->height; i++)
      phase[sphere->azimuth][i] = Unwrap(phase[sphere->azimuth][i], state[sphere->winding][i]);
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

void HjDynamicsLaunch(const HjDynamics *dynamics, const double phase[], double state[]) {
  for (int k = dynamics->momenta; k <= dynamics->action; k++) state[k] = phase[k];
  for (const HjSphere *sphere = dynamics->spheres; sphere < dynamics->spheres + dynamics->num_spheres; sphere++) {
    if (!sphere->momenta[0]) continue;
    const double given = phase[sphere->polar] - sphere->north, polar = given == 0 ? POLE_GAP : given;
    const double azimuth = phase[sphere->azimuth], southward = phase[sphere->momenta[0]];
    const double outward = southward * cos(polar), around = phase[sphere->momenta[1]] / sin(polar);
    state[sphere->momenta[0]] = outward * cos(azimuth) - around * sin(azimuth);
    state[sphere->momenta[1]] = outward * sin(azimuth) + around * cos(azimuth);
    state[sphere->momenta[2]] = -southward * sin(polar);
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
    const double azimuth = Unwrap(atan2(y, x), before), turned = fabs(azimuth - before);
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
