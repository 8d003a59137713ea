#include "analysis/trace/starts.h"

#include "analysis/trace/landmarks.h"

// The names are those of a phase point's rows up to S, and then the velocities: first the free ones.
static int GetVelocityIndex(const HjDynamics *dynamics, int a) { return dynamics->action + 1 + a; }

static int ListNames(const HjDynamics *dynamics, const char *names[]) {
  HjProblem problem = dynamics->problem;
  for (int row = 0; row <= dynamics->action; row++) names[row] = HjDynamicsGetName(dynamics, row);
  for (int a = 0; a < dynamics->num_momenta; a++)
    names[GetVelocityIndex(dynamics, a)] = problem->mechanics.velocities[problem->mechanics.motion->directions[a]];
  int count = GetVelocityIndex(dynamics, dynamics->num_momenta);
  for (int a = 0; a < problem->mechanics.system->algebroid.rank; a++)
    if (problem->mechanics.system->is_dependent[a]) names[count++] = problem->mechanics.velocities[a];
  return count;
}

static bool IsGiven(const HjStarts *self, int index) {
  return self->table.columns[index] || !isnan(self->constants[index]);
}

static double GetValue(const HjStarts *self, size_t row, int index, double otherwise) {
  if (!isnan(self->constants[index])) return self->constants[index];
  return self->table.columns[index] ? self->table.columns[index][row] : otherwise;
}

// The index of the first of `count` names that is, or is not, typed or tabled; or -1.
static int Find(const HjStarts *self, int first, int count, bool is_given) {
  for (int index = first; index < first + count; index++)
    if (IsGiven(self, index) == is_given) return index;
  return -1;
}

static bool IsAnyTyped(const HjStarts *self, int first, int count) {
  for (int index = first; index < first + count; index++)
    if (!isnan(self->constants[index])) return true;
  return false;
}

