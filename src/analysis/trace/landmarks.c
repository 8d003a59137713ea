#include "analysis/trace/landmarks.h"

#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "problem/traits.h"

#define FAR 1e3 // In cells. It is the distance where a level has no slope.

// Each landmark has these formulas, and then the slopes of its level.
enum { VALUE, LEVEL, SLOPES };

struct HjLandmarks_ {
  const HjDynamics *dynamics;
  HjGuide guide;
  int count, stride;
  HjLandmark *marks;
  HjFormula *formulas; // Shape [count][stride].
  double *values;
  HjEvaluator evaluator;
};

bool HjProblemHasOrigin(HjProblem problem) {
  bool has_origin = problem->scalar.num_sources > 0;
  for (int i = 0; i < problem->num_coordinates; i++)
    has_origin |= problem->boundary[i][HJ_LOWER].values || problem->boundary[i][HJ_UPPER].values;
  return has_origin;
}

static void Add(HjLandmarks self, HjEvent event, const double *point, HjFormula level, HjFormula value) {
  HjProblem problem = self->dynamics->problem;
  HjFormula *formulas = self->formulas + (size_t)self->count * (size_t)self->stride;
  formulas[VALUE] = value;
  formulas[LEVEL] = level;
  for (int i = 0; i < problem->num_coordinates; i++)
    formulas[SLOPES + i] = HjDerivative(problem->graph, level, problem->coordinates[i].variable);
  self->marks[self->count++] = (HjLandmark){.event = event, .point = point};
}

static void AddFaces(HjLandmarks self, int i) {
  HjProblem problem = self->dynamics->problem;
  HjGraph graph = problem->graph;
  const HjCoordinate *coordinate = &problem->coordinates[i];
  const HjFormula levels[] = {HjSub(graph, coordinate->variable, HjNumber(graph, coordinate->lower)),
                              HjSub(graph, HjNumber(graph, coordinate->upper), coordinate->variable)};
  for (HjSide side = HJ_LOWER; side <= HJ_UPPER; side++) {
    const HjEvent event = {.kind = HJ_EVENT_BOUNDARY, .row = HJ_ROW_COORDINATES + i, .side = side};
    if (problem->boundary[i][side].values) Add(self, event, NULL, levels[side], problem->boundary[i][side].values[0]);
  }
}

