#include "analysis/probe.h"

#include <errno.h>
#include <float.h>
#include <math.h>

#include "analysis/interpolant.h"
#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "io/csv.h"
#include "io/text.h"
#include "problem/problem.h"

#define BATCH_SIZE 1024 // Points whose formulas are evaluated together.

// The error that interpolation between snapshots may have, as a share of the solution's size. Where a kink of S passes,
// the error falls only as fast as the spacing.
static const double time_tolerances[] = {[HJ_EQUATION_SECTION] = 1e-5, [HJ_EQUATION_SCALAR] = 1e-4};

typedef struct {
  HjReader reader;
  HjProblem problem;
  HjLayout layout; // Its fields are the unknowns.
  HjInterpolant interpolant;
  HjTable points;
  int num_slopes, slope_coordinates[HJ_MAX_COORDINATES];

  // The columns after the point's own are formulas of these inputs: the point, the unknowns and the slopes.
  int num_inputs, num_columns;
  HjFormula *variables, *formulas;
  const char **column_names;
  double *inputs, *columns; // Shapes [num_inputs][BATCH_SIZE] and [num_columns][num_rows].
  bool *is_outside;         // Shape [num_rows].

  // Of the rows between snapshots, the one that is interpolated worst.
  struct {
    bool is_found;
    size_t row;
    double error;
  } worst;
} Probe;