// A file's name ends at the last comma before the first '='.
static PetscErrorCode ReadText(MPI_Comm comm, const char *option, const char *text, int num_tabled, HjStarts *self) {
  PetscFunctionBeginUser;
  const char *names[HJ_MAX_START_NAMES];
  const int count = ListNames(self->dynamics, names);
  size_t length = strcspn(text, "=");
  char path[PETSC_MAX_PATH_LEN];
  PetscBool is_file;
  PetscCall(PetscTestFile(text, 'r', &is_file));
  if (is_file) length = strlen(text);
  while (length > 0 && text[length] && text[length] != ',') length--;
  (void)snprintf(path, sizeof path, "%.*s", (int)length, text);
  const char *settings = text + length + (text[length] == ',');
  PetscCall(HjProblemReadValues(self->dynamics->problem, option, settings, count, names, self->constants));
  self->count = 1;
  self->has_table = length > 0;
  if (!self->has_table) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjTableRead(comm, path, num_tabled, names, num_tabled, &self->table));
  PetscCall(HjTableShare(comm, &self->table));
  self->count = self->table.num_rows;
  PetscCheck(self->count > 0, comm, HJ_ERROR_INPUT, "%s holds no start; add a row below the header", path);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UseVelocities(MPI_Comm comm, const char *option, HjStarts *self) {
  PetscFunctionBeginUser;
  const HjDynamics *dynamics = self->dynamics;
  HjProblem problem = dynamics->problem;
  const HjMotion *motion = problem->mechanics.motion;
  HjFormula inputs[HJ_MAX_START_NAMES], momenta[HJ_MAX_RANK];
  PetscCheck(
      HjMotionGetMomenta(motion, problem->mechanics.samples, motion->velocities, momenta), comm, HJ_ERROR_INPUT,
      "%s: velocities fix the momenta only if H has degree two in them, with a regular Hessian; give the momenta",
      option);
  PetscCall(PetscArraycpy(inputs, dynamics->variables, dynamics->action + 1));
  PetscCall(PetscArraycpy(inputs + dynamics->momenta, motion->velocities, dynamics->num_momenta));
  self->momenta = HjEvaluatorCreate(problem->graph, dynamics->action + 1, inputs, dynamics->num_momenta, momenta);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A table may hold both, as one from trace or probe does. Its momenta count unless velocities are typed.
static PetscErrorCode ChooseMomenta(MPI_Comm comm, const char *option, const char *const names[], HjStarts *self) {
  PetscFunctionBeginUser;
  const HjDynamics *dynamics = self->dynamics;
  const int count = dynamics->num_momenta, momenta = dynamics->momenta, velocities = GetVelocityIndex(dynamics, 0);
  const bool has_typed_velocity = IsAnyTyped(self, velocities, count);
  PetscCheck(!has_typed_velocity || !IsAnyTyped(self, momenta, count), comm, HJ_ERROR_INPUT,
             "%s mixes momenta and velocities; give every p_a, or every v_a, of the free directions", option);
  if (!has_typed_velocity && Find(self, momenta, count, false) < 0) PetscFunctionReturn(PETSC_SUCCESS);
  const bool wants_velocities = !IsAnyTyped(self, momenta, count) && Find(self, velocities, count, true) >= 0;
  const int missing = Find(self, wants_velocities ? velocities : momenta, count, false);
  PetscCheck(missing < 0, comm, HJ_ERROR_INPUT,
             "%s lacks '%s'; Hamilton's equations need every p_a, or every v_a, of the free directions", option,
             names[missing]);
  PetscCall(UseVelocities(comm, option, self));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadTimes(MPI_Comm comm, const HjStored *stored, const char *until, HjStarts *self) {
  PetscFunctionBeginUser;
  HjProblem problem = self->dynamics->problem;
  self->until = NAN;
  if (problem->has_time) {
    const double ends[] = {stored ? stored->layout.axes[0].lower : problem->time.lower,
                           stored ? stored->layout.axes[0].upper : problem->time.upper};
    self->earliest = fmin(ends[0], ends[1]);
    self->latest = fmax(ends[0], ends[1]);
  }
  if (until) {
    HjFormula formula;
    PetscCall(HjProblemReadFormula(problem, "-until", until, HJ_FORMULA_CONSTANT, &formula));
    self->until = HjEvaluateConstant(problem->graph, formula);
    PetscCheck(isfinite(self->until), comm, HJ_ERROR_INPUT, "-until %s is not finite; give a time", until);
  } else if (!problem->has_time) {
    self->is_open = stored && problem->equation == HJ_EQUATION_SCALAR && HjProblemHasOrigin(problem);
    PetscCheck(self->is_open, comm, HJ_ERROR_INPUT, "%s has no time range, so a path has no end; add -until T",
               problem->path);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStartsRead(MPI_Comm comm, const HjDynamics *dynamics, const HjStored *stored,
                            const HjTraceOptions *options, HjStarts *starts) {
  PetscFunctionBeginUser;
  HjStarts *self = starts;
  *self = (HjStarts){.dynamics = dynamics, .is_reversed = options->is_reversed};
  const char *option = options->is_reversed ? "-to" : "-from", *names[HJ_MAX_START_NAMES] = {0};
  const int count = ListNames(dynamics, names), dependents = GetVelocityIndex(dynamics, dynamics->num_momenta);
  PetscCall(
      ReadText(comm, option, options->starts ? options->starts : "", stored ? dynamics->momenta : dependents, self));
  const int bound = Find(self, dependents, count - dependents, true);
  PetscCheck(bound < 0, comm, HJ_ERROR_INPUT, "%s gives '%s', but a constraint fixes that; leave it out", option,
             names[bound]);
  const int missing = Find(self, HJ_ROW_COORDINATES, dynamics->dim, false);
  PetscCheck(missing < 0, comm, HJ_ERROR_INPUT, "%s lacks '%s'; give every coordinate", option, names[missing]);
  if (stored) {
    const int extra = Find(self, dynamics->momenta, count - dynamics->momenta, true);
    PetscCheck(extra < 0, comm, HJ_ERROR_INPUT,
               "%s gives '%s', but the result fixes that; leave it out, or trace the problem file", option,
               names[extra]);
  } else PetscCall(ChooseMomenta(comm, option, names, self));
  PetscCheck(dynamics->problem->equation == HJ_EQUATION_SCALAR || !IsAnyTyped(self, dynamics->action, 1), comm,
             HJ_ERROR_INPUT, "%s gives 'S', which only a scalar problem has; leave it out", option);
  PetscCall(ReadTimes(comm, stored, options->until, self));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStartsDestroy(HjStarts *starts) {
  HjEvaluatorDestroy(&starts->momenta);
  return HjTableDestroy(&starts->table);
}

double HjStartsGet(const HjStarts *starts, size_t index, double phase[]) {
  const HjDynamics *dynamics = starts->dynamics;
  const double time = GetValue(starts, index, HJ_ROW_TIME, starts->is_reversed ? starts->latest : starts->earliest);
  phase[HJ_ROW_TIME] = time;
  for (int row = HJ_ROW_COORDINATES; row <= dynamics->action; row++) phase[row] = GetValue(starts, index, row, 0);
  if (starts->momenta) {
    for (int a = 0; a < dynamics->num_momenta; a++)
      phase[dynamics->momenta + a] = GetValue(starts, index, GetVelocityIndex(dynamics, a), 0);
    HjEvaluatorRunAt(starts->momenta, phase, phase + dynamics->momenta);
  }
  if (starts->is_open) return -INFINITY;
  if (!isnan(starts->until)) return starts->until;
  return starts->is_reversed || time >= starts->latest ? starts->earliest : starts->latest;
}
