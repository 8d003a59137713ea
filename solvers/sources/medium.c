#include "solvers/sources/medium.h"

#include "flow/ode.h"
#include "formula/calculus.h"
#include "formula/evaluate.h"

enum { MAX_INPUTS = 2 * HJ_MAX_COORDINATES + 2, MAX_OUTPUTS = HJ_MAX_COORDINATES * HJ_MAX_COORDINATES };

struct HjMedium_ {
  HjProblem problem;
  int dim;
  HjEvaluator velocity, hessian, rates; // Their inputs are q, p, S, and for the rates the gain.
  double inputs[MAX_INPUTS][HJ_RAYS], outputs[MAX_OUTPUTS][HJ_RAYS];
  const double *input_rows[MAX_INPUTS];
  double *output_rows[MAX_OUTPUTS];

  HjOde ode;                                     // Its time is the share of the gain.
  double state[2 * HJ_MAX_COORDINATES][HJ_RAYS]; // q and p.
  Vec rougher;                                   // What the embedded method makes of the last step.
  bool is_high_order;
  int count;
  double first_actions[HJ_RAYS];
};

static void GetRates(void *context, double share, const double state[], double rates[]) {
  HjMedium self = context;
  const int size = 2 * self->dim;
  const double *inputs[MAX_INPUTS];
  double *outputs[MAX_INPUTS];
  for (int k = 0; k < size; k++) {
    inputs[k] = state + (size_t)k * HJ_RAYS;
    outputs[k] = rates + (size_t)k * HJ_RAYS;
    memset(outputs[k] + self->count, 0, (size_t)(HJ_RAYS - self->count) * sizeof(double));
    if (k >= self->dim || !self->problem->coordinates[k].is_periodic) continue;
    for (int i = 0; i < self->count; i++)
      self->inputs[k][i] = HjCoordinateWrap(&self->problem->coordinates[k], inputs[k][i]);
    inputs[k] = self->inputs[k];
  }
  inputs[size] = self->inputs[size];
  inputs[size + 1] = self->inputs[size + 1];
  for (int i = 0; i < self->count; i++) self->inputs[size][i] = self->first_actions[i] + share * inputs[size + 1][i];
  HjEvaluatorRun(self->rates, (size_t)self->count, inputs, outputs);
}

// With the action as their parameter, characteristics are the same for H and for any function of it.
static void CreateEvaluators(HjMedium self) {
  HjProblem problem = self->problem;
  HjGraph graph = problem->graph;
  const int dim = self->dim, size = 2 * dim;
  const HjFormula hamiltonian = problem->scalar.hamiltonian, *p = problem->scalar.gradient;
  HjFormula inputs[MAX_INPUTS], first[HJ_MAX_COORDINATES + 1], second[MAX_OUTPUTS], rates[MAX_INPUTS], power = HJ_ZERO;
  inputs[size] = problem->unknowns[0].formula;
  inputs[size + 1] = HjVariable(graph);
  first[dim] = hamiltonian;
  for (int a = 0; a < dim; a++) {
    inputs[a] = problem->coordinates[a].variable;
    inputs[dim + a] = p[a];
    first[a] = HjDerivative(graph, hamiltonian, p[a]);
    power = HjAdd(graph, power, HjMul(graph, p[a], first[a]));
    for (int b = 0; b <= a; b++) second[a * dim + b] = second[b * dim + a] = HjDerivative(graph, first[a], p[b]);
  }
  const HjFormula pace = HjDiv(graph, inputs[size + 1], power),
                  damping = HjDerivative(graph, hamiltonian, inputs[size]);
  for (int a = 0; a < dim; a++) {
    const HjFormula drag = HjAdd(graph, HjDerivative(graph, hamiltonian, inputs[a]), HjMul(graph, damping, p[a]));
    rates[a] = HjMul(graph, pace, first[a]);
    rates[dim + a] = HjNegate(graph, HjMul(graph, pace, drag));
  }
  self->velocity = HjEvaluatorCreate(graph, size + 1, inputs, dim + 1, first);
  self->hessian = HjEvaluatorCreate(graph, size + 1, inputs, dim * dim, second);
  self->rates = HjEvaluatorCreate(graph, size + 2, inputs, size, rates);
}

