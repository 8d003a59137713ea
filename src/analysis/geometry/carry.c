#include "analysis/geometry/carry.h"

#include <math.h>

#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "io/text.h"
#include "solve/description.h"
#include "solve/store.h"

// How much a solution may vary along the fibres, as a share of its size, and still be one of the reduced system.
#define FIBRE_TOLERANCE 1e-3

enum { NUM_FIBRE_POINTS = 3, MAX_INPUTS = HJ_MAX_AXES + HJ_MAX_RANK };

typedef struct {
  const HjStored *source;
  HjProblem target;
  int num_fibre_points; ///< The source points that go to one node of the target.
  /// Both take t, the target's coordinates and the source's unknowns. One gives the source's coordinates, and the other
  /// the target's unknowns.
  HjEvaluator places[NUM_FIBRE_POINTS], unknowns[NUM_FIBRE_POINTS];
  double size, spread; ///< The largest unknown, and the largest difference along a fibre.
  HjSolution solution;
  HjStore store;
} Carrier;

static PetscErrorCode PrepareLift(MPI_Comm comm, const HjMorphism *morphism, const HjFormula inputs[],
                                  Carrier *carrier) {
  PetscFunctionBeginUser;
  HjGraph graph = morphism->full->graph;
  const int dim = morphism->full->dim, num_unknowns = carrier->target->num_unknowns;
  HjFormula variables[MAX_INPUTS], unknowns[HJ_MAX_RANK] = {inputs[1 + dim]};
  PetscCall(PetscArraycpy(variables, inputs, MAX_INPUTS));
  PetscCall(PetscArraycpy(&variables[1], morphism->full->trial.variables, dim));
  PetscCheck(carrier->target->equation == HJ_EQUATION_SCALAR || HjMorphismLift(morphism, &inputs[1 + dim], unknowns),
             comm, HJ_ERROR_INPUT,
             "the map forgets some momenta, so a reduced solution has no single lift; carry one of %s instead",
             carrier->target->path);
  carrier->num_fibre_points = 1;
  carrier->places[0] = HjEvaluatorCreate(graph, 1 + dim, variables, morphism->reduced.dim, morphism->images.at);
  carrier->unknowns[0] = HjEvaluatorCreate(graph, 1 + dim + num_unknowns, variables, num_unknowns, unknowns);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrepareDescent(MPI_Comm comm, const HjMorphism *morphism, const HjFormula inputs[],
                                     Carrier *carrier) {
  PetscFunctionBeginUser;
  const HjGeometry *full = morphism->full;
  const int dim = morphism->reduced.dim, num_sources = full->problem->num_unknowns;
  const bool is_scalar = carrier->target->equation == HJ_EQUATION_SCALAR;
  for (int k = 0; k < NUM_FIBRE_POINTS; k++) {
    HjPhaseVector point = {{HJ_ZERO}};
    for (int i = 0; i < full->dim; i++) point.at[i] = HjNumber(full->graph, full->trial.points[i][k]);
    for (int j = 0; j < dim; j++) {
      int i = 0;
      while (i < full->dim && full->trial.variables[i] != morphism->images.at[j]) i++;
      PetscCheck(
          i < full->dim, comm, HJ_ERROR_INPUT,
          "a solution is carried down only if each reduced coordinate is one of the full system, and '%s' is not; "
          "solve the reduced problem and carry that up",
          carrier->target->coordinates[j].name);
      point.at[i] = inputs[1 + j];
    }
    point.at[HjTrialTime(&full->trial)] = inputs[0];
    for (int a = 0; a < num_sources && !is_scalar; a++)
      point.at[HjTrialMomentum(&full->trial, a)] = inputs[1 + dim + a];
    HjFormula unknowns[HJ_MAX_RANK] = {inputs[1 + dim]};
    for (int a = 0; a < carrier->target->num_unknowns && !is_scalar; a++)
      unknowns[a] = HjSubstitute(full->graph, morphism->images.at[HjTrialMomentum(&morphism->reduced.trial, a)],
                                 full->trial.count, full->trial.variables, point.at);
    carrier->places[k] = HjEvaluatorCreate(full->graph, 1 + dim, inputs, full->dim, point.at);
    carrier->unknowns[k] =
        HjEvaluatorCreate(full->graph, 1 + dim + num_sources, inputs, carrier->target->num_unknowns, unknowns);
  }
  carrier->num_fibre_points = NUM_FIBRE_POINTS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// `inputs` holds t and the coordinates of a node.
static bool CarryNode(Carrier *carrier, double inputs[], double values[], char message[]) {
  const HjStored *source = carrier->source;
  const int has_time = source->layout.has_time;
  for (int k = 0; k < carrier->num_fibre_points; k++) {
    double point[HJ_MAX_AXES] = {inputs[0]}, other[HJ_MAX_RANK];
    HjEvaluatorRunAt(carrier->places[k], inputs, &point[has_time]);
    HjAxesFold(source->layout.dim, source->layout.axes, point);
    if (!HjInterpolantMoveTo(source->interpolant, point))
      return HjFail(message, "a node of %s corresponds to a point outside %s; make its ranges fit",
                    carrier->target->path, source->path);
    for (int f = 0; f < source->layout.num_fields; f++)
      inputs[1 + carrier->target->num_coordinates + f] = HjInterpolantGetValue(source->interpolant, f, message);
    HjEvaluatorRunAt(carrier->unknowns[k], inputs, k ? other : values);
    for (int a = 0; a < carrier->target->num_unknowns; a++) {
      if (isnan(values[a]))
        return HjFail(message, "the map is not finite at a node of %s; shorten its ranges", carrier->target->path);
      if (isfinite(values[a])) carrier->size = fmax(carrier->size, fabs(values[a]));
      if (k) carrier->spread = fmax(carrier->spread, fabs(other[a] - values[a]));
    }
  }
  return !message[0];
}

static PetscErrorCode CarrySnapshot(Carrier *carrier, int snapshot) {
  PetscFunctionBeginUser;
  HjGrid grid = carrier->solution.grid;
  const HjAxis *times = &carrier->solution.times;
  char message[HJ_MESSAGE_SIZE] = "";
  double *array, inputs[MAX_INPUTS] = {times->num_nodes ? HjAxisGetCoordinate(times, snapshot) : 0},
                 values[HJ_MAX_RANK] = {0};
  PetscCall(VecGetArray(carrier->solution.unknowns, &array));
  for (size_t node = 0; node < grid->num_local; node++) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(grid->dim, &grid->block, node, index);
    for (int d = 0; d < grid->dim; d++) inputs[1 + d] = HjAxisGetCoordinate(&grid->axes[d], index[d]);
    if (!CarryNode(carrier, inputs, values, message)) break;
    for (int a = 0; a < carrier->target->num_unknowns; a++) array[a * grid->num_local + node] = values[a];
  }
  PetscCall(VecRestoreArray(carrier->solution.unknowns, &array));
  PetscCall(HjErrorShare(grid->comm, HJ_ERROR_INPUT, message));
  PetscCall(HjStoreWrite(carrier->store, snapshot));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The result must be one that probe and trace can read, so its problem is parsed again as they will.
static PetscErrorCode CreateTarget(MPI_Comm comm, HjProblem system, int count, const int points[], Carrier *carrier) {
  PetscFunctionBeginUser;
  char *parameters;
  PetscCall(HjListParameters(system, &parameters));
  const PetscErrorCode status = HjProblemParse(comm, system->path, system->text, parameters, &carrier->target);
  PetscCall(PetscFree(parameters));
  PetscCall(status);
  HjProblem target = carrier->target;
  const HjStored *source = carrier->source;
  PetscCheck(target->equation == source->problem->equation && target->has_time == source->problem->has_time, comm,
             HJ_ERROR_INPUT, "%s and %s differ in their 'equation' or in having 'time'; make them agree", target->path,
             source->path);
  PetscCheck(count <= 1 || count == target->num_coordinates, comm, HJ_ERROR_INPUT,
             "%d numbers of points are given for the %d coordinates of %s; give one for all, or one for each", count,
             target->num_coordinates, target->path);
  const HjOrigin *origin = HjReaderGetOrigin(source->reader);
  HjSettings settings = {.order = origin->order};
  for (int i = 0; i < PetscMin(target->num_coordinates, HJ_MAX_COORDINATES) && count; i++)
    settings.points[i] = points[count == 1 ? 0 : i];
  int dim;
  HjAxis axes[HJ_MAX_AXES];
  PetscCall(HjSettingsGetAxes(comm, target, &settings, &dim, axes));
  HjSolution *solution = &carrier->solution;
  *solution = (HjSolution){
      .order = origin->order, .has_energy = origin->has_energy, .energy = origin->energy, .error_estimate = NAN};
  solution->caustic.is_found = strcmp(HjReaderGetStatus(source->reader), HJ_STATUS_CAUSTIC) == 0;
  if (source->layout.has_time) solution->times = source->layout.axes[0];
  PetscCall(HjGridCreate(comm, dim, axes, &solution->grid));
  PetscCall(HjGridCreateVector(solution->grid, target->num_unknowns, &solution->unknowns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Carry(MPI_Comm comm, const HjMorphism *morphism, const char *path, const char *options,
                            Carrier *carrier) {
  PetscFunctionBeginUser;
  HjFormula inputs[MAX_INPUTS] = {morphism->full->problem->time.variable};
  for (int i = 1; i < MAX_INPUTS; i++) inputs[i] = HjVariable(morphism->full->graph);
  const bool is_lift = carrier->source->problem == morphism->reduced.problem;
  PetscCall((is_lift ? PrepareLift : PrepareDescent)(comm, morphism, inputs, carrier));
  PetscCall(HjStoreCreate(carrier->target, &carrier->solution, path, options, &carrier->store));
  for (int snapshot = 0; snapshot < PetscMax(1, carrier->solution.times.num_nodes); snapshot++)
    PetscCall(CarrySnapshot(carrier, snapshot));
  double largest[] = {carrier->size, carrier->spread};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, largest, 2, MPI_DOUBLE, MPI_MAX, comm));
  PetscCheck(largest[1] <= FIBRE_TOLERANCE * largest[0], comm, HJ_ERROR_NO_SOLUTION,
             "%s varies by %.2g along the coordinates that the map drops, so it is no solution of the reduced system; "
             "solve from data that does not depend on them",
             carrier->source->path, largest[1]);
  PetscCall(HjStorePublish(carrier->store));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjCarrySolution(MPI_Comm comm, const HjMorphism *morphism, const HjStored *source, int count,
                               const int points[], const char *path, const char *options) {
  PetscFunctionBeginUser;
  HjProblem target = source->problem == morphism->reduced.problem ? morphism->full->problem : morphism->reduced.problem;
  PetscCheck(morphism->is_morphism == HJ_YES, comm, HJ_ERROR_NO_SOLUTION,
             "the map is not shown to be a Hamiltonian morphism, so it carries no solution; correct it or the systems");
  Carrier carrier = {.source = source};
  PetscErrorCode status = CreateTarget(comm, target, count, points, &carrier);
  if (!status) status = Carry(comm, morphism, path, options, &carrier);
  for (int k = 0; k < NUM_FIBRE_POINTS; k++) {
    HjEvaluatorDestroy(&carrier.places[k]);
    HjEvaluatorDestroy(&carrier.unknowns[k]);
  }
  PetscCall(HjStoreDestroy(&carrier.store));
  PetscCall(HjSolutionDestroy(&carrier.solution));
  PetscCall(HjProblemDestroy(&carrier.target));
  PetscFunctionReturn(status);
}
