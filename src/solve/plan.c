#include "solve/plan.h"

#include "field/field.h"
#include "io/text.h"
#include "solve/capacity.h"
#include "solvers/evolution/choice.h"

#define PROGRAM_BYTES 50e6  // Of a rank with MPI, PETSc and HDF5 started.
#define KRYLOV_VECTORS 30   // That GMRES may touch beyond the usual ones before it restarts.
#define MAX_RANKS (1 << 21) // The search for a decomposition takes time in proportion.

#define POLAR_FILTER_VECTORS 1 // It keeps 2.5 values per unknown, on up to 40% of the rings.

// Vectors of all unknowns that a method touches for certain, touches in a smooth problem, and saves in a checkpoint.
static const struct {
  const char *name;
  double least, usual, saved;
  bool has_jacobian;
} methods[] = {
    [HJ_FUSED_STEPS] = {"explicit steps", 3, 3, 1, false},
    [HJ_EXPLICIT_STEPS] = {"explicit steps", 2, 9, 1, false},
    [HJ_IMPLICIT_STEPS] = {"implicit steps", 5, 24, 3, true},
    [HJ_NEWTON] = {"Newton's method", 5, 12, 3, true},
};

typedef struct {
  HjProblem problem;
  HjSolverMethod method;
  int dim, num_ranks, num_busy, num_blocks[HJ_MAX_AXES];
  HjAxis axes[HJ_MAX_AXES];
  int largest[HJ_MAX_AXES]; // The shape of the largest block.
  double num_nodes;         // It may be beyond every integer type.
} Plan;

typedef struct {
  char text[HJ_MAX_AXES * 16];
} Phrase;

static Phrase FormatBytes(double bytes) {
  static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
  size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++) bytes /= 1000;
  Phrase phrase;
  (void)snprintf(phrase.text, sizeof phrase.text, "%.3g %s", bytes, units[unit]);
  return phrase;
}

static Phrase FormatShape(int dim, const int counts[]) {
  Phrase phrase = {""};
  HjAppendIntegers(phrase.text, sizeof phrase.text, dim, counts, " x ");
  return phrase;
}