// The steps are fixed, so that no ray depends on which others share its batch.
static PetscErrorCode CreateStepper(HjMedium self) {
  PetscFunctionBeginUser;
  TSAdapt adapt;
  self->ode = (HjOde){.get_rates = GetRates, .context = self};
  PetscCall(HjOdeSetUp(&self->ode, "ray_", TSRK5F, 2 * self->dim * HJ_RAYS, self->state[0]));
  PetscCall(VecDuplicate(self->ode.solution, &self->rougher));
  PetscCall(TSGetAdapt(self->ode.ts, &adapt));
  PetscCall(TSAdaptSetType(adapt, TSADAPTNONE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjMediumCreate(HjProblem problem, HjMedium *medium) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(medium));
  HjMedium self = *medium;
  self->problem = problem;
  self->dim = problem->num_coordinates;
  for (int k = 0; k < MAX_INPUTS; k++) self->input_rows[k] = self->inputs[k];
  for (int k = 0; k < MAX_OUTPUTS; k++) self->output_rows[k] = self->outputs[k];
  CreateEvaluators(self);
  PetscCall(CreateStepper(self));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjMediumDestroy(HjMedium *medium) {
  PetscFunctionBeginUser;
  HjMedium self = *medium;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  HjEvaluatorDestroy(&self->velocity);
  HjEvaluatorDestroy(&self->hessian);
  HjEvaluatorDestroy(&self->rates);
  PetscCall(HjOdeDestroy(&self->ode));
  PetscCall(VecDestroy(&self->rougher));
  PetscCall(PetscFree(*medium));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Run(HjMedium self, HjEvaluator evaluator, int count, HjFront *const fronts[]) {
  const int dim = self->dim, size = 2 * dim;
  for (int a = 0; a < dim; a++)
    for (int i = 0; i < count; i++) {
      self->inputs[a][i] = HjCoordinateWrap(&self->problem->coordinates[a], fronts[i]->q[a]);
      self->inputs[dim + a][i] = fronts[i]->p[a];
    }
  for (int i = 0; i < count; i++) self->inputs[size][i] = fronts[i]->action;
  HjEvaluatorRun(evaluator, (size_t)count, self->input_rows, self->output_rows);
}

void HjMediumEvaluate(HjMedium medium, int count, HjFront *const fronts[]) {
  Run(medium, medium->velocity, count, fronts);
  for (int a = 0; a < medium->dim; a++)
    for (int i = 0; i < count; i++) fronts[i]->velocity[a] = medium->outputs[a][i];
  for (int i = 0; i < count; i++) fronts[i]->residual = medium->outputs[medium->dim][i];
}

void HjMediumGetHessians(HjMedium medium, int count, HjFront *const fronts[], HjSquare hessians[]) {
  Run(medium, medium->hessian, count, fronts);
  for (int a = 0; a < medium->dim; a++)
    for (int b = 0; b < medium->dim; b++)
      for (int i = 0; i < count; i++) hessians[i][a][b] = medium->outputs[a * medium->dim + b][i];
}

static void SetMomentum(int dim, const HjPencil *pencil) {
  for (int a = 0; a < dim; a++) pencil->front->p[a] = pencil->base[a] + pencil->length * pencil->direction[a];
}

// Newton's method, which for a convex H converges from any length at which H rises. Returns whether it has.
static bool CorrectLength(int dim, HjPencil *pencil) {
  const double factor = 64, length = pencil->length, residual = pencil->front->residual;
  const double slope = HjInner(dim, pencil->front->velocity, pencil->direction), step = -residual / slope;
  if (!isfinite(residual) || !isfinite(slope)) pencil->length /= factor;
  else if (slope <= 0) pencil->length *= factor;
  else pencil->length = PetscMin(PetscMax(length + step, length / factor), length * factor);
  return slope > 0 && fabs(step) <= 1e-7 * length;
}

void HjMediumFindMomenta(HjMedium medium, int count, HjPencil pencils[]) {
  enum { MAX_ITERATIONS = 80 };
  const double farthest = 1e40; // From the guess, as a factor.
  HjPencil *open[HJ_RAYS];
  HjFront *fronts[HJ_RAYS];
  double guesses[HJ_RAYS];
  for (int i = 0; i < count; i++) {
    open[i] = &pencils[i];
    guesses[i] = pencils[i].length;
    SetMomentum(medium->dim, open[i]);
  }
  for (int iteration = 1; count > 0; iteration++) {
    for (int i = 0; i < count; i++) fronts[i] = open[i]->front;
    HjMediumEvaluate(medium, count, fronts);
    int num_open = 0;
    for (int i = 0; i < count; i++) {
      const bool is_found = CorrectLength(medium->dim, open[i]);
      const double factor = open[i]->length / guesses[open[i] - pencils];
      SetMomentum(medium->dim, open[i]);
      if (is_found) continue;
      if (iteration < MAX_ITERATIONS && factor < farthest && factor > 1 / farthest) open[num_open++] = open[i];
      else open[i]->length = NAN;
    }
    count = num_open;
  }
}

// The embedded method's error overstates that of the step, hence the factor.
static PetscErrorCode Step(HjMedium self, HjFront *const fronts[]) {
  PetscFunctionBeginUser;
  const double(*rougher)[HJ_RAYS];
  PetscCall(TSStep(self->ode.ts));
  PetscCall(TSEvaluateStep(self->ode.ts, self->is_high_order ? 7 : 4, self->rougher, NULL));
  PetscCall(VecGetArrayRead(self->rougher, (const double **)&rougher));
  for (int a = 0; a < self->dim; a++)
    for (int i = 0; i < self->count; i++)
      fronts[i]->error += 0.3 * self->state[self->dim + a][i] * (self->state[a][i] - rougher[a][i]);
  PetscCall(VecRestoreArrayRead(self->rougher, (const double **)&rougher));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjMediumAdvance(HjMedium medium, int num_steps, int count, const double gains[],
                               HjFront *const fronts[]) {
  PetscFunctionBeginUser;
  const int dim = medium->dim, size = 2 * dim;
  double(*state)[HJ_RAYS] = medium->state;
  medium->count = count;
  for (int i = 0; i < count; i++) {
    medium->first_actions[i] = fronts[i]->action;
    medium->inputs[size + 1][i] = gains[i];
    fronts[i]->action += gains[i];
    fronts[i]->error = 0;
    for (int a = 0; a < dim; a++) {
      state[a][i] = fronts[i]->q[a];
      state[dim + a][i] = fronts[i]->p[a];
    }
  }

  // A step of order 8 has as many stages as two of order 5.
  if (medium->is_high_order != (num_steps > 1))
    PetscCall(TSRKSetType(medium->ode.ts, num_steps > 1 ? TSRK8VR : TSRK5F));
  medium->is_high_order = num_steps > 1;
  num_steps = (num_steps + 1) / 2;
  PetscCall(HjOdeStart(&medium->ode, 0, 1.0 / num_steps));
  PetscCall(TSRestartStep(medium->ode.ts));
  for (int step = 0; step < num_steps; step++) PetscCall(Step(medium, fronts));

  for (int a = 0; a < dim; a++)
    for (int i = 0; i < count; i++) {
      fronts[i]->q[a] = state[a][i];
      fronts[i]->p[a] = state[dim + a][i];
    }
  HjMediumEvaluate(medium, count, fronts);
  PetscFunctionReturn(PETSC_SUCCESS);
}