PetscErrorCode HjLandmarksCreate(const HjDynamics *dynamics, HjGuide guide, HjLandmarks *landmarks) {
  PetscFunctionBeginUser;
  HjProblem problem = dynamics->problem;
  PetscCall(PetscNew(landmarks));
  HjLandmarks self = *landmarks;
  *self = (struct HjLandmarks_){.dynamics = dynamics, .guide = guide, .stride = SLOPES + dynamics->dim};
  const int most = problem->scalar.num_sources + problem->scalar.num_obstacles + 2 * dynamics->dim;
  const size_t num_formulas = (size_t)most * (size_t)self->stride;
  PetscCall(PetscMalloc3(most, &self->marks, num_formulas, &self->formulas, num_formulas, &self->values));
  for (int n = 0; n < problem->scalar.num_sources; n++) {
    const HjArrivalSource *source = &problem->scalar.sources[n];
    Add(self, (HjEvent){.kind = HJ_EVENT_SOURCE}, source->point, source->point ? HJ_ZERO : source->region,
        source->value);
  }
  for (int n = 0; n < problem->scalar.num_obstacles; n++)
    Add(self, (HjEvent){.kind = HJ_EVENT_OBSTACLE}, NULL, problem->scalar.obstacles[n].level, HJ_ZERO);
  for (int i = 0; i < dynamics->dim; i++) AddFaces(self, i);
  self->evaluator = HjEvaluatorCreate(problem->graph, dynamics->momenta, dynamics->variables,
                                      self->count * self->stride, self->formulas);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLandmarksDestroy(HjLandmarks *landmarks) {
  PetscFunctionBeginUser;
  HjLandmarks self = *landmarks;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  HjEvaluatorDestroy(&self->evaluator);
  PetscCall(PetscFree3(self->marks, self->formulas, self->values));
  PetscCall(PetscFree(*landmarks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void SightPoint(HjLandmarks self, const double point[], const double spacings[], HjLandmark *mark) {
  const HjDynamics *dynamics = self->dynamics;
  double cells[HJ_MAX_AXES] = {0}, sum = 0;
  for (int i = 0, row = HJ_ROW_COORDINATES; i < dynamics->dim; i++, row++) {
    const HjAxis *axis = HjGuideGetAxis(self->guide, row);
    mark->shift[i] = mark->point[i] - point[row];
    if (axis->is_periodic) mark->shift[i] = remainder(mark->shift[i], axis->upper - axis->lower);
    cells[row] = mark->shift[i] / spacings[row];
  }
  // With this, the sum is the chord.
  for (const HjSphere *sphere = dynamics->spheres; sphere < dynamics->spheres + dynamics->num_spheres; sphere++) {
    const double radii = sin(point[sphere->polar] - sphere->north) *
                         sin(mark->point[sphere->polar - HJ_ROW_COORDINATES] - sphere->north);
    const double turn = mark->shift[sphere->azimuth - HJ_ROW_COORDINATES];
    cells[sphere->azimuth] = 2 * sqrt(fabs(radii)) * sin(turn / 2) / spacings[sphere->polar];
  }
  for (int row = HJ_ROW_COORDINATES; row < dynamics->momenta; row++) sum += cells[row] * cells[row];
  mark->distance = sqrt(sum);
}

static void SightSurface(int dim, const double values[], const double spacings[], HjLandmark *mark) {
  const double *slopes = values + SLOPES, level = values[LEVEL];
  double square = 0;
  for (int i = 0; i < dim; i++) square += PetscSqr(slopes[i] * spacings[i]);
  const double distance = level / sqrt(square);
  const bool is_near = fabs(distance) < FAR;
  mark->distance = is_near ? distance : level <= 0 ? -FAR : FAR;
  for (int i = 0; i < dim; i++) mark->shift[i] = is_near ? -level * slopes[i] * PetscSqr(spacings[i]) / square : 0;
}

const HjLandmark *HjLandmarksSurvey(HjLandmarks landmarks, const double place[], int *count) {
  double point[HJ_MAX_AXES] = {place[HJ_ROW_TIME]}, spacings[HJ_MAX_AXES];
  for (int row = HJ_ROW_COORDINATES; row < landmarks->dynamics->momenta; row++)
    point[row] = HjCoordinateWrap(&landmarks->dynamics->problem->coordinates[row - HJ_ROW_COORDINATES], place[row]);
  HjGuideGetSpacings(landmarks->guide, point, spacings);
  HjEvaluatorRunAt(landmarks->evaluator, point, landmarks->values);
  const double *values = landmarks->values;
  for (HjLandmark *mark = landmarks->marks; mark < landmarks->marks + landmarks->count; mark++) {
    mark->value = values[VALUE];
    if (mark->point) SightPoint(landmarks, point, spacings, mark);
    else SightSurface(landmarks->dynamics->dim, values, spacings + HJ_ROW_COORDINATES, mark);
    values += landmarks->stride;
  }
  *count = landmarks->count;
  return landmarks->marks;
}

double HjLandmarksGetClearance(HjLandmarks landmarks, const double place[]) {
  int count = 0;
  const HjLandmark *marks =
      landmarks->dynamics->problem->scalar.num_obstacles ? HjLandmarksSurvey(landmarks, place, &count) : NULL;
  double least = INFINITY;
  for (int n = 0; n < count; n++)
    if (marks[n].event.kind == HJ_EVENT_OBSTACLE) least = fmin(least, marks[n].distance);
  return least;
}
