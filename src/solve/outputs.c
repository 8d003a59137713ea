#include "solve/outputs.h"

#include "base/guard.h"
#include "formula/calculus.h"
#include "meshes/halo.h"
#include "readout/block.h"
#include "readout/rough.h"
#include "result/layout.h"
#include "solvers/sample.h"

#define RUN_LENGTH ((size_t)1 << 14) // The most nodes whose variables are held at once.
#define FULL_WIDTH 7                 // Of a centred difference at the default order.

// The nodes that the slope at one node comes from.
typedef struct {
  int first;
  HjBlockAxis nodes;
} Line;

// An output is a formula of the coordinates and of these variables: the unknowns, the slopes in use, and a fixed time.
typedef struct {
  HjProblem problem;
  HjGrid grid;
  double time;
  HjExtremes extremes; // Of S.
  HjView view;         // Of the unknowns.
  int num_slopes, slope_axes[HJ_MAX_COORDINATES];
  Line *lines[HJ_MAX_COORDINATES]; // Per slope, for each node of the block along its axis.
  int num_variables;
  HjFormula *variables;
  double *inputs; // Shape [num_variables][nodes of the run].
} Sampler;

static Line PlaceLine(const HjAxis *axis, int node, int width, double least_kink) {
  const double x = HjAxisGetCoordinate(axis, node);
  const HjStencil stencil = HjAxisGetValueStencil(axis, x, width);
  Line line = {stencil.first,
               {.count = stencil.width,
                .place = node - stencil.first,
                .is_stretched = true,
                .x = x,
                .least_kink = least_kink,
                .has_slope = true}};
  for (int k = 0; k < stencil.width; k++) line.nodes.nodes[k] = HjAxisGetCoordinate(axis, stencil.first + k);
  HjBlockAxisWeigh(&line.nodes);
  return line;
}

