// The ranks trace a round of bundles and print it in order, and then the next. Bundles do not depend on the number of
// ranks, and so neither does the table.
#include "analysis/trace/trace.h"

#include <errno.h>

#include "analysis/trace/report.h"
#include "base/guard.h"
#include "base/options.h"
#include "io/text.h"

enum { DEFAULT_SAMPLES = 100, MAX_SAMPLES = 10000000 };
enum { OPTIMAL_PATHS = 4 }; // Per bundle: few, since each kink that one of them meets shortens the steps of all.
enum { ROUND_NUMBERS = 1 << 22, TEXT_SIZE = 1 << 16 }; // What a rank holds at a time.

typedef struct {
  MPI_Comm comm;
  int rank, num_ranks;
  HjStored stored;
  HjProblem problem; // Unless the result holds it.
  HjDynamics dynamics;
  HjStarts starts;
  HjColumns columns;
  HjTracerRecipe recipe;
  HjPathTracer tracer;
  HjTraceReport report;

  size_t width, round_bundles; // Paths per bundle, and bundles per rank and round.
  size_t num_paths;            // Of this rank, in this round.
  HjPath *paths;
  double *rows;
  char *text;
  FILE *spool; // On the first rank: rows that wait for the last round.
} Trace;

static PetscErrorCode Open(Trace *self, const char *path, const char *parameters) {
  PetscFunctionBeginUser;
  bool is_result;
  PetscCall(HjIsResultFile(self->comm, path, &is_result));
  if (!is_result) {
    PetscCall(HjProblemReadSystem(self->comm, path, parameters, &self->problem));
    PetscCall(HjDynamicsCreate(self->problem, NULL, &self->dynamics));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCheck(!parameters, self->comm, HJ_ERROR_INPUT,
             "-set cannot change the parameters of a result; solve again with them, or trace the problem file");
  PetscCall(HjStoredOpen(self->comm, path, &self->stored));
  PetscCheck(!self->stored.is_auxiliary, self->comm, HJ_ERROR_INPUT,
             "%s holds no solution to follow; give a result of solve, or the problem file", path);
  PetscCall(HjDynamicsCreate(self->stored.problem, &self->stored, &self->dynamics));
  PetscCall(HjGuideCreate(&self->stored, &self->dynamics, &self->recipe.guide));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Allocate(Trace *self) {
  PetscFunctionBeginUser;
  const size_t path_numbers = (size_t)(self->recipe.samples + 1) * (size_t)self->columns.count;
  const size_t room = PetscMax(ROUND_NUMBERS / path_numbers, 1);
  const size_t guided =
      self->dynamics.problem->equation == HJ_EQUATION_SCALAR ? OPTIMAL_PATHS : (size_t)HJ_GUIDED_PATHS;
  self->width = PetscMin(room, self->recipe.guide ? guided : (size_t)HJ_FREE_PATHS);
  self->round_bundles = room / self->width;
  const size_t most = PetscMin(self->round_bundles * self->width, self->starts.count);
  const size_t text_size = TEXT_SIZE + (size_t)(self->columns.count + 1) * (HJ_NUMBER_SIZE + 1);
  PetscCall(PetscMalloc3(most, &self->paths, most * path_numbers, &self->rows, text_size, &self->text));
  for (size_t n = 0; n < most; n++) self->paths[n].rows = self->rows + n * path_numbers;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Prepare(Trace *self, const char *path, const HjTraceOptions *options) {
  PetscFunctionBeginUser;
  PetscCheck(options->samples >= 0 && options->samples <= MAX_SAMPLES, self->comm, HJ_ERROR_INPUT,
             "-samples %d: expected a number of rows from 1 to %d", options->samples, MAX_SAMPLES);
  bool has_range;
  PetscCall(HjHasAnyOption(NULL, (const char *[]){"-ts_max_time", "-ts_init_time", NULL}, &has_range));
  PetscCheck(!has_range, self->comm, HJ_ERROR_INPUT,
             "-ts_max_time and -ts_init_time do not apply; give -until, and t in -from");
  PetscCall(Open(self, path, options->parameters));
  const bool is_guided = self->recipe.guide;
  PetscCall(HjStartsRead(self->comm, &self->dynamics, is_guided ? &self->stored : NULL, options, &self->starts));
  PetscCall(HjColumnsCreate(&self->dynamics, options->has_diagnostics, is_guided, &self->columns));
  self->recipe.starts = &self->starts;
  self->recipe.columns = &self->columns;
  self->recipe.samples = options->samples ? options->samples : DEFAULT_SAMPLES;
  PetscCall(HjPathTracerCreate(self->comm, &self->recipe, &self->tracer));
  PetscCall(HjTraceReportCreate(&self->recipe, &self->report));
  PetscCall(Allocate(self));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double *GetRow(const Trace *self, const HjPath *path, int row) {
  return path->rows + (size_t)row * (size_t)self->columns.count;
}

// A path that is printed from its source on starts there at t = 0.
static void CountFromSource(const Trace *self, HjPath *path) {
  const double origin = path->fortune.end.time;
  for (int row = 0; row < path->num_rows; row++) GetRow(self, path, row)[HJ_ROW_TIME] -= origin;
  path->fortune.end.time -= origin;
  path->fortune.pole.time -= origin;
}

static PetscErrorCode TraceBundles(Trace *self, size_t first_bundle, size_t end_bundle) {
  PetscFunctionBeginUser;
  const size_t first = first_bundle * self->width, end = PetscMin(end_bundle * self->width, self->starts.count);
  self->num_paths = end > first ? end - first : 0;
  for (size_t n = 0; n < self->num_paths; n++) self->paths[n].index = first + n;
  for (size_t n = 0; n < self->num_paths; n += self->width)
    PetscCall(HjPathTracerRun(self->tracer, (int)PetscMin(self->width, self->num_paths - n), &self->paths[n]));
  for (size_t n = 0; n < self->num_paths; n++) {
    if (self->starts.is_open && self->starts.is_reversed) CountFromSource(self, &self->paths[n]);
    HjTraceReportAdd(self->report, &self->paths[n]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RequireSoundResult(Trace *self) {
  PetscFunctionBeginUser;
  char message[HJ_MESSAGE_SIZE] = "";
  PetscCall(HjErrorShare(self->comm, HJ_ERROR_FILE, HjGuideGetMessage(self->recipe.guide)));
  if (!self->starts.has_table) {
    int code = (int)HjTraceReportRefuseStart(self->report, message);
    PetscCallMPI(MPI_Bcast(&code, 1, MPI_INT, 0, self->comm));
    PetscCall(HjErrorShare(self->comm, (PetscErrorCode)code, message));
  }
  HjStoredRequireDenseSnapshots(&self->stored, "on the path, ", message);
  PetscCall(HjErrorShare(self->comm, HJ_ERROR_INPUT, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void PrintHeader(const Trace *self, FILE *table) {
  if (self->starts.has_table) (void)fputs("path,", table);
  for (int c = 0; c < self->columns.num_printed; c++) {
    const char *name = self->columns.names[c];
    const bool is_taken = self->starts.has_table && strcmp(name, "path") == 0;
    (void)fprintf(table, "%s%c", is_taken ? "path.1" : name, c + 1 < self->columns.num_printed ? ',' : '\n');
  }
}

static char *WriteRow(const Trace *self, const HjPath *path, int index, char *next) {
  const double *row = GetRow(self, path, self->starts.is_reversed ? path->num_rows - 1 - index : index);
  if (self->starts.has_table) {
    next = HjDecimalWrite((double)(path->index + 1), next);
    *next++ = ',';
  }
  for (int c = 0; c < self->columns.num_printed; c++) {
    next = HjDecimalWrite(row[c] + 0.0, next); // No "-0".
    *next++ = ',';
  }
  next[-1] = '\n';
  *next = '\0';
  return next;
}

static PetscErrorCode RequireWritten(const Trace *self, FILE *table) {
  PetscFunctionBeginUser;
  char message[HJ_MESSAGE_SIZE] = "";
  if (self->rank == 0 && (!table || fflush(table) || ferror(table)))
    HjFail(message, "cannot write the table: %s; %s", strerror(errno),
           table == self->spool ? "make room for temporary files, or give fewer starts" : "send the output elsewhere");
  PetscCall(HjErrorShare(self->comm, HJ_ERROR_FILE, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintPaths(const Trace *self, FILE *table) {
  PetscFunctionBeginUser;
  char *next = self->text;
  for (size_t n = 0; n < self->num_paths; n++)
    for (int row = 0; row < self->paths[n].num_rows; row++) {
      next = WriteRow(self, &self->paths[n], row, next);
      if (next - self->text < TEXT_SIZE && (n + 1 < self->num_paths || row + 1 < self->paths[n].num_rows)) continue;
      if (self->rank == 0) (void)fputs(self->text, table);
      else PetscCall(PetscSynchronizedFPrintf(self->comm, table, "%s", self->text));
      next = self->text;
    }
  PetscCall(PetscSynchronizedFlush(self->comm, table));
  PetscCall(RequireWritten(self, table));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OpenSpool(Trace *self) {
  if (self->rank == 0) self->spool = tmpfile();
  return RequireWritten(self, self->spool);
}

static PetscErrorCode PrintSpool(const Trace *self, FILE *table) {
  if (self->spool && fseek(self->spool, 0, SEEK_SET) == 0)
    for (size_t length = TEXT_SIZE; length == TEXT_SIZE;) {
      length = fread(self->text, 1, TEXT_SIZE, self->spool);
      (void)fwrite(self->text, 1, length, table);
    }
  return RequireWritten(self, table);
}

static PetscErrorCode Run(Trace *self, const char *path, const HjTraceOptions *options, FILE *table, FILE *report) {
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(self->comm, &self->rank));
  PetscCallMPI(MPI_Comm_size(self->comm, &self->num_ranks));
  PetscCall(Prepare(self, path, options));
  const size_t num_bundles = (self->starts.count + self->width - 1) / self->width;
  const size_t num_ranks = (size_t)self->num_ranks, rank = (size_t)self->rank;
  // Any round may find the snapshots too far apart, and a refusal must leave no rows.
  const bool is_spooled = self->stored.layout.has_time && num_bundles > num_ranks * self->round_bundles;
  if (is_spooled) PetscCall(OpenSpool(self));
  FILE *rows = self->spool ? self->spool : table;
  for (size_t done = 0; done < num_bundles; done += num_ranks * self->round_bundles) {
    const size_t each = PetscMin(self->round_bundles, (num_bundles - done + num_ranks - 1) / num_ranks);
    PetscCall(TraceBundles(self, done + rank * each, done + (rank + 1) * each));
    PetscCall(HjRequireMemory(self->comm));
    if (self->recipe.guide) PetscCall(RequireSoundResult(self));
    if (done == 0 && rank == 0) PrintHeader(self, rows);
    PetscCall(PrintPaths(self, rows));
  }
  if (is_spooled) PetscCall(PrintSpool(self, table));
  if (self->recipe.guide && rank == 0) HjStoredWarnIfPartial(&self->stored, report);
  PetscCall(HjTraceReportConclude(self->comm, self->report, report));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTraceRun(MPI_Comm comm, const char *path, const HjTraceOptions *options, FILE *table, FILE *report) {
  PetscFunctionBeginUser;
  Trace self = {.comm = comm};
  const PetscErrorCode outcome = Run(&self, path, options, table, report);
  if (self.spool) (void)fclose(self.spool);
  PetscCall(PetscFree3(self.paths, self.rows, self.text));
  PetscCall(HjTraceReportDestroy(&self.report));
  PetscCall(HjPathTracerDestroy(&self.tracer));
  PetscCall(HjColumnsDestroy(&self.columns));
  PetscCall(HjStartsDestroy(&self.starts));
  PetscCall(HjGuideDestroy(&self.recipe.guide));
  PetscCall(HjDynamicsDestroy(&self.dynamics));
  PetscCall(HjProblemDestroy(&self.problem));
  PetscCall(HjStoredClose(&self.stored));
  PetscCall(outcome);
  PetscFunctionReturn(PETSC_SUCCESS);
}
