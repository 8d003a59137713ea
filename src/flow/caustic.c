#include "flow/caustic.h"

#include "base/guard.h"
#include "flow/jumps.h"
#include "flow/tracers.h"
#include "formula/calculus.h"
#include "problem/traits.h"

// Of a batch's seeds, some climb to a peak of the compression, some lie on the steepest front along a line, and the
// rest are spread evenly.
enum { NUM_CLIMBED = 16, NUM_FRONTS = 16, NUM_EVEN = HJ_TRACERS - NUM_CLIMBED - NUM_FRONTS };
enum { MAX_BATCHES = 256, NUM_REFINED = 4 };

#define NOTABLE_DANGER 0.5 // Without forces, a third of the time to a caustic has then passed.
#define NOTABLE_RISE 1.05
#define FINEST_RADIUS 4e-3

typedef struct {
  MPI_Comm comm;
  HjFlow flow;
  HjRiccati riccati;
  HjSources sources;
  HjTracers tracers;
  int batches_per_source, num_findings;
  HjFinding *findings;
} Search;

// Move `point[dim]` to the most compressed of a window's candidates, and then of ever closer ones. The more axes there
// are, the further apart the candidates lie, and the more rounds it takes.
static void Climb(const Search *search, HjSourceWindow window, int first, double point[]) {
  const HjFlow *flow = &search->flow;
  double greatest = 0;
  for (int round = 0; round < window.num_free; round++) {
    HjLanes candidates[HJ_MAX_AXES];
    HjSourceWindowGetPoints(flow, &window, first, candidates);
    const HjLanes *gauges = HjBatchMapApply(search->riccati.gauges, HjBatchMapApply(window.source->state, candidates));
    for (int i = 0; i < HJ_TRACERS; i++) {
      const double squeeze = gauges[HJ_GAUGE_SQUEEZE][i];
      if (!(squeeze > greatest) || !HjSourceEnters(flow, window.source, gauges + HJ_GAUGE_VELOCITY, i)) continue;
      greatest = squeeze;
      for (int a = 0; a < flow->dim; a++) point[a] = candidates[a][i];
    }
    if (greatest == 0) return;
    window = HjSourceGetWindow(flow, window.source, point, window.radius * pow(HJ_TRACERS, -1.0 / window.num_free));
  }
}

// Replace evenly spread points by more dangerous ones, and count in the jumps met on the way.
static void ChooseSeeds(const Search *search, const HjSourceWindow *window, int batch, HjLanes points[],
                        HjFinding *finding) {
  const HjFlow *flow = &search->flow;
  for (int i = NUM_EVEN; i < HJ_TRACERS; i++) {
    HjFate seed = {0};
    for (int a = 0; a < flow->dim; a++) seed.start[a] = points[a][i];
    if (i < NUM_EVEN + NUM_CLIMBED) Climb(search, *window, (batch * NUM_CLIMBED + i) * HJ_TRACERS, seed.start);
    else seed.crosses = HjFindFront(flow, window, window->free_axes[i % window->num_free], seed.start);
    for (int a = 0; a < flow->dim; a++) points[a][i] = seed.end[a] = seed.start[a];
    HjFindingAdd(flow, window->source, seed, finding);
  }
}

