#include "solve/guess.h"

#include <petscsf.h>

#include "base/memory.h"
#include "io/text.h"
#include "meshes/stencil.h"
#include "readout/stored.h"
#include "result/pages.h"

#define WIDTH 6          // Nodes per axis that a value is interpolated from.
#define LEAST_COVER 0.25 // The share of each range that a guess must reach.
#define LIST_SIZE (HJ_MESSAGE_SIZE / 4)

typedef struct {
  MPI_Comm comm;
  HjStored result;

  HjGrid grid; // Over the new problem's box.
  Vec values;
  HjStencil *stencils[HJ_MAX_AXES]; // For the nodes of this rank's block, counted from the start of `support`.
  HjBox support;                    // The result's nodes that they use, which may lie beyond a periodic axis.

  // Each page of a field is read by one rank, and its values are sent to those whose support has them.
  size_t pages_per_rank;
  double *pages;
  PetscSF routes;
  double *stages[HJ_MAX_AXES]; // Stage d has the result's nodes on the axes up to d, and the block's on the others.
} Guess;

static void AddToList(char list[LIST_SIZE], const char *name, const char *remark) {
  HjAppend(list, LIST_SIZE, "%s%s%s", *list ? ", " : "", name, remark);
}

static void ListAxes(HjProblem problem, char list[LIST_SIZE]) {
  if (problem->has_time) AddToList(list, problem->time.name, "");
  for (int i = 0; i < problem->num_coordinates; i++)
    AddToList(list, problem->coordinates[i].name, problem->coordinates[i].is_periodic ? " (periodic)" : "");
}

static void ListUnknowns(HjProblem problem, char list[LIST_SIZE]) {
  for (int i = 0; i < problem->num_unknowns; i++) AddToList(list, problem->unknowns[i].name, "");
}

