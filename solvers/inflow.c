#include "solvers/inflow.h"

#include "meshes/stencil.h"
#include "solvers/batch.h"
#include "solvers/boundary.h"
#include "solvers/closure.h"
#include "solvers/sample.h"

// The inputs of a face's formulas: these, the coordinates, the unknowns, and their slopes.
enum { SIZE, NEAR_SLOPE, NUM_SINGLE_INPUTS };

typedef struct {
  HjInflowFace results;
  int set; // Of formulas in the batch.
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
  HjBatch batch;
};

// One set of formulas for each face of the grid that has data, whether or not this rank has part of it.
static PetscErrorCode CreateBatch(HjInflow inflow) {
  PetscFunctionBeginUser;
  HjProblem problem = inflow->problem;
  HjGrid grid = inflow->grid;
  const int m = problem->num_unknowns;
  HjFormula *inputs, *outputs;
  PetscCall(PetscMalloc2(inflow->num_inputs, &inputs, 3 * m * HJ_MAX_BATCH_SETS, &outputs));
  HjFormula *unknowns = inputs + NUM_SINGLE_INPUTS + grid->dim, *slopes = unknowns + m;
  for (int k = 0; k < inflow->num_inputs; k++) inputs[k] = HjVariable(problem->graph);
  for (int a = 0; a < grid->dim; a++) inputs[NUM_SINGLE_INPUTS + a] = HjAxisGetMeaning(problem, grid, a)->variable;
  for (int c = 0; c < m; c++) unknowns[c] = problem->unknowns[c].formula;

  HjBatchRecipe recipe = {inflow->num_inputs, inflow->num_outputs, 0, inputs, outputs, HjIsStepped(problem, grid)};
  for (int a = 0; a < grid->dim; a++)
    for (int side = 0; side < 2; side++) {
      if (!HjFaceGetData(problem, grid, a, side)) continue;
      HjFormClosure(problem, grid, a, side, &(HjMeasured){slopes, inputs[NEAR_SLOPE], inputs[SIZE]},
                    outputs + (size_t)recipe.num_sets * (size_t)recipe.num_outputs);
      inflow->faces[a][side].set = recipe.num_sets++;
    }
  const PetscErrorCode status = HjBatchCreate(grid->comm, problem, &recipe, &inflow->batch);
  PetscCall(PetscFree2(inputs, outputs));
  PetscFunctionReturn(status);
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
                 .spacing = sign * HjAxisGetGap(normal, box.start[axis], side)};
  const HjStencil stencil =
      HjAxisGetSlopeStencil(normal, side == HJ_LOWER ? normal->lower : normal->upper, inflow->order + 1);
  for (int k = 0; k <= inflow->order; k++) face->weights[k] = stencil.weights[side == HJ_LOWER ? k : inflow->order - k];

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
  }
  HjGridGetPoints(grid, &box, 0, size, size, face->coordinates);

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
  for (int a = 0; a < grid->dim; a++)
    for (int side = 0; side < 2; side++) PetscCall(CreateFace(self, a, side, &self->faces[a][side]));
  PetscCall(CreateBatch(self));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjInflowDestroy(HjInflow *inflow) {
  PetscFunctionBeginUser;
  HjInflow self = *inflow;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  for (int a = 0; a < HJ_MAX_AXES; a++)
    for (int side = 0; side < 2; side++) {
      Face *face = &self->faces[a][side];

      PetscCall(PetscFree3(face->nodes, face->coordinates, face->results.slopes));
    }
  PetscCall(HjBatchDestroy(&self->batch));
  PetscCall(PetscFree(*inflow));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const HjInflowFace *HjInflowGetFace(HjInflow inflow, int axis, HjSide side) {
  return &inflow->faces[axis][side].results;
}

// Fill the inputs that vary, for `count` nodes of a face from `first` on.
static void Measure(HjInflow inflow, const Face *face, const double state[], size_t first, size_t count) {
  const int m = inflow->problem->num_unknowns, dim = inflow->grid->dim;
  for (int a = 0; a < dim; a++)
    memcpy(HjBatchGetInput(inflow->batch, NUM_SINGLE_INPUTS + a), face->coordinates + (size_t)a * face->size + first,
           count * sizeof(double));
  for (int c = 0; c < m; c++) {
    double *values = HjBatchGetInput(inflow->batch, NUM_SINGLE_INPUTS + dim + c);
    double *slopes = HjBatchGetInput(inflow->batch, NUM_SINGLE_INPUTS + dim + m + c);
    double *near_slopes = HjBatchGetInput(inflow->batch, NEAR_SLOPE);
    for (size_t i = 0; i < count; i++) {
      const double *node = state + (size_t)c * inflow->grid->num_local + face->nodes[first + i];
      double slope = 0;
      for (int k = 1; k <= inflow->order; k++) slope += face->weights[k] * (node[k * face->inward] - *node);
      values[i] = *node;
      slopes[i] = slope;
      near_slopes[i] = (node[face->inward] - *node) / face->spacing;
    }
  }
}

void HjInflowUpdate(HjInflow inflow, const double state[], double time, double size) {
  double *sizes = HjBatchGetInput(inflow->batch, SIZE);
  for (int i = 0; i < HJ_BATCH; i++) sizes[i] = size;
  for (int a = 0; a < inflow->grid->dim; a++)
    for (int side = 0; side < 2; side++) {
      const Face *face = &inflow->faces[a][side];
      for (size_t first = 0; first < face->size; first += HJ_BATCH) {
        const size_t count = PetscMin(face->size - first, (size_t)HJ_BATCH);
        Measure(inflow, face, state, first, count);
        const double *outputs = HjBatchRun(inflow->batch, face->set, time, (int)count);
        for (size_t k = 0; k < (size_t)inflow->num_outputs; k++)
          memcpy(face->results.slopes + k * face->size + first, outputs + k * HJ_BATCH, count * sizeof(double));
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
