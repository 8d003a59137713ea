#include "solvers/inflow.h"

#include "formula/evaluate.h"
#include "solvers/boundary.h"
#include "solvers/closure.h"
#include "solvers/sample.h"

enum { BATCH = 240 };

// The inputs of a face's formulas: these, the coordinates, the unknowns, and their slopes.
enum { TIME, SIZE, NEAR_SLOPE, NUM_SINGLE_INPUTS };

typedef struct {
  HjInflowFace results;
  HjEvaluator evaluator;
  size_t size;
  size_t *nodes;                        // Where the block holds each.
  double *coordinates;                  // Shape [axis][size].
  ptrdiff_t inward;                     // From a node to the next, away from the face.
  double spacing;                       // The same as a length, with its sign.
  double weights[HJ_MAX_STENCIL_WIDTH]; // For the derivative along the axis, from the nodes in that order.
} Face;

struct HjInflow_ {
  HjProblem problem;
  HjGrid grid;
  int order, num_inputs, num_outputs;
  Face faces[HJ_MAX_AXES][2];
  double *batch; // Shape [input][BATCH].
  const double **inputs;
  double **outputs;
};

static PetscErrorCode CreateEvaluator(HjInflow inflow, int axis, HjSide side, HjEvaluator *evaluator) {
  PetscFunctionBeginUser;
  HjProblem problem = inflow->problem;
  const int m = problem->num_unknowns, dim = inflow->grid->dim;
  HjFormula *inputs, *outputs;
  PetscCall(PetscMalloc2(inflow->num_inputs, &inputs, 3 * m, &outputs));
  HjFormula *unknowns = inputs + NUM_SINGLE_INPUTS + dim, *slopes = unknowns + m;
  for (int k = 0; k < inflow->num_inputs; k++) inputs[k] = HjVariable(problem->graph);
  if (HjIsStepped(problem, inflow->grid)) inputs[TIME] = problem->time.variable;
  for (int a = 0; a < dim; a++) inputs[NUM_SINGLE_INPUTS + a] = HjAxisGetMeaning(problem, inflow->grid, a)->variable;
  for (int c = 0; c < m; c++) unknowns[c] = problem->unknowns[c].formula;
  HjFormClosure(problem, inflow->grid, axis, side, &(HjMeasured){slopes, inputs[NEAR_SLOPE], inputs[SIZE]}, outputs);
  *evaluator = HjEvaluatorCreate(problem->graph, inflow->num_inputs, inputs, inflow->num_outputs, outputs);
  PetscCall(PetscFree2(inputs, outputs));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateFace(HjInflow inflow, int axis, HjSide side, Face *face) {
  PetscFunctionBeginUser;
  HjGrid grid = inflow->grid;
  const HjBox box = HjGridGetFace(grid, axis, side);
  const size_t size = HjBoxGetSize(grid->dim, &box), count = size * (size_t)inflow->problem->num_unknowns;
  if (!size || !HjFaceGetData(inflow->problem, grid, axis, side)) PetscFunctionReturn(PETSC_SUCCESS);
  const HjAxis *normal = &grid->axes[axis];
  const int sign = side == HJ_LOWER ? 1 : -1;
  *face = (Face){.size = size,
                 .inward = sign * (ptrdiff_t)HjBoxGetInnerSize(grid->dim, &grid->block, axis),
                 .spacing = sign * HjAxisGetSpacing(normal)};
  const HjStencil stencil = HjAxisGetSlopeStencil(normal, normal->lower, inflow->order + 1);
  for (int k = 0; k <= inflow->order; k++) face->weights[k] = sign * stencil.weights[k];

  const size_t num_results = size * (size_t)inflow->num_outputs;
  PetscCall(PetscMalloc3(size, &face->nodes, size * (size_t)grid->dim, &face->coordinates, num_results,
                         &face->results.slopes));
  for (size_t i = 0; i < num_results; i++) face->results.slopes[i] = NAN;
  if (num_results > count)
    face->results =
        (HjInflowFace){face->results.slopes, face->results.slopes + count, face->results.slopes + 2 * count};
  for (size_t i = 0; i < size; i++) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(grid->dim, &box, i, index);
    face->nodes[i] = HjBoxGetOffset(grid->dim, &grid->block, index);
    for (int a = 0; a < grid->dim; a++)
      face->coordinates[(size_t)a * size + i] = HjAxisGetCoordinate(&grid->axes[a], index[a]);
  }
  PetscCall(CreateEvaluator(inflow, axis, side, &face->evaluator));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjInflowCreate(HjProblem problem, HjGrid grid, int order, HjInflow *inflow) {
  PetscFunctionBeginUser;
  HjInflow self;
  PetscCall(PetscNew(&self));
  *self = (struct HjInflow_){.problem = problem,
                             .grid = grid,
                             .order = order,
                             .num_inputs = NUM_SINGLE_INPUTS + grid->dim + 2 * problem->num_unknowns,
                             .num_outputs = (HjIsStepped(problem, grid) ? 3 : 1) * problem->num_unknowns};
  *inflow = self;
  PetscCall(PetscCalloc3(self->num_inputs * BATCH, &self->batch, self->num_inputs, &self->inputs, self->num_outputs,
                         &self->outputs));
  for (int k = 0; k < self->num_inputs; k++) self->inputs[k] = self->batch + (size_t)k * BATCH;
  for (int a = 0; a < grid->dim; a++)
    for (int side = 0; side < 2; side++) PetscCall(CreateFace(self, a, side, &self->faces[a][side]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjInflowDestroy(HjInflow *inflow) {
  PetscFunctionBeginUser;
  HjInflow self = *inflow;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  for (int a = 0; a < HJ_MAX_AXES; a++)
    for (int side = 0; side < 2; side++) {
      Face *face = &self->faces[a][side];
      HjEvaluatorDestroy(&face->evaluator);
      PetscCall(PetscFree3(face->nodes, face->coordinates, face->results.slopes));
    }
  PetscCall(PetscFree3(self->batch, self->inputs, self->outputs));
  PetscCall(PetscFree(*inflow));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const HjInflowFace *HjInflowGetFace(HjInflow inflow, int axis, HjSide side) {
  return &inflow->faces[axis][side].results;
}

// Fill the inputs that come from the state, for `count` nodes of a face from `first` on.
static void Measure(HjInflow inflow, const Face *face, const double state[], size_t first, size_t count) {
  const size_t m = (size_t)inflow->problem->num_unknowns;
  double *values = inflow->batch + (size_t)(NUM_SINGLE_INPUTS + inflow->grid->dim) * BATCH,
         *slopes = values + m * BATCH;
  for (size_t c = 0; c < m; c++)
    for (size_t i = 0; i < count; i++) {
      const double *node = state + c * inflow->grid->num_local + face->nodes[first + i];
      double slope = 0;
      for (int k = 1; k <= inflow->order; k++) slope += face->weights[k] * (node[k * face->inward] - *node);
      values[c * BATCH + i] = *node;
      slopes[c * BATCH + i] = slope;
      inflow->batch[(size_t)NEAR_SLOPE * BATCH + i] = (node[face->inward] - *node) / face->spacing;
    }
}

void HjInflowUpdate(HjInflow inflow, const double state[], double time, double size) {
  for (int i = 0; i < BATCH; i++) {
    inflow->batch[TIME * BATCH + i] = time;
    inflow->batch[SIZE * BATCH + i] = size;
  }
  for (int a = 0; a < inflow->grid->dim; a++)
    for (int side = 0; side < 2; side++) {
      const Face *face = &inflow->faces[a][side];
      for (size_t first = 0; first < face->size; first += BATCH) {
        const size_t count = PetscMin(face->size - first, (size_t)BATCH);
        Measure(inflow, face, state, first, count);
        for (int b = 0; b < inflow->grid->dim; b++)
          inflow->inputs[NUM_SINGLE_INPUTS + b] = face->coordinates + (size_t)b * face->size + first;
        for (int k = 0; k < inflow->num_outputs; k++)
          inflow->outputs[k] = face->results.slopes + (size_t)k * face->size + first;
        HjEvaluatorRun(face->evaluator, count, inflow->inputs, inflow->outputs);
      }
    }
}

void HjInflowExtrapolate(HjInflow inflow, HjHalo halo, int order, const double values[], double slope_factor) {
  for (int a = 0; a < inflow->grid->dim; a++)
    for (int side = 0; side < 2; side++)
      HjHaloExtrapolate(halo, order, values, a, side, inflow->faces[a][side].results.slopes, slope_factor);
}

// Visit the values that data binds, the earlier axis last. With `target`, impose them. Returns the largest difference.
static double CompareWithData(HjInflow inflow, const double state[], double target[]) {
  double largest = 0;
  for (int a = inflow->grid->dim - 1; a >= 0; a--)
    for (int side = 0; side < 2; side++) {
      const Face *face = &inflow->faces[a][side];
      for (size_t c = 0; c < (size_t)inflow->problem->num_unknowns; c++)
        for (size_t i = 0; i < face->size; i++) {
          if (isnan(face->results.residuals[c * face->size + i])) continue;
          const size_t place = c * inflow->grid->num_local + face->nodes[i];
          const double value = face->results.values[c * face->size + i];
          largest = PetscMax(largest, fabs(state[place] - value));
          if (target) target[place] = value;
        }
    }
  return largest;
}

double HjInflowGetMismatch(HjInflow inflow, const double state[]) { return CompareWithData(inflow, state, NULL); }
void HjInflowImpose(HjInflow inflow, double state[]) { CompareWithData(inflow, state, state); }
