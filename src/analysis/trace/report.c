#include "analysis/trace/report.h"

#include "io/text.h"
#include "solvers/boundary.h"

// Largest magnitudes over the rows of all paths. Each conserved quantity adds its change.
enum { BALANCE, WORK, DRIFT, UNKNOWNS, CONSERVED };

struct HjTraceReport_ {
  HjTracerRecipe recipe;
  const HjDynamics *dynamics;
  double counts[HJ_NUM_EVENT_KINDS], firsts[HJ_NUM_EVENT_KINDS]; // Of paths, and the first one's index.
  char texts[HJ_NUM_EVENT_KINDS][HJ_MESSAGE_SIZE];               // About that one.
  int num_gauges;
  double *gauges;
  double *first_row, *last_row; // Of path 0.
};

static const struct {
  const char *deed, *remark;
} phrases[] = {
    [HJ_EVENT_SOURCE] = {"reaches a source", ""},
    [HJ_EVENT_BOUNDARY] = {"reaches the face", ""},
    [HJ_EVENT_REST] = {"comes to rest", "; S falls no further, though no source is there"},
    [HJ_EVENT_FACE] = {"leaves the box through", ""},
    [HJ_EVENT_LAST_TIME] = {"leaves the time range of the result", ""},
    [HJ_EVENT_OBSTACLE] = {"runs into an obstacle", ""},
    [HJ_EVENT_CAUSTIC] = {"is cut short by a caustic",
                          "; there is no section beyond it, but the problem file can be traced with the momenta"},
    [HJ_EVENT_STEP_LIMIT] = {"runs out of steps", "; raise -ts_max_steps, or leave it out"},
    [HJ_EVENT_FAILURE] = {"cannot be continued", "; it blows up, its formulas are not finite, it is stiff (try "
                                                 "-ts_type rosw), or it slides along a jump in a force, which "
                                                 "-ts_adapt_dt_min STEP steps over"},
    [HJ_EVENT_OUTSIDE] = {"starts outside the result", ""},
    [HJ_EVENT_UNREACHED] = {"starts in an obstacle or where no path arrives", ""},
    [HJ_EVENT_POLE] = {"passes over or beside a pole of", ""},
    [HJ_EVENT_KINK] = {"meets a kink of S", "; where other paths meet it, it is optimal no longer"},
};