// Count in one batch of seeds from a window. Different numbers give different seeds.
static PetscErrorCode Survey(const Search *search, const HjSourceWindow *window, int batch, HjFinding *finding) {
  PetscFunctionBeginUser;
  const HjFlow *flow = &search->flow;
  HjLanes points[HJ_MAX_AXES];
  HjSourceWindowGetPoints(flow, window, batch * NUM_EVEN, points);
  for (int s = 0; s < search->sources.count; s++) {
    const HjSource *other = &search->sources.list[s];
    if (other->axis != window->source->axis) HjInspectEdge(flow, window->source, other, points, finding);
  }
  if (window->num_free) ChooseSeeds(search, window, batch, points, finding);
  PetscCall(HjTracersFollow(search->tracers, window->source, points, finding));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SurveySource(const Search *search, int index, HjFinding *finding) {
  PetscFunctionBeginUser;
  *finding = HjFindingCreate(index % search->sources.count);
  const HjSourceWindow whole = HjSourceGetWhole(&search->flow, &search->sources.list[finding->source]);
  PetscCall(Survey(search, &whole, index / search->sources.count, finding));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Survey ever smaller windows around the worst seed: to the end for a crossing, and otherwise while the danger rises.
static PetscErrorCode Refine(const Search *search, int index, HjFinding *finding) {
  PetscFunctionBeginUser;
  const int num_free = search->flow.dim - search->flow.first_axis - 1;
  if (!num_free) PetscFunctionReturn(PETSC_SUCCESS);
  const double shrinkage = fmin(2 * pow(NUM_EVEN, -1.0 / num_free), 0.75);
  const double spacing = pow(NUM_EVEN * search->batches_per_source, -1.0 / num_free);
  double radius = PetscClipInterval(1.5 * spacing, 2 * FINEST_RADIUS, 0.5), needed = NOTABLE_DANGER;
  for (int round = 0; radius > FINEST_RADIUS && (finding->worst.crosses || finding->worst.danger > needed); round++) {
    const HjSource *source = &search->sources.list[finding->source];
    const HjSourceWindow window = HjSourceGetWindow(&search->flow, source, finding->worst.start, radius);
    needed = NOTABLE_RISE * finding->worst.danger;
    radius *= shrinkage;
    PetscCall(Survey(search, &window, index + round, finding));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// An insertion sort, which keeps ties in their order on any system.
static void SortWorstFirst(int count, HjFinding findings[]) {
  for (int i = 1; i < count; i++) {
    const HjFinding finding = findings[i];
    int j = i;
    for (; j > 0 && HjFateIsWorse(&finding.worst, &findings[j - 1].worst); j--) findings[j] = findings[j - 1];
    findings[j] = finding;
  }
}

// Deal the first `count` findings out to the ranks to work on, share the results, and sort all of them.
static PetscErrorCode Deal(Search *search, int count, PetscErrorCode (*work)(const Search *, int, HjFinding *)) {
  PetscFunctionBeginUser;
  int rank, size;
  PetscCallMPI(MPI_Comm_rank(search->comm, &rank));
  PetscCallMPI(MPI_Comm_size(search->comm, &size));
  for (int i = 0; i < count; i++)
    if (i % size == rank) PetscCall(work(search, i, &search->findings[i]));
    else PetscCall(PetscMemzero(&search->findings[i], sizeof(HjFinding)));
  PetscCall(HjRequireMemory(search->comm));
  PetscCallMPI(
      MPI_Allreduce(MPI_IN_PLACE, search->findings, count * (int)sizeof(HjFinding), MPI_BYTE, MPI_BOR, search->comm));
  SortWorstFirst(search->num_findings, search->findings);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The deepest slab along a face with data that is clear in every finding.
static void FindValidPart(const Search *search, HjCaustic *caustic) {
  double deepest = 0;
  for (int s = 0; s < search->sources.count; s++) {
    const HjSource *source = &search->sources.list[s];
    double depth = 1;
    for (int i = 0; i < search->num_findings; i++)
      depth = fmin(depth, search->findings[i].clear[source->axis][source->side]);
    if (depth <= deepest) continue;
    deepest = depth;
    caustic->valid.axis = source->axis - 1;
    caustic->valid.side = source->side == HJ_LOWER ? HJ_UPPER : HJ_LOWER;
    caustic->valid.limit = HjFlowUnscale(&search->flow, source->axis, HjDepth(source->side, depth));
  }
}

// In proportion to the work of the solve, so that the search is a small part of it.
static int CountBatches(HjProblem problem, const HjAxis axes[]) {
  double nodes = 1;
  for (int i = 0; i < problem->num_coordinates; i++) nodes *= axes[i].num_nodes;
  const double count = problem->has_time ? 4 + nodes / 1e5 : 2 + nodes / 3e5;
  return (int)fmin(count, MAX_BATCHES);
}

static PetscErrorCode RunSearch(Search *search, int num_batches, HjCaustic *caustic) {
  PetscFunctionBeginUser;
  const HjFlow *flow = &search->flow;
  search->batches_per_source = (num_batches + search->sources.count - 1) / search->sources.count;
  search->num_findings = search->batches_per_source * search->sources.count;
  PetscCall(PetscMalloc1(search->num_findings, &search->findings));
  PetscCall(HjRiccatiCreate(flow, &search->riccati));
  PetscCall(HjTracersCreate(flow, &search->riccati, &search->sources, &search->tracers));

  const HjFate *worst = &search->findings[0].worst;
  PetscCall(Deal(search, search->num_findings, SurveySource));
  PetscCall(Deal(search, worst->crosses ? PetscMin(search->num_findings, NUM_REFINED) : 1, Refine));
  if (worst->crosses) {
    caustic->is_found = true;
    caustic->time = HjFlowUnscale(flow, 0, worst->end[0]);
    for (int a = 1; a < flow->dim; a++) caustic->place[a - 1] = HjFlowUnscale(flow, a, worst->end[a]);
    if (!flow->problem->has_time) FindValidPart(search, caustic);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A velocity that ignores the momenta has one characteristic through each point.
static bool CanCross(HjProblem problem) {
  for (int i = 0; i < problem->num_coordinates; i++)
    if (HjProblemUsesUnknowns(problem, problem->section.flow[i])) return true;
  return false;
}

PetscErrorCode HjFindCaustic(MPI_Comm comm, HjProblem problem, const HjAxis axes[], HjCaustic *caustic) {
  PetscFunctionBeginUser;
  *caustic = (HjCaustic){.valid.axis = -1};
  if (!CanCross(problem)) PetscFunctionReturn(PETSC_SUCCESS);
  Search search = {.comm = comm};
  PetscCall(HjFlowCreate(problem, &search.flow));
  PetscCall(HjSourcesCreate(&search.flow, &search.sources));
  const PetscErrorCode status =
      search.sources.count ? RunSearch(&search, CountBatches(problem, axes), caustic) : PETSC_SUCCESS;
  if (search.tracers) PetscCall(HjTracersDestroy(&search.tracers));
  PetscCall(HjRiccatiDestroy(&search.riccati));
  PetscCall(PetscFree(search.findings));
  PetscCall(HjSourcesDestroy(&search.sources));
  PetscCall(HjFlowDestroy(&search.flow));
  PetscFunctionReturn(status);
}
