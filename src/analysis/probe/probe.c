#include "analysis/probe/probe.h"

#include <errno.h>
#include <limits.h>

#include "analysis/geometry/fields.h"
#include "base/guard.h"
#include "io/csv.h"
#include "io/text.h"
#include "readout/readout.h"

#define NUM_BUCKETS 32768 // Of points that lie close together.
#define ROWS_PER_WRITE 512

typedef struct {
  HjStored stored;
  const char *points_path;
  HjTable points;
  HjReadout readout;

  // The columns after the point's own.
  int num_columns;
  HjFormula *formulas;
  const char **names;
  double *batch, **batch_columns; // Shape [num_columns][HJ_READOUT_SIZE].

  int width;
  double *rows;                   // Shape [num_rows][width]: the point, and then the columns.
  int *order;                     // Of the rows, as they are computed.
  int num_outside, first_outside; // Rows.
  int worst_in_time;              // The row that the interpolant's time error belongs to.
} Probe;

static void AddColumns(Probe *probe, int count, const HjNamedFormula columns[]) {
  for (int i = 0; i < count; i++) {
    // An output may be a dependent velocity, under its own name.
    bool is_listed = false;
    for (int k = 0; k < probe->num_columns; k++) is_listed |= strcmp(probe->names[k], columns[i].name) == 0;
    if (is_listed) continue;
    probe->batch_columns[probe->num_columns] = &probe->batch[(size_t)probe->num_columns * HJ_READOUT_SIZE];
    probe->names[probe->num_columns] = columns[i].name;
    probe->formulas[probe->num_columns++] = columns[i].formula;
  }
}