PetscErrorCode HjTraceReportCreate(const HjTracerRecipe *recipe, HjTraceReport *report) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(report));
  HjTraceReport self = *report;
  self->recipe = *recipe;
  self->dynamics = recipe->starts->dynamics;
  self->num_gauges = CONSERVED + self->dynamics->problem->num_conserved;
  for (int kind = 0; kind < HJ_NUM_EVENT_KINDS; kind++) self->firsts[kind] = INFINITY;
  const int num_columns = recipe->columns->count;
  PetscCall(PetscCalloc3(self->num_gauges, &self->gauges, num_columns, &self->first_row, num_columns, &self->last_row));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTraceReportDestroy(HjTraceReport *report) {
  PetscFunctionBeginUser;
  if (*report) PetscCall(PetscFree3((*report)->gauges, (*report)->first_row, (*report)->last_row));
  PetscCall(PetscFree(*report));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define APPEND(text, ...) HjAppend(text, HJ_MESSAGE_SIZE, __VA_ARGS__)

static void DescribeEvent(HjTraceReport self, const HjPath *path, const HjEvent *event, const double last[],
                          char text[]) {
  const HjEventKind kind = event->kind;
  const char *name = HjDynamicsGetName(self->dynamics, event->row);
  if (self->recipe.starts->has_table) APPEND(text, "path %zu", path->index + 1);
  else APPEND(text, "the path");
  APPEND(text, "%s %s", self->recipe.starts->is_reversed && kind < HJ_EVENT_OUTSIDE ? ", traced back," : "",
         phrases[kind].deed);
  if (kind == HJ_EVENT_FACE || kind == HJ_EVENT_BOUNDARY) APPEND(text, " %s%s", name, HjSideGetSuffix(event->side));
  if (kind == HJ_EVENT_POLE) APPEND(text, " %s", name);
  APPEND(text, event == &path->fortune.end ? " at t = %.10g" : " near t = %.3g", event->time);
  for (int row = HJ_ROW_COORDINATES; row < self->dynamics->momenta && event == &path->fortune.end; row++)
    APPEND(text, ", %s = %.10g", HjDynamicsGetName(self->dynamics, row), last[row]);
  if (kind <= HJ_EVENT_BOUNDARY) APPEND(text, "; it takes %.10g", fabs(last[HJ_ROW_TIME] - path->rows[HJ_ROW_TIME]));
  if (kind == HJ_EVENT_OUTSIDE) {
    const HjAxis *axis = HjGuideGetAxis(self->recipe.guide, event->row);
    APPEND(text, "; keep %s between %.10g and %.10g", name, fmin(axis->lower, axis->upper),
           fmax(axis->lower, axis->upper));
  }
  APPEND(text, "%s", phrases[kind].remark);
}

// A NaN is passed over.
static void Raise(double *gauge, double value) {
  if (fabs(value) > *gauge) *gauge = fabs(value);
}

static void Measure(HjTraceReport self, const double first[], const double row[]) {
  const HjColumns *columns = self->recipe.columns;
  Raise(&self->gauges[BALANCE], row[columns->hamiltonian] - first[columns->hamiltonian] - row[columns->work]);
  Raise(&self->gauges[WORK], row[columns->work]);
  Raise(&self->gauges[DRIFT], row[columns->drift]);
  for (int c = self->dynamics->momenta; c < self->dynamics->action; c++) Raise(&self->gauges[UNKNOWNS], row[c]);
  for (int n = CONSERVED, c = columns->conserved; n < self->num_gauges; n++, c++)
    Raise(&self->gauges[n], row[c] - first[c]);
}

void HjTraceReportAdd(HjTraceReport report, const HjPath *path) {
  const size_t width = (size_t)report->recipe.columns->count;
  const double *last = path->rows + (size_t)(path->num_rows - 1) * width;
  const HjEvent *events[] = {&path->fortune.end, &path->fortune.pole, &path->fortune.kink};
  for (int n = 0; n < 3; n++) {
    const HjEventKind kind = events[n]->kind;
    if (!kind || report->counts[kind]++ > 0) continue;
    report->firsts[kind] = (double)path->index;
    DescribeEvent(report, path, events[n], last, report->texts[kind]);
  }
  const double *last_sound = path->fortune.end.kind == HJ_EVENT_FAILURE && path->num_rows > 1 ? last - width : last;
  for (const double *row = path->rows; row <= last_sound; row += width) Measure(report, path->rows, row);
  if (path->index > 0) return;
  memcpy(report->first_row, path->rows, width * sizeof *last);
  memcpy(report->last_row, last_sound, width * sizeof *last);
}

PetscErrorCode HjTraceReportRefuseStart(HjTraceReport report, char message[]) {
  const bool is_outside = report->counts[HJ_EVENT_OUTSIDE] > 0;
  APPEND(message, "%s", report->texts[is_outside ? HJ_EVENT_OUTSIDE : HJ_EVENT_UNREACHED]);
  return is_outside ? HJ_ERROR_INPUT : HJ_ERROR_NO_SOLUTION;
}

// Afterwards all ranks have the totals, and the text of the first path of each kind.
static PetscErrorCode Merge(MPI_Comm comm, HjTraceReport self) {
  PetscFunctionBeginUser;
  double firsts[HJ_NUM_EVENT_KINDS];
  PetscCallMPI(MPI_Allreduce(self->firsts, firsts, HJ_NUM_EVENT_KINDS, MPI_DOUBLE, MPI_MIN, comm));
  for (int kind = 0; kind < HJ_NUM_EVENT_KINDS; kind++)
    if (self->firsts[kind] > firsts[kind]) memset(self->texts[kind], 0, sizeof self->texts[kind]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, self->texts, sizeof self->texts, MPI_BYTE, MPI_BOR, comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, self->counts, HJ_NUM_EVENT_KINDS, MPI_DOUBLE, MPI_SUM, comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, self->gauges, self->num_gauges, MPI_DOUBLE, MPI_MAX, comm));
  for (int kind = 0; kind < HJ_NUM_EVENT_KINDS; kind++)
    if (self->counts[kind] > 0 && self->recipe.starts->has_table)
      APPEND(self->texts[kind], " (%.0f of %zu paths)", self->counts[kind], self->recipe.starts->count);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void PrintGauges(HjTraceReport self, FILE *file) {
  const HjColumns *columns = self->recipe.columns;
  const double *gauges = self->gauges, *first = self->first_row, *last = self->last_row;
  const bool is_lone = self->recipe.starts->count == 1;
  if (self->recipe.guide && self->dynamics->problem->equation == HJ_EQUATION_SCALAR)
    (void)fprintf(file, "drift from the graph: at most %.1e in S\n", gauges[DRIFT]);
  else if (self->recipe.guide)
    (void)fprintf(file, "drift from the graph: at most %.1e, in momenta of up to %.3g\n", gauges[DRIFT],
                  gauges[UNKNOWNS]);
  if (is_lone)
    (void)fprintf(file,
                  "energy balance: holds to %.1e; H goes from %.10g to %.10g, and the dissipation term adds %.3g\n",
                  gauges[BALANCE], first[columns->hamiltonian], last[columns->hamiltonian], last[columns->work]);
  else
    (void)fprintf(file, "energy balance: holds to %.1e; the dissipation term changes H by up to %.3g\n",
                  gauges[BALANCE], gauges[WORK]);
  for (int n = CONSERVED, c = columns->conserved; n < self->num_gauges; n++, c++) {
    (void)fprintf(file, "conserved %s: changes by at most %.1e", columns->names[c], gauges[n]);
    if (is_lone) (void)fprintf(file, " from %.10g", first[c]);
    (void)fputc('\n', file);
  }
}

PetscErrorCode HjTraceReportConclude(MPI_Comm comm, HjTraceReport report, FILE *file) {
  PetscFunctionBeginUser;
  int rank;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(Merge(comm, report));
  int fatal = HJ_EVENT_FAILURE;
  while (fatal > HJ_EVENT_CAUSTIC && report->counts[fatal] == 0) fatal--;
  if (rank == 0 && file) {
    PrintGauges(report, file);
    for (int kind = HJ_NUM_EVENT_KINDS - 1; kind > 0; kind--)
      if (report->counts[kind] > 0 && kind != fatal) (void)fprintf(file, "%s\n", report->texts[kind]);
  }
  PetscCheck(report->counts[fatal] == 0, comm, HJ_ERROR_NO_SOLUTION, "%s", report->texts[fatal]);
  PetscFunctionReturn(PETSC_SUCCESS);
}