static PetscErrorCode RequireSame(const Guess *guess, HjProblem problem, const char *what,
                                  void (*list)(HjProblem, char[LIST_SIZE])) {
  PetscFunctionBeginUser;
  char given[LIST_SIZE] = "", needed[LIST_SIZE] = "";
  list(guess->result.problem, given);
  list(problem, needed);
  PetscCheck(strcmp(given, needed) == 0, guess->comm, HJ_ERROR_INPUT,
             "-guess %s has the %s %s, but %s has %s; give a result with the same %s", guess->result.path, what, given,
             problem->path, needed, what);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Open(Guess *guess, const char *path, HjProblem problem) {
  PetscFunctionBeginUser;
  PetscCall(HjStoredOpen(guess->comm, path, &guess->result));
  PetscCheck(!guess->result.is_auxiliary, guess->comm, HJ_ERROR_INPUT,
             "-guess %s holds no solution; give a result of solve", path);
  PetscCall(RequireSame(guess, problem, "coordinates", ListAxes));
  PetscCall(RequireSame(guess, problem, "unknowns", ListUnknowns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The place of x on an axis, from 0 at its lower end to 1 at its upper.
static double GetShare(const HjAxis *axis, double x) { return (x - axis->lower) / (axis->upper - axis->lower); }

// The new box, with the result's points where they are fewer than the solver's.
static PetscErrorCode CreateGrid(Guess *guess, HjGrid finest) {
  PetscFunctionBeginUser;
  HjAxis axes[HJ_MAX_AXES];
  char message[HJ_MESSAGE_SIZE] = "";
  for (int d = 0; d < finest->dim; d++) {
    const HjAxis *given = &guess->result.layout.axes[d], *needed = &finest->axes[d];
    const double a = GetShare(needed, given->lower), b = GetShare(needed, given->upper);
    if (!needed->is_periodic && fmin(1, fmax(a, b)) - fmax(0, fmin(a, b)) < LEAST_COVER)
      HjFail(message,
             "-guess %s has %s from %g to %g, which covers too little of the range from %g to %g; change the range "
             "in smaller steps, or leave -guess out",
             guess->result.path, guess->result.layout.axis_names[d], given->lower, given->upper, needed->lower,
             needed->upper);
    const int num_nodes = PetscMin(needed->num_nodes, PetscMax(given->num_nodes, HJ_MIN_ROW));
    axes[d] = HjAxisWithCells(needed, num_nodes - HjAxisHasFaces(needed));
  }
  PetscCall(HjErrorShare(guess->comm, HJ_ERROR_INPUT, message));
  PetscCall(HjGridCreate(guess->comm, finest->dim, axes, &guess->grid));
  PetscCall(HjGridCreateVector(guess->grid, guess->result.layout.num_fields, &guess->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static HjStencil GetStencil(const HjAxis *from, const HjAxis *to, int node) {
  const double x = HjAxisGetCoordinate(to, node), share = GetShare(from, x);
  if (from->is_periodic) {
    const double phase = GetShare(to, x) - fmod(GetShare(to, from->lower), 1);
    return HjAxisGetValueStencil(from, from->lower + phase * (from->upper - from->lower), WIDTH);
  }
  return HjAxisGetValueStencil(from, x, share < 0 || share > 1 ? 2 : WIDTH);
}

static PetscErrorCode FindSupport(Guess *guess) {
  PetscFunctionBeginUser;
  HjGrid grid = guess->grid;
  for (int d = 0; d < grid->dim && grid->num_local; d++) {
    PetscCall(PetscMalloc1(grid->block.count[d], &guess->stencils[d]));
    HjStencil *stencils = guess->stencils[d];
    int first = INT_MAX, end = INT_MIN;
    for (int i = 0; i < grid->block.count[d]; i++) {
      stencils[i] = GetStencil(&guess->result.layout.axes[d], &grid->axes[d], grid->block.start[d] + i);
      first = PetscMin(first, stencils[i].first);
      end = PetscMax(end, stencils[i].first + stencils[i].width);
    }
    for (int i = 0; i < grid->block.count[d]; i++) stencils[i].first -= first;
    guess->support.start[d] = first;
    guess->support.count[d] = end - first;
  }
  HjBox box = guess->support;
  for (int d = grid->dim - 1; d >= 0; d--) {
    PetscCall(HjLargeAllocate(HjBoxGetSize(grid->dim, &box) * sizeof(double), &guess->stages[d]));
    box.count[d] = grid->block.count[d];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateRoutes(Guess *guess) {
  PetscFunctionBeginUser;
  const HjLayout *layout = &guess->result.layout;
  const HjBox whole = HjLayoutGetBox(layout);
  int num_ranks;
  PetscCallMPI(MPI_Comm_size(guess->comm, &num_ranks));
  guess->pages_per_rank = (HjCountPages(HjLayoutCountNodes(layout)) + num_ranks - 1) / num_ranks;
  const size_t num_read = guess->pages_per_rank * HJ_PAGE_SIZE, num_used = HjBoxGetSize(layout->dim, &guess->support);
  char message[HJ_MESSAGE_SIZE] = "";
  if (PetscMax(num_read, num_used) > PETSC_INT_MAX)
    HjFail(message, "-guess %s is too large for %d ranks; use more, or a coarser result", guess->result.path,
           num_ranks);
  PetscCall(HjErrorShare(guess->comm, HJ_ERROR_INPUT, message));

  PetscSFNode *sources;
  PetscCall(HjLargeAllocate(num_read * sizeof(double), &guess->pages));
  PetscCall(PetscMalloc1(num_used, &sources));
  for (size_t node = 0; node < num_used; node++) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(layout->dim, &guess->support, node, index);
    for (int d = 0; d < layout->dim; d++) index[d] = HjAxisWrap(&layout->axes[d], index[d]);
    const size_t offset = HjBoxGetOffset(layout->dim, &whole, index);
    sources[node] = (PetscSFNode){.rank = (PetscInt)(offset / num_read), .index = (PetscInt)(offset % num_read)};
  }
  PetscCall(PetscSFCreate(guess->comm, &guess->routes));
  PetscCall(PetscSFSetGraph(guess->routes, (PetscInt)num_read, (PetscInt)num_used, NULL, PETSC_OWN_POINTER, sources,
                            PETSC_OWN_POINTER));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadSupport(Guess *guess, int field) {
  PetscFunctionBeginUser;
  int rank;
  PetscCallMPI(MPI_Comm_rank(guess->comm, &rank));
  const size_t first = rank * guess->pages_per_rank,
               num_pages = HjCountPages(HjLayoutCountNodes(&guess->result.layout));
  char message[HJ_MESSAGE_SIZE] = "";
  for (size_t k = 0; k < guess->pages_per_rank && first + k < num_pages && !message[0]; k++)
    HjReaderGetPage(guess->result.reader, &guess->result.layout, field, first + k, guess->pages + k * HJ_PAGE_SIZE,
                    message);
  PetscCall(HjErrorShare(guess->comm, HJ_ERROR_FILE, message));
  double *support = guess->stages[guess->grid->dim - 1];
  PetscCall(PetscSFBcastBegin(guess->routes, MPI_DOUBLE, guess->pages, support, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(guess->routes, MPI_DOUBLE, guess->pages, support, MPI_REPLACE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Interpolate(const Guess *guess, double values[]) {
  HjGrid grid = guess->grid;
  for (int d = grid->dim - 1; d >= 0 && grid->num_local; d--) {
    const size_t outer = HjBoxGetOuterSize(&guess->support, d), inner = HjBoxGetInnerSize(grid->dim, &grid->block, d);
    HjStencilsApply(grid->block.count[d], guess->stencils[d], outer, guess->support.count[d], inner, guess->stages[d],
                    d ? guess->stages[d - 1] : values);
  }
}

static PetscErrorCode Load(Guess *guess, const char *path, HjProblem problem, HjSteady steady) {
  PetscFunctionBeginUser;
  PetscCall(Open(guess, path, problem));
  PetscCall(CreateGrid(guess, HjSteadyGetSolution(steady)->grid));
  PetscCall(FindSupport(guess));
  PetscCall(CreateRoutes(guess));
  for (int field = 0; field < guess->result.layout.num_fields; field++) {
    double *values;
    PetscCall(ReadSupport(guess, field));
    PetscCall(VecGetArray(guess->values, &values));
    Interpolate(guess, values + field * guess->grid->num_local);
    PetscCall(VecRestoreArray(guess->values, &values));
  }
  PetscCall(HjSteadySetGuess(steady, guess->grid, guess->values));
  guess->grid = NULL;
  guess->values = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Release(Guess *guess) {
  PetscFunctionBeginUser;
  for (int d = 0; d < HJ_MAX_AXES; d++) {
    PetscCall(HjLargeFree(&guess->stages[d]));
    PetscCall(PetscFree(guess->stencils[d]));
  }
  PetscCall(PetscSFDestroy(&guess->routes));
  PetscCall(HjLargeFree(&guess->pages));
  PetscCall(VecDestroy(&guess->values));
  PetscCall(HjGridDestroy(&guess->grid));
  PetscCall(HjStoredClose(&guess->result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjGuessLoad(MPI_Comm comm, HjProblem problem, const char *path, HjSteady steady) {
  PetscFunctionBeginUser;
  PetscCheck(steady, comm, HJ_ERROR_INPUT,
             "-guess does not apply to %s, which is stepped in time from its initial data; leave it out, or add "
             "-spacetime",
             problem->path);
  Guess guess = {.comm = comm};
  const PetscErrorCode code = Load(&guess, path, problem, steady);
  PetscCall(Release(&guess));
  PetscFunctionReturn(code);
}
