#include "analysis/trace/guide.h"

#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "mechanics/scalar.h"
#include "problem/traits.h"

enum { MAX_ROWS = HJ_MAX_AXES + 1 + HJ_MAX_COORDINATES };

struct HjGuide_ {
  const HjStored *stored;
  const HjDynamics *dynamics;
  int first_row; // The one of the result's first axis.
  unsigned reversed[HJ_GUIDED_PATHS];
  bool is_sloped[HJ_MAX_AXES]; // By row. Formulas see such a coordinate unwrapped.
  char message[HJ_MESSAGE_SIZE];

  // Of a scalar result. Both are functions of t, q, S and the gradient.
  HjEvaluator momenta, shell;
  double gradient[HJ_MAX_COORDINATES][HJ_GUIDED_PATHS];
};

// Newton's correction of the factor that puts a gradient on the energy shell; 0 where stretching it hardly changes H.
static HjFormula GetShellCorrection(const HjDynamics *dynamics) {
  HjProblem problem = dynamics->problem;
  HjGraph graph = problem->graph;
  HjFormula sum = HJ_ZERO, size = HJ_ZERO;
  for (int i = 0; i < dynamics->dim; i++) {
    const HjFormula term = HjMul(graph, problem->scalar.gradient[i], HjProblemGetVelocity(problem, i));
    sum = HjAdd(graph, sum, term);
    size = HjAdd(graph, size, HjAbs(graph, term));
  }
  const HjFormula residual =
      HjAdd(graph, problem->scalar.hamiltonian, HjSub(graph, problem->scalar.energy, dynamics->energy));
  const HjFormula is_sound = HjBinary(graph, HJ_OP_LESS, HjMul(graph, HjNumber(graph, 0.3), size), sum);
  return HjIf(graph, is_sound, HjDiv(graph, residual, sum), HJ_ZERO);
}

static void PrepareScalar(HjGuide self) {
  const HjDynamics *dynamics = self->dynamics;
  HjProblem problem = dynamics->problem;
  HjFormula inputs[MAX_ROWS], momenta[HJ_MAX_RANK];
  int count = 0;
  for (; count < dynamics->momenta; count++) inputs[count] = dynamics->variables[count];
  inputs[count++] = problem->mechanics.action;
  for (int i = 0; i < dynamics->dim; i++) inputs[count++] = problem->scalar.gradient[i];
  for (int a = 0; a < dynamics->num_momenta; a++)
    momenta[a] = HjScalarSlope(&problem->mechanics.system->algebroid, &problem->mechanics.motion->basis[a],
                               problem->scalar.gradient);
  self->momenta = HjEvaluatorCreate(problem->graph, count, inputs, dynamics->num_momenta, momenta);
  if (problem->has_time || (!problem->scalar.num_sources && !problem->scalar.num_obstacles)) return;
  if (HjProblemHasBounds(problem)) return;
  self->shell = HjEvaluatorCreate(problem->graph, count, inputs, 1, (HjFormula[]){GetShellCorrection(dynamics)});
}

static bool Repeats(HjProblem problem, const HjCoordinate *axis, int count, const HjFormula formulas[]) {
  HjGraph graph = problem->graph;
  const HjFormula next = HjAdd(graph, axis->variable, HjNumber(graph, axis->upper - axis->lower));
  for (int k = 0; k < count; k++) {
    const HjFormula terms[] = {HjSubstitute(graph, formulas[k], 1, &axis->variable, &next),
                               HjNegate(graph, formulas[k])};
    if (!HjSumVanishes(problem->mechanics.samples, 2, terms)) return false;
  }
  return true;
}

// Whether the motion repeats along a periodic axis but H does not, as on a slope. H would jump at the seam.
static bool IsSloped(HjProblem problem, const HjCoordinate *axis) {
  const HjMotion *motion = problem->mechanics.motion;
  return axis->is_periodic && !Repeats(problem, axis, 1, &motion->hamiltonian) &&
         Repeats(problem, axis, motion->num_free, motion->force) &&
         Repeats(problem, axis, problem->num_coordinates, motion->flow);
}