PetscErrorCode HjPlanGetMethod(MPI_Comm comm, HjProblem problem, const HjSettings *settings, HjSolverMethod *method) {
  PetscFunctionBeginUser;
  *method = HJ_NEWTON;
  if (!HjSettingsAreStepped(problem, settings)) PetscFunctionReturn(PETSC_SUCCESS);
  HjStepType type;
  PetscCall(HjStepTypeRead(comm, settings->order, &type));
  *method = type.is_fused ? HJ_FUSED_STEPS : type.is_explicit ? HJ_EXPLICIT_STEPS : HJ_IMPLICIT_STEPS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MakePlan(MPI_Comm comm, HjProblem problem, const HjSettings *settings, int num_ranks,
                               Plan *plan) {
  PetscFunctionBeginUser;
  *plan = (Plan){.problem = problem, .num_ranks = num_ranks, .num_busy = 1, .num_nodes = 1};
  if (!num_ranks) PetscCallMPI(MPI_Comm_size(comm, &plan->num_ranks));
  PetscCall(HjSettingsGetAxes(comm, problem, settings, &plan->dim, plan->axes));
  PetscCall(HjPlanGetMethod(comm, problem, settings, &plan->method));
  HjGridPlan(plan->dim, plan->axes, plan->num_ranks, plan->num_blocks);
  for (int d = 0; d < plan->dim; d++) {
    plan->num_nodes *= plan->axes[d].num_nodes;
    plan->num_busy *= plan->num_blocks[d];
    plan->largest[d] = (plan->axes[d].num_nodes - 1) / plan->num_blocks[d] + 1;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double GetBytesPerNode(const Plan *plan, double num_vectors) {
  const double m = plan->problem->num_unknowns, num_sides = 2 * plan->dim;
  const double orders = plan->problem->equation == HJ_EQUATION_SCALAR ? num_sides : 0;
  const double jacobian = (num_sides + m * m) * sizeof(float) + orders;
  return num_vectors * m * sizeof(double) + (methods[plan->method].has_jacobian ? jacobian : 0);
}

// What the smallest block cannot do without.
static double GetLeastBytes(const Plan *plan) {
  double bytes = GetBytesPerNode(plan, methods[plan->method].least);
  for (int d = 0; d < plan->dim; d++) bytes *= floor((double)plan->axes[d].num_nodes / plan->num_blocks[d]);
  return bytes;
}

// Of the rank with the largest block.
static double GetBytes(const Plan *plan, double num_vectors) {
  HjProblem problem = plan->problem;
  double num_nodes = 1;
  for (int d = 0; d < plan->dim; d++) {
    num_nodes *= plan->largest[d];
    if (plan->num_blocks[d] > 1 || !plan->axes[d].is_periodic) num_vectors += 2.0 * HJ_HALO_WIDTH / plan->largest[d];
    if (HjAxisHasPoles(&plan->axes[d]) && !methods[plan->method].has_jacobian) num_vectors += POLAR_FILTER_VECTORS;
  }
  // The error and each output take their turn in one more array, for which Newton's method has made room by then.
  if (plan->method != HJ_NEWTON)
    num_vectors += problem->exact.values ? 1 : problem->num_outputs ? 1.0 / problem->num_unknowns : 0;
  return PROGRAM_BYTES + num_nodes * GetBytesPerNode(plan, num_vectors);
}

static PetscErrorCode CheckIndices(MPI_Comm comm, const Plan *plan) {
  PetscFunctionBeginUser;
  const double size = plan->num_nodes * plan->problem->num_unknowns;
  PetscCheck(size <= (double)PETSC_INT_MAX, comm, HJ_ERROR_INPUT,
             "The grid has %.3g unknowns, more than PETSc's %d-bit indices can count; use fewer points%s", size,
             (int)(8 * sizeof(PetscInt)),
             sizeof(PetscInt) < 8 ? ", or build with a PETSc with 64-bit indices (see docs/clusters.md)" : "");
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Leaves `message` empty if this rank's limits leave room.
static PetscErrorCode DescribeShortage(MPI_Comm comm, const Plan *plan, char message[]) {
  PetscFunctionBeginUser;
  int rank;
  HjShortage shortage;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(HjFindShortage(comm, rank < plan->num_busy ? GetLeastBytes(plan) : 0, &shortage));
  if (shortage.limit)
    HjFail(message,
           "The grid of %.3g nodes needs at least %s of memory for %d rank%s, but %s %s; use fewer points, or more "
           "memory or machines (-dry_run -ranks N shows the need per rank)",
           plan->num_nodes, FormatBytes(shortage.needed).text, shortage.num_ranks, shortage.num_ranks == 1 ? "" : "s",
           shortage.limit, FormatBytes(shortage.allowed).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPlanCheck(MPI_Comm comm, HjProblem problem, const HjSettings *settings) {
  PetscFunctionBeginUser;
  Plan plan;
  char message[HJ_MESSAGE_SIZE] = "";
  PetscCall(MakePlan(comm, problem, settings, 0, &plan));
  PetscCall(CheckIndices(comm, &plan));
  PetscCall(DescribeShortage(comm, &plan, message));
  PetscCall(HjErrorShare(comm, HJ_ERROR_INPUT, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintGrid(const Plan *plan, PetscViewer viewer) {
  PetscFunctionBeginUser;
  int points[HJ_MAX_AXES];
  for (int d = 0; d < plan->dim; d++) points[d] = plan->axes[d].num_nodes;
  PetscCall(PetscViewerASCIIPrintf(viewer, "  nodes:           %.0f (%s), with %d unknown%s each\n", plan->num_nodes,
                                   FormatShape(plan->dim, points).text, plan->problem->num_unknowns,
                                   plan->problem->num_unknowns == 1 ? "" : "s"));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  decomposition:   %s blocks of at most %s nodes\n",
                                   FormatShape(plan->dim, plan->num_blocks).text,
                                   FormatShape(plan->dim, plan->largest).text));
  if (plan->num_busy < plan->num_ranks)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  idle ranks:      %d, since the grid divides among %d at best\n",
                                     plan->num_ranks - plan->num_busy, plan->num_busy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintSizes(const Plan *plan, const HjSettings *settings, PetscViewer viewer) {
  PetscFunctionBeginUser;
  HjProblem problem = plan->problem;
  const double field = plan->num_nodes * sizeof(double), num_vectors = methods[plan->method].usual;
  const double usual = GetBytes(plan, num_vectors), most = GetBytes(plan, num_vectors + KRYLOV_VECTORS);
  const double num_times = plan->method == HJ_NEWTON ? 1 : PetscMax(settings->snapshots, 1) + 1.0;
  const double total = usual * plan->num_busy + PROGRAM_BYTES * (plan->num_ranks - plan->num_busy);
  const double media = (double)HjFieldsCountBytes(problem->num_fields, problem->field_data); // Both files hold a copy.
  const bool has_krylov = methods[plan->method].has_jacobian;
  PetscCall(PetscViewerASCIIPrintf(viewer, "  memory per rank: about %s (at least %s%s%s)\n", FormatBytes(usual).text,
                                   FormatBytes(GetLeastBytes(plan)).text, has_krylov ? ", up to " : "",
                                   has_krylov ? FormatBytes(most).text : ""));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  memory in all:   about %s\n", FormatBytes(total).text));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "  output size:     %s\n",
      FormatBytes(num_times * (problem->num_unknowns + problem->num_outputs) * field + media).text));
  const int kink_marks = plan->method == HJ_NEWTON && problem->equation == HJ_EQUATION_SCALAR ? plan->dim : 0;
  const double saved = methods[plan->method].saved * problem->num_unknowns + kink_marks;
  PetscCall(PetscViewerASCIIPrintf(viewer, "  checkpoint size: about %s\n", FormatBytes(saved * field + media).text));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPlanPrint(MPI_Comm comm, HjProblem problem, const HjSettings *settings, int num_ranks,
                           PetscViewer viewer) {
  PetscFunctionBeginUser;
  Plan plan;
  char message[HJ_MESSAGE_SIZE] = "";
  PetscCheck(num_ranks <= MAX_RANKS, comm, HJ_ERROR_INPUT, "-ranks must be at most %d, not %d", MAX_RANKS, num_ranks);
  PetscCall(MakePlan(comm, problem, settings, num_ranks, &plan));
  PetscCall(PetscViewerASCIIPrintf(viewer, "Dry run of %s: %s, order %d, %d rank%s\n", problem->path,
                                   methods[plan.method].name, settings->order, plan.num_ranks,
                                   plan.num_ranks == 1 ? "" : "s"));
  PetscCall(PrintGrid(&plan, viewer));
  PetscCall(PrintSizes(&plan, settings, viewer));
  PetscCall(CheckIndices(comm, &plan));
  PetscCall(DescribeShortage(comm, &plan, message));
  if (message[0])
    PetscCall(PetscViewerASCIIPrintf(viewer, "On machines like this one it would be refused. %s\n", message));
  PetscFunctionReturn(PETSC_SUCCESS);
}