static PetscErrorCode ListColumns(Probe *probe) {
  PetscFunctionBeginUser;
  const HjStored *stored = &probe->stored;
  HjProblem problem = stored->problem;
  const size_t count = stored->layout.num_fields + problem->section.num_velocities + problem->num_outputs;
  PetscCall(PetscMalloc4(count, &probe->formulas, count, &probe->names, count * HJ_READOUT_SIZE, &probe->batch, count,
                         &probe->batch_columns));
  AddColumns(probe, stored->layout.num_fields, stored->fields);
  if (stored->is_auxiliary) PetscFunctionReturn(PETSC_SUCCESS);
  AddColumns(probe, problem->section.num_velocities, problem->section.velocities);
  AddColumns(probe, problem->num_outputs, problem->outputs);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double *GetRow(const Probe *probe, size_t row) { return &probe->rows[row * probe->width]; }

// Only time can lack a column, and is then the last.
static void CopyPoints(Probe *probe) {
  for (size_t row = 0; row < probe->points.num_rows; row++)
    for (int d = 0; d < probe->stored.layout.dim; d++) {
      const double *column = probe->points.columns[d];
      GetRow(probe, row)[d] = column ? column[row] : probe->stored.layout.axes[d].upper;
    }
}

// The box is cut into equal parts along each axis that has a column.
static void FindBuckets(const Probe *probe, int buckets[]) {
  const HjLayout *layout = &probe->stored.layout;
  const int parts = (int)pow(NUM_BUCKETS, 1.0 / PetscMax(layout->dim - !probe->points.columns[0], 1));
  for (int d = 0; d < layout->dim; d++) {
    const double *column = probe->points.columns[d], lower = layout->axes[d].lower;
    const double scale = parts / (layout->axes[d].upper - lower);
    for (size_t row = 0; column && row < probe->points.num_rows; row++) {
      const double part = (column[row] - lower) * scale;
      buckets[row] = buckets[row] * parts + (part > 0 && part < parts ? (int)part : 0);
    }
  }
}

// Points that follow each other then find their nodes in the processor's cache. They are sorted within runs that take
// about as much of it as a field, or the rows would be what it misses.
static PetscErrorCode SortRows(Probe *probe) {
  PetscFunctionBeginUser;
  const size_t num_rows = probe->points.num_rows;
  const size_t run = PetscMax(NUM_BUCKETS, HjLayoutCountNodes(&probe->stored.layout) / 16);
  int *starts, *buckets;
  PetscCall(PetscCalloc2(NUM_BUCKETS + 1, &starts, num_rows, &buckets));
  FindBuckets(probe, buckets);
  for (size_t first = 0; first < num_rows; first += run) {
    const size_t end = PetscMin(first + run, num_rows);
    memset(starts, 0, (NUM_BUCKETS + 1) * sizeof *starts);
    for (size_t row = first; row < end; row++) starts[buckets[row] + 1]++;
    for (int bucket = 0; bucket < NUM_BUCKETS; bucket++) starts[bucket + 1] += starts[bucket];
    for (size_t row = first; row < end; row++) probe->order[first + starts[buckets[row]]++] = (int)row;
  }
  PetscCall(PetscFree2(starts, buckets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void ComputeBatch(Probe *probe, int count, const int rows[], char message[]) {
  // The rows lie far apart. Fetched in one loop, their waits overlap.
  double points[HJ_READOUT_SIZE][HJ_MAX_AXES];
  for (int d = 0; d < probe->stored.layout.dim; d++)
    for (int k = 0; k < count; k++) points[k][d] = GetRow(probe, rows[k])[d];
  for (int k = 0; k < count; k++) {
    if (HjReadoutAddPoint(probe->readout, points[k], message)) {
      if (HjInterpolantNoteTimeError(probe->stored.interpolant, message)) probe->worst_in_time = rows[k];
    } else if (probe->num_outside++ == 0 || rows[k] < probe->first_outside) probe->first_outside = rows[k];
  }
  HjReadoutFinish(probe->readout, probe->batch_columns);
  for (int k = 0; k < count; k++)
    for (int c = 0; c < probe->num_columns; c++)
      GetRow(probe, rows[k])[probe->stored.layout.dim + c] = probe->batch_columns[c][k];
}

// All rows are computed before any is printed, so that a damaged result gives no table at all.
static PetscErrorCode ComputeRows(MPI_Comm comm, Probe *probe) {
  PetscFunctionBeginUser;
  const int num_rows = (int)probe->points.num_rows;
  probe->width = probe->stored.layout.dim + probe->num_columns;
  PetscCall(PetscMalloc2((size_t)num_rows * probe->width, &probe->rows, num_rows, &probe->order));
  CopyPoints(probe);
  PetscCall(HjReadoutCreate(&probe->stored, probe->num_columns, probe->formulas, &probe->readout));
  PetscCall(SortRows(probe));
  char message[HJ_MESSAGE_SIZE] = "", prefix[PATH_MAX];
  for (int first = 0; first < num_rows && !message[0]; first += HJ_READOUT_SIZE)
    ComputeBatch(probe, PetscMin(HJ_READOUT_SIZE, num_rows - first), &probe->order[first], message);
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  if (num_rows) {
    snprintf(prefix, sizeof prefix, "%s:%d: ", probe->points_path, probe->points.lines[probe->worst_in_time]);
    HjStoredRequireDenseSnapshots(&probe->stored, prefix, message);
  }
  PetscCall(HjErrorShare(comm, HJ_ERROR_INPUT, message));
  if (num_rows && probe->stored.is_auxiliary)
    PetscCall(HjEvaluateObstruction(&probe->stored, num_rows, probe->width, probe->rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintTable(const Probe *probe, FILE *table, char message[]) {
  PetscFunctionBeginUser;
  const HjLayout *layout = &probe->stored.layout;
  for (int d = 0; d < layout->dim; d++) fprintf(table, "%s%s", d ? "," : "", layout->axis_names[d]);
  for (int c = 0; c < probe->num_columns; c++) fprintf(table, ",%s", probe->names[c]);
  fputc('\n', table);
  char *text;
  const size_t num_rows = probe->points.num_rows;
  PetscCall(PetscMalloc1((size_t)ROWS_PER_WRITE * HJ_NUMBER_SIZE * probe->width, &text));
  for (size_t row = 0; row < num_rows && !ferror(table); row += ROWS_PER_WRITE) {
    const size_t count = PetscMin(ROWS_PER_WRITE, num_rows - row);
    (void)fwrite(text, 1, HjDecimalWriteRows(count, probe->width, GetRow(probe, row), text) - text, table);
  }
  if (fflush(table) || ferror(table))
    HjFail(message, "cannot write the table: %s; send the output elsewhere", strerror(errno));
  PetscCall(PetscFree(text));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void WarnOfOutsidePoints(const Probe *probe, FILE *warnings) {
  if (!warnings || !probe->num_outside) return;
  fprintf(warnings, "%s:%d: warning: this point is outside the result (", probe->points_path,
          probe->points.lines[probe->first_outside]);
  HjStoredPrintRanges(&probe->stored, warnings);
  fprintf(warnings, "); such points get nan: %d of %zu\n", probe->num_outside, probe->points.num_rows);
}

static PetscErrorCode Run(MPI_Comm comm, Probe *probe, const char *result_path, FILE *table, FILE *warnings) {
  PetscFunctionBeginUser;
  PetscCall(HjStoredOpen(comm, result_path, &probe->stored));
  const HjLayout *layout = &probe->stored.layout;
  PetscCall(HjTableRead(comm, probe->points_path, layout->dim, layout->axis_names, layout->has_time, &probe->points));
  PetscCall(ListColumns(probe));
  PetscCall(ComputeRows(comm, probe));
  PetscCall(HjRequireMemory(comm));

  int rank;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  char message[HJ_MESSAGE_SIZE] = "";
  if (rank == 0) PetscCall(PrintTable(probe, table, message));
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  if (rank == 0) HjStoredWarnIfPartial(&probe->stored, warnings);
  WarnOfOutsidePoints(probe, warnings);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjProbe(MPI_Comm comm, const char *result_path, const char *points_path, FILE *table, FILE *warnings) {
  PetscFunctionBeginUser;
  Probe probe = {.points_path = points_path};
  const PetscErrorCode outcome = Run(comm, &probe, result_path, table, warnings);
  PetscCall(PetscFree4(probe.formulas, probe.names, probe.batch, probe.batch_columns));
  PetscCall(PetscFree2(probe.rows, probe.order));
  PetscCall(HjReadoutDestroy(&probe.readout));
  PetscCall(HjTableDestroy(&probe.points));
  PetscCall(HjStoredClose(&probe.stored));
  PetscCall(outcome);
  PetscFunctionReturn(PETSC_SUCCESS);
}