static PetscErrorCode AddSlope(Sampler *sampler, int coordinate, int width) {
  PetscFunctionBeginUser;
  HjGrid grid = sampler->grid;
  const int d = grid->dim - sampler->problem->num_coordinates + coordinate, slope = sampler->num_slopes++;
  const HjAxis *axis = &grid->axes[d];
  sampler->slope_axes[slope] = d;
  sampler->variables[sampler->num_variables++] = sampler->problem->scalar.gradient[coordinate];
  PetscCall(PetscMalloc1(grid->block.count[d], &sampler->lines[slope]));
  for (int i = 0; i < grid->block.count[d]; i++)
    sampler->lines[slope][i] =
        PlaceLine(axis, grid->block.start[d] + i, width, HjGetLeastKink(axis, sampler->extremes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListVariables(Sampler *sampler, HjFormula formula, int order) {
  PetscFunctionBeginUser;
  HjProblem problem = sampler->problem;
  const int centred_width = order + 2;
  PetscCall(PetscMalloc1(problem->num_unknowns + problem->num_coordinates + 1, &sampler->variables));
  for (int i = 0; i < problem->num_unknowns; i++)
    sampler->variables[sampler->num_variables++] = problem->unknowns[i].formula;
  for (int i = 0; i < problem->num_coordinates && problem->equation == HJ_EQUATION_SCALAR; i++)
    if (HjDependsOn(problem->graph, formula, 1, &problem->scalar.gradient[i]))
      PetscCall(AddSlope(sampler, i, centred_width));
  if (!isnan(sampler->time)) sampler->variables[sampler->num_variables++] = problem->time.variable;
  PetscCall(PetscMalloc1(sampler->num_variables * RUN_LENGTH, &sampler->inputs));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double GetSlope(const Sampler *sampler, int slope, size_t offset) {
  const HjView *view = &sampler->view;
  const int axis = sampler->slope_axes[slope], index = (int)(offset / view->inner[axis] % view->count[axis]);
  const Line *line = &sampler->lines[slope][index];
  const int first_step = line->first - sampler->grid->block.start[axis] - index;
  // Nearly every line is smooth, has the full width and lies within the block.
  if (line->nodes.count == FULL_WIDTH && index + first_step >= 0 &&
      index + first_step + FULL_WIDTH <= view->count[axis]) {
    const double *values = HjViewLocate(view, 0, offset, axis, index, first_step);
    double sum = 0;
    for (int k = 0; k < FULL_WIDTH; k++) sum += line->nodes.slopes[k] * values[k * view->inner[axis]];
    if (HjMeasureRoughness(FULL_WIDTH, values, view->inner[axis], line->nodes.least_kink) <= 0) return sum;
  }
  double work[3 * HJ_MAX_STENCIL_WIDTH], derivative;
  for (int k = 0; k < line->nodes.count; k++) work[k] = *HjViewLocate(view, 0, offset, axis, index, first_step + k);
  HjBlockReduce(1, &line->nodes, true, work, &derivative);
  return derivative;
}

static void FillInputs(Sampler *sampler, size_t first, size_t count) {
  double *input = sampler->inputs;
  for (int c = 0; c < sampler->problem->num_unknowns; c++)
    for (size_t i = first; i < first + count; i++) *input++ = sampler->view.values[c * sampler->view.size + i];
  for (int slope = 0; slope < sampler->num_slopes; slope++)
    for (size_t i = first; i < first + count; i++) *input++ = GetSlope(sampler, slope, i);
  for (size_t i = 0; i < count && !isnan(sampler->time); i++) *input++ = sampler->time;
}

static PetscErrorCode SampleInRuns(Sampler *sampler, const double unknowns[], HjFormula formula, double values[]) {
  PetscFunctionBeginUser;
  HjGrid grid = sampler->grid;
  HjHalo halo;
  PetscCall(HjHaloCreate(grid, 1, HJ_HALO_WIDTH, &halo));
  if (sampler->num_slopes) PetscCall(HjHaloExchange(halo, unknowns));
  sampler->view = HjHaloGetView(halo, unknowns);
  const HjNodeVariables fields = {
      .count = sampler->num_variables, .variables = sampler->variables, .values = sampler->inputs};
  for (size_t done = 0; done < grid->num_local;) {
    const HjBox run = HjBoxGetRun(grid->dim, &grid->block, done, RUN_LENGTH);
    const size_t count = HjBoxGetSize(grid->dim, &run);
    FillInputs(sampler, done, count);
    PetscCall(HjSample(sampler->problem, grid, &run, &fields, 1, &formula, &values[done]));
    done += count;
  }
  PetscCall(HjHaloDestroy(&halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RequireFinite(HjProblem problem, HjGrid grid, double time, const HjNamedFormula *output,
                                    const double values[]) {
  char what[HJ_MESSAGE_SIZE];
  if (isnan(time)) snprintf(what, sizeof what, "the output '%s'", output->name);
  else snprintf(what, sizeof what, "the output '%s' for t = %g", output->name, time);
  return HjRequireFinite(problem, grid, &grid->block, 1, values, what, output->line);
}

PetscErrorCode HjOutputSample(HjProblem problem, const HjSolution *solution, double time, const HjNamedFormula *output,
                              double values[]) {
  PetscFunctionBeginUser;
  HjGrid grid = solution->grid;
  PetscCall(HjRequireMemory(grid->comm));
  Sampler sampler = {.problem = problem, .grid = grid, .time = time, .extremes = HJ_NO_EXTREMES};
  const double *unknowns;
  PetscCall(VecGetArrayRead(solution->unknowns, &unknowns));
  HjExtremesInclude(&sampler.extremes, grid->num_local, unknowns);
  PetscCall(HjExtremesShare(grid->comm, &sampler.extremes));
  PetscCall(ListVariables(&sampler, output->formula, solution->order));
  PetscErrorCode code = HjRequireMemory(grid->comm);
  if (!code) code = SampleInRuns(&sampler, unknowns, output->formula, values);
  // Where no path arrives an output has no value, and may be anything.
  for (size_t i = 0; i < grid->num_local; i++)
    if (isinf(unknowns[i])) values[i] = 0;
  if (!code) code = RequireFinite(problem, grid, time, output, values);
  for (size_t i = 0; i < grid->num_local; i++)
    if (isinf(unknowns[i])) values[i] = NAN;
  PetscCall(VecRestoreArrayRead(solution->unknowns, &unknowns));
  for (int slope = 0; slope < sampler.num_slopes; slope++) PetscCall(PetscFree(sampler.lines[slope]));
  PetscCall(PetscFree(sampler.variables));
  PetscCall(PetscFree(sampler.inputs));
  PetscCall(code);
  PetscFunctionReturn(PETSC_SUCCESS);
}