PetscErrorCode HjGuideCreate(const HjStored *stored, const HjDynamics *dynamics, HjGuide *guide) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(guide));
  (*guide)->stored = stored;
  (*guide)->dynamics = dynamics;
  (*guide)->first_row = stored->layout.has_time ? HJ_ROW_TIME : HJ_ROW_COORDINATES;
  if (stored->problem->equation == HJ_EQUATION_SCALAR) PrepareScalar(*guide);
  else
    for (int i = 0; i < dynamics->dim; i++)
      (*guide)->is_sloped[HJ_ROW_COORDINATES + i] = IsSloped(stored->problem, &stored->problem->coordinates[i]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjGuideDestroy(HjGuide *guide) {
  PetscFunctionBeginUser;
  if (!*guide) PetscFunctionReturn(PETSC_SUCCESS);
  HjEvaluatorDestroy(&(*guide)->momenta);
  HjEvaluatorDestroy(&(*guide)->shell);
  PetscCall(PetscFree(*guide));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const char *HjGuideGetMessage(HjGuide guide) { return guide->message; }

const HjAxis *HjGuideGetAxis(HjGuide guide, int row) {
  return row < guide->first_row ? NULL : &guide->stored->layout.axes[row - guide->first_row];
}

void HjGuideConfine(HjGuide guide, double point[]) {
  for (int row = guide->first_row; row < guide->dynamics->momenta; row++) {
    const HjAxis *axis = HjGuideGetAxis(guide, row);
    const double low = PetscMin(axis->lower, axis->upper), high = PetscMax(axis->lower, axis->upper);
    if (HjAxisHasFaces(axis)) point[row] = point[row] > high ? high : point[row] > low ? point[row] : low;
  }
}

static void LiftOne(HjGuide self, int path, bool is_free, bool is_accepted, double *const phase[]) {
  const HjDynamics *dynamics = self->dynamics;
  const HjLayout *layout = &self->stored->layout;
  HjInterpolant interpolant = self->stored->interpolant;
  double point[HJ_MAX_AXES] = {0};
  for (int row = 0; row < dynamics->momenta; row++) point[row] = isfinite(phase[row][path]) ? phase[row][path] : 0;
  HjGuideConfine(self, point);
  self->reversed[path] = HjAxesFold(layout->dim, layout->axes, point + self->first_row);
  HjInterpolantMoveTo(interpolant, point + self->first_row);
  for (int row = 0; row < dynamics->momenta; row++)
    if (!self->is_sloped[row] || self->reversed[path]) phase[row][path] = point[row];
  if (is_free) return;
  if (is_accepted) HjInterpolantNoteTimeError(interpolant, self->message);
  if (!self->momenta) {
    for (int a = 0; a < dynamics->num_momenta; a++)
      phase[dynamics->momenta + a][path] = HjInterpolantGetValue(interpolant, a, self->message);
    return;
  }
  double slopes[HJ_MAX_AXES];
  const int axes = ((1 << dynamics->dim) - 1) << layout->has_time;
  phase[dynamics->action][path] = HjInterpolantGetValueAndSlopes(interpolant, 0, axes, slopes, self->message);
  for (int i = 0; i < dynamics->dim; i++) self->gradient[i][path] = slopes[layout->has_time + i];
}

// Beside obstacles and in rough media the slopes are of low order. With their length set by the equation, only their
// direction is in error, which changes the time of an optimal path at second order.
static void MoveOntoShell(HjGuide self, int count, const double *const inputs[]) {
  double corrections[HJ_GUIDED_PATHS], largest = 1;
  for (int n = 0; n < 8 && largest > 1e-4; n++) {
    HjEvaluatorRun(self->shell, (size_t)count, inputs, (double *[]){corrections});
    largest = 0;
    for (int path = 0; path < count; path++) {
      const double correction = isfinite(corrections[path]) ? PetscClipInterval(corrections[path], -1, 0.75) : 0;
      largest = PetscMax(largest, fabs(correction));
      for (int i = 0; i < self->dynamics->dim; i++) self->gradient[i][path] *= 1 - correction;
    }
  }
}

void HjGuideLift(HjGuide guide, int count, const bool is_free[], bool is_accepted, double *const phase[]) {
  const HjDynamics *dynamics = guide->dynamics;
  for (int path = 0; path < count; path++) LiftOne(guide, path, is_free && is_free[path], is_accepted, phase);
  if (!guide->momenta) return;

  const double *inputs[MAX_ROWS];
  double momenta[HJ_MAX_RANK][HJ_GUIDED_PATHS], *outputs[HJ_MAX_RANK];
  for (int row = 0; row < dynamics->momenta; row++) inputs[row] = phase[row];
  inputs[dynamics->momenta] = phase[dynamics->action];
  for (int i = 0; i < dynamics->dim; i++) inputs[dynamics->momenta + 1 + i] = guide->gradient[i];
  for (int a = 0; a < dynamics->num_momenta; a++) outputs[a] = momenta[a];
  if (guide->shell) MoveOntoShell(guide, count, inputs);
  HjEvaluatorRun(guide->momenta, (size_t)count, inputs, outputs);
  for (int a = 0; a < dynamics->num_momenta; a++)
    for (int path = 0; path < count; path++)
      if (!is_free || !is_free[path]) phase[dynamics->momenta + a][path] = momenta[a][path];
}

void HjGuideUnfold(HjGuide guide, int count, double *const rates[]) {
  const int dim = guide->dynamics->dim;
  for (int path = 0; path < count; path++)
    for (int i = 0; i < dim && guide->reversed[path]; i++)
      if (guide->reversed[path] & HJ_AXIS_BIT(dim, i)) rates[HJ_ROW_COORDINATES + i][path] *= -1;
}

// A caustic has cut the box where it ends short of the problem's.
static HjEventKind GetFaceKind(HjGuide self, int row, HjSide side) {
  HjProblem problem = self->stored->problem;
  const HjAxis *axis = HjGuideGetAxis(self, row);
  const HjCoordinate *whole = row == HJ_ROW_TIME ? &problem->time : &problem->coordinates[row - HJ_ROW_COORDINATES];
  const double lost = side == HJ_LOWER ? axis->lower - whole->lower : axis->upper - whole->upper;
  if (fabs(lost) > 1e-9 * fabs(whole->upper - whole->lower)) return HJ_EVENT_CAUSTIC;
  return row == HJ_ROW_TIME ? HJ_EVENT_LAST_TIME : HJ_EVENT_FACE;
}

double HjGuideGetDepth(HjGuide guide, const double point[], HjEvent *face) {
  double least = 1;
  for (int row = guide->first_row; row < guide->dynamics->momenta; row++) {
    const HjAxis *axis = HjGuideGetAxis(guide, row);
    const double share = (point[row] - axis->lower) / (axis->upper - axis->lower), depth = PetscMin(share, 1 - share);
    if (!HjAxisHasFaces(axis) || depth >= least) continue;
    least = depth;
    const HjSide side = share < 0.5 ? HJ_LOWER : HJ_UPPER;
    if (face) *face = (HjEvent){GetFaceKind(guide, row, side), row, side, point[HJ_ROW_TIME]};
  }
  return least;
}

void HjGuideGetSpacings(HjGuide guide, const double point[], double spacings[]) {
  const HjDynamics *dynamics = guide->dynamics;
  spacings[HJ_ROW_TIME] = INFINITY;
  for (int row = guide->first_row; row < dynamics->momenta; row++) {
    const HjAxis *axis = HjGuideGetAxis(guide, row);
    spacings[row] = fabs(HjAxisGetSpacing(axis));
    if (!HjAxisIsStretched(axis)) continue;
    const int cell = PetscClipInterval((int)floor(HjAxisLocate(axis, point[row])), 0, HjAxisCountCells(axis) - 1);
    spacings[row] = HjAxisGetCoordinate(axis, cell + 1) - HjAxisGetCoordinate(axis, cell);
  }
  for (const HjSphere *sphere = dynamics->spheres; sphere < dynamics->spheres + dynamics->num_spheres; sphere++)
    spacings[sphere->azimuth] /= fmax(fabs(sin(point[sphere->polar] - sphere->north)), 1e-13);
}

double HjGuideGetNodeValue(HjGuide guide, const int node[]) {
  return HjInterpolantGetNodeValue(guide->stored->interpolant, 0, node, guide->message);
}

bool HjGuideIsCrude(HjGuide guide) {
  return HjReaderGetOrigin(guide->stored->reader)->order == 1 || guide->stored->problem->scalar.num_obstacles > 0;
}