// The problem is parsed again, because it alone knows the velocities and the outputs.
static PetscErrorCode OpenResult(MPI_Comm comm, const char *path, Probe *probe) {
  PetscFunctionBeginUser;
  char message[HJ_MESSAGE_SIZE] = "";
  HjReaderOpen(path, &probe->reader, message);
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  const HjOrigin *origin = HjReaderGetOrigin(probe->reader);
  PetscCall(
      HjProblemParse(comm, path, origin->problem, origin->parameters[0] ? origin->parameters : NULL, &probe->problem));

  HjProblem problem = probe->problem;
  HjLayout *layout = &probe->layout;
  layout->has_time = problem->has_time;
  if (problem->has_time) layout->axis_names[layout->dim++] = problem->time.name;
  for (int i = 0; i < problem->num_coordinates; i++) layout->axis_names[layout->dim++] = problem->coordinates[i].name;
  PetscCall(PetscMalloc1(problem->num_unknowns, &layout->field_names));
  for (int i = 0; i < problem->num_unknowns; i++) layout->field_names[layout->num_fields++] = problem->unknowns[i].name;
  HjReaderGetAxes(probe->reader, layout, message);
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  PetscCall(HjInterpolantCreate(probe->reader, layout, &probe->interpolant));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsInOutputs(HjProblem problem, HjFormula variable) {
  for (int i = 0; i < problem->num_outputs; i++)
    if (HjDependsOn(problem->graph, problem->outputs[i].formula, 1, &variable)) return true;
  return false;
}

static PetscErrorCode ListInputs(Probe *probe) {
  PetscFunctionBeginUser;
  HjProblem problem = probe->problem;
  for (int i = 0; i < problem->num_coordinates && problem->equation == HJ_EQUATION_SCALAR; i++)
    if (IsInOutputs(problem, problem->scalar.gradient[i])) probe->slope_coordinates[probe->num_slopes++] = i;
  probe->num_inputs = probe->layout.dim + problem->num_unknowns + probe->num_slopes;
  PetscCall(PetscCalloc2(probe->num_inputs, &probe->variables, (size_t)probe->num_inputs * BATCH_SIZE, &probe->inputs));
  HjFormula *next = probe->variables;
  if (problem->has_time) *next++ = problem->time.variable;
  for (int i = 0; i < problem->num_coordinates; i++) *next++ = problem->coordinates[i].variable;
  for (int i = 0; i < problem->num_unknowns; i++) *next++ = problem->unknowns[i].formula;
  for (int i = 0; i < probe->num_slopes; i++) *next++ = problem->scalar.gradient[probe->slope_coordinates[i]];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void AddColumns(Probe *probe, int count, const HjNamedFormula columns[]) {
  for (int i = 0; i < count; i++) {
    // An output may be a dependent velocity, under its own name.
    bool is_listed = false;
    for (int k = 0; k < probe->num_columns; k++) is_listed |= strcmp(probe->column_names[k], columns[i].name) == 0;
    if (is_listed) continue;
    probe->column_names[probe->num_columns] = columns[i].name;
    probe->formulas[probe->num_columns++] = columns[i].formula;
  }
}

static PetscErrorCode ListColumns(Probe *probe) {
  PetscFunctionBeginUser;
  HjProblem problem = probe->problem;
  const int num_velocities = problem->section.num_velocities;
  const size_t count = problem->num_unknowns + num_velocities + problem->num_outputs, num_rows = probe->points.num_rows;
  PetscCall(PetscMalloc4(count, &probe->formulas, count, &probe->column_names, count * num_rows, &probe->columns,
                         num_rows, &probe->is_outside));
  AddColumns(probe, problem->num_unknowns, problem->unknowns);
  AddColumns(probe, num_velocities, problem->section.velocities);
  AddColumns(probe, problem->num_outputs, problem->outputs);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Only time can lack a column, and is then the last.
static double GetCoordinate(const Probe *probe, size_t row, int axis) {
  const double *column = probe->points.columns[axis];
  return column ? column[row] : probe->layout.axes[axis].upper;
}

static void NoteTimeError(Probe *probe, size_t row, char message[]) {
  for (int f = 0; f < probe->layout.num_fields; f++) {
    const double error = HjInterpolantEstimateTimeError(probe->interpolant, f, message);
    if (probe->worst.is_found && error <= probe->worst.error) continue;
    probe->worst.is_found = true;
    probe->worst.row = row;
    probe->worst.error = error;
  }
}

static void InterpolateRow(Probe *probe, size_t row, char message[]) {
  const HjLayout *layout = &probe->layout;
  double point[HJ_MAX_AXES];
  for (int d = 0; d < layout->dim; d++) point[d] = GetCoordinate(probe, row, d);
  probe->is_outside[row] = !HjInterpolantMoveTo(probe->interpolant, point);
  if (probe->is_outside[row]) return;
  if (HjInterpolantIsBetweenSnapshots(probe->interpolant)) NoteTimeError(probe, row, message);

  double *input = &probe->inputs[row % BATCH_SIZE];
  for (int d = 0; d < layout->dim; d++, input += BATCH_SIZE) *input = point[d];
  for (int f = 0; f < layout->num_fields; f++, input += BATCH_SIZE)
    *input = HjInterpolantGetValue(probe->interpolant, f, message);
  for (int i = 0; i < probe->num_slopes; i++, input += BATCH_SIZE)
    *input = HjInterpolantGetSlope(probe->interpolant, 0, layout->has_time + probe->slope_coordinates[i], message);
}

// All rows are computed before any is printed, so that a damaged result gives no table at all.
static PetscErrorCode ComputeColumns(MPI_Comm comm, Probe *probe) {
  PetscFunctionBeginUser;
  const size_t num_rows = probe->points.num_rows;
  const double **inputs;
  double **outputs;
  PetscCall(PetscMalloc2(probe->num_inputs, &inputs, probe->num_columns, &outputs));
  for (size_t i = 0; i < (size_t)probe->num_inputs; i++) inputs[i] = &probe->inputs[i * BATCH_SIZE];
  HjEvaluator evaluator = HjEvaluatorCreate(probe->problem->graph, probe->num_inputs, probe->variables,
                                            probe->num_columns, probe->formulas);
  char message[HJ_MESSAGE_SIZE] = "";
  for (size_t first = 0; first < num_rows && !message[0]; first += BATCH_SIZE) {
    const size_t count = PetscMin(BATCH_SIZE, num_rows - first);
    for (size_t row = first; row < first + count; row++) InterpolateRow(probe, row, message);
    for (int c = 0; c < probe->num_columns; c++) outputs[c] = &probe->columns[c * num_rows + first];
    HjEvaluatorRun(evaluator, count, inputs, outputs);
  }
  HjEvaluatorDestroy(&evaluator);
  PetscCall(PetscFree2(inputs, outputs));
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The estimate is the last term of a series whose k-th term is about size (c h)^k, for the spacing h of the snapshots.
// The margin covers other points, and times near the ends of the range, where the same spacing gives a larger term.
static double SuggestSnapshots(int snapshots, double error_share, double tolerance) {
  const int degree = HJ_TIME_WIDTH - 1;
  const double margin = 2.5, ratio = pow(error_share, 1.0 / PetscMin(snapshots, degree)) / pow(tolerance, 1.0 / degree);
  return fmax(ceil(margin * ratio * snapshots), 3 * degree);
}

static void RequireDenseSnapshots(const Probe *probe, const char *result_path, const char *points_path,
                                  char message[]) {
  if (!probe->worst.is_found) return;
  const HjAxis *times = &probe->layout.axes[0];
  const double share = probe->worst.error / fmax(HjInterpolantGetSize(probe->interpolant), DBL_MIN);
  const double tolerance = time_tolerances[probe->problem->equation];
  // With fewer, a motion that has come back to where it began would pass for rest.
  if (times->num_nodes >= HJ_TIME_WIDTH && share <= tolerance) return;
  const double time = GetCoordinate(probe, probe->worst.row, 0);
  const int snapshots = times->num_nodes - 1;
  const int before = PetscMin((int)((time - times->lower) / HjAxisGetSpacing(times)), snapshots - 1);
  HjFail(message,
         "%s:%d: t = %.12g lies between the stored times %.12g and %.12g, and those of %s are too far apart to "
         "interpolate; ask for a stored time, or solve again with -snapshots %.0f or more",
         points_path, probe->points.lines[probe->worst.row], time, HjAxisGetCoordinate(times, before),
         HjAxisGetCoordinate(times, before + 1), result_path, SuggestSnapshots(snapshots, share, tolerance));
}

static void PrintRow(const Probe *probe, size_t row, FILE *table) {
  for (int d = 0; d < probe->layout.dim; d++) {
    char text[HJ_NUMBER_SIZE];
    if (d > 0) fputc(',', table);
    fputs(HjFormatNumber(GetCoordinate(probe, row, d), text), table);
  }
  for (int c = 0; c < probe->num_columns; c++) {
    const double value = probe->columns[c * probe->points.num_rows + row];
    if (probe->is_outside[row] || isnan(value)) fputs(",nan", table);
    else fprintf(table, ",%.*g", DBL_DECIMAL_DIG, value);
  }
  fputc('\n', table);
}

static void PrintTable(const Probe *probe, FILE *table, char message[]) {
  for (int d = 0; d < probe->layout.dim; d++) fprintf(table, "%s%s", d ? "," : "", probe->layout.axis_names[d]);
  for (int c = 0; c < probe->num_columns; c++) fprintf(table, ",%s", probe->column_names[c]);
  fputc('\n', table);
  for (size_t row = 0; row < probe->points.num_rows; row++) PrintRow(probe, row, table);
  if (fflush(table) || ferror(table))
    HjFail(message, "cannot write the table: %s; send the output elsewhere", strerror(errno));
}

static void PrintRanges(const Probe *probe, FILE *warnings) {
  for (int d = 0; d < probe->layout.dim; d++) {
    const HjAxis *axis = &probe->layout.axes[d];
    fprintf(warnings, "%s%s ", d ? ", " : "", probe->layout.axis_names[d]);
    if (axis->is_periodic) fputs("periodic", warnings);
    else fprintf(warnings, "from %.12g to %.12g", axis->lower, axis->upper);
  }
}

static void WarnIfPartial(const Probe *probe, const char *result_path, FILE *warnings) {
  if (strcmp(HjReaderGetStatus(probe->reader), HJ_STATUS_CAUSTIC) != 0) return;
  fprintf(warnings, "%s: warning: the result is partial, because its solve met a caustic; it holds ", result_path);
  PrintRanges(probe, warnings);
  fputc('\n', warnings);
}

static void WarnOfOutsidePoints(const Probe *probe, const char *points_path, FILE *warnings) {
  size_t count = 0, first = 0;
  for (size_t row = 0; row < probe->points.num_rows; row++)
    if (probe->is_outside[row] && count++ == 0) first = row;
  if (count == 0) return;
  fprintf(warnings, "%s:%d: warning: this point is outside the result (", points_path, probe->points.lines[first]);
  PrintRanges(probe, warnings);
  fprintf(warnings, "); such points get nan: %zu of %zu\n", count, probe->points.num_rows);
}

static PetscErrorCode Run(MPI_Comm comm, Probe *probe, const char *result_path, const char *points_path, FILE *table,
                          FILE *warnings) {
  PetscFunctionBeginUser;
  PetscCall(OpenResult(comm, result_path, probe));
  const HjLayout *layout = &probe->layout;
  PetscCall(HjTableRead(comm, points_path, layout->dim, layout->axis_names, layout->has_time ? 1 : 0, &probe->points));
  PetscCall(ListInputs(probe));
  PetscCall(ListColumns(probe));
  PetscCall(ComputeColumns(comm, probe));

  int rank;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  char message[HJ_MESSAGE_SIZE] = "";
  RequireDenseSnapshots(probe, result_path, points_path, message);
  PetscCall(HjErrorShare(comm, HJ_ERROR_INPUT, message));
  if (rank == 0) PrintTable(probe, table, message);
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  if (rank == 0) WarnIfPartial(probe, result_path, warnings);
  WarnOfOutsidePoints(probe, points_path, warnings);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjProbe(MPI_Comm comm, const char *result_path, const char *points_path, FILE *table, FILE *warnings) {
  PetscFunctionBeginUser;
  Probe probe = {0};
  const PetscErrorCode outcome = Run(comm, &probe, result_path, points_path, table, warnings);
  PetscCall(PetscFree4(probe.formulas, probe.column_names, probe.columns, probe.is_outside));
  PetscCall(PetscFree2(probe.variables, probe.inputs));
  PetscCall(HjTableDestroy(&probe.points));
  PetscCall(HjInterpolantDestroy(&probe.interpolant));
  PetscCall(PetscFree(probe.layout.field_names));
  if (probe.problem) PetscCall(HjProblemDestroy(&probe.problem));
  HjReaderClose(&probe.reader);
  PetscCall(outcome);
  PetscFunctionReturn(PETSC_SUCCESS);
}
