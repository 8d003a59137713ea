#include "readout/stored.h"

#include <float.h>
#include <math.h>

#include "io/text.h"

// The error that interpolation between snapshots may have, as a share of the solution's size. Where a kink of S passes,
// the error falls only as fast as the spacing.
static const double time_tolerances[] = {[HJ_EQUATION_SECTION] = 1e-5, [HJ_EQUATION_SCALAR] = 1e-4};

static bool LooksLikeResult(const char *path) {
  char start[4] = "";
  FILE *file = fopen(path, "rb");
  const bool is_read = file && fread(start, sizeof start, 1, file) == 1;
  if (file) (void)fclose(file);
  const char *ending = strrchr(path, '.');
  return (is_read && memcmp(start, "\211HDF", sizeof start) == 0) || (ending && strcmp(ending, ".h5") == 0);
}

PetscErrorCode HjIsResultFile(MPI_Comm comm, const char *path, bool *is_result) {
  PetscFunctionBeginUser;
  int rank;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  int verdict = rank == 0 && LooksLikeResult(path);
  PetscCallMPI(MPI_Bcast(&verdict, 1, MPI_INT, 0, comm));
  *is_result = verdict;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Auxiliary fields may lack some of the problem's axes.
static void AddAxis(HjStored *stored, const HjCoordinate *coordinate) {
  HjLayout *layout = &stored->layout;
  if (layout->dim == HJ_MAX_AXES || (stored->is_auxiliary && !HjReaderHasDataset(stored->reader, coordinate->name)))
    return;
  stored->axis_variables[layout->dim] = coordinate->variable;
  layout->axis_names[layout->dim++] = coordinate->name;
}

static PetscErrorCode ListFields(HjStored *stored) {
  PetscFunctionBeginUser;
  HjProblem problem = stored->problem;
  HjLayout *layout = &stored->layout;
  layout->num_fields = stored->is_auxiliary ? HjReaderCountFields(stored->reader) : problem->num_unknowns;
  PetscCall(PetscMalloc2(layout->num_fields, &layout->field_names, layout->num_fields, &stored->fields));
  for (int f = 0; f < layout->num_fields; f++) {
    stored->fields[f] = !stored->is_auxiliary ? problem->unknowns[f]
                                              : (HjNamedFormula){.name = HjReaderGetFieldName(stored->reader, f),
                                                                 .formula = HjVariable(problem->graph)};
    layout->field_names[f] = stored->fields[f].name;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateInterpolant(HjStored *stored) {
  PetscFunctionBeginUser;
  HjProblem problem = stored->problem;
  const bool is_scalar = !stored->is_auxiliary && problem->equation == HJ_EQUATION_SCALAR;
  PetscCall(HjInterpolantCreate(stored->reader, &stored->layout, is_scalar, &stored->interpolant));
  for (int i = 0; is_scalar && i < problem->scalar.num_sources; i++) {
    const HjArrivalSource *source = &problem->scalar.sources[i];
    if (source->point) PetscCall(HjInterpolantAddCone(stored->interpolant, HjSourceGetCone(problem, source)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The problem is parsed again, because it alone knows the velocities and the outputs.
PetscErrorCode HjStoredOpen(MPI_Comm comm, const char *path, HjStored *stored) {
  PetscFunctionBeginUser;
  *stored = (HjStored){.path = path};
  char message[HJ_MESSAGE_SIZE] = "";
  HjReaderOpen(path, &stored->reader, message);
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  const HjOrigin *origin = HjReaderGetOrigin(stored->reader);
  const char *parameters = origin->parameters[0] ? origin->parameters : NULL;
  stored->is_auxiliary = origin->is_auxiliary;
  PetscCall(HjProblemParseStored(comm, path, origin->problem, parameters, path, &stored->problem));

  HjProblem problem = stored->problem;
  if (problem->has_time) AddAxis(stored, &problem->time);
  stored->layout.has_time = stored->layout.dim > 0;
  for (int i = 0; i < problem->num_coordinates; i++) AddAxis(stored, &problem->coordinates[i]);
  PetscCall(ListFields(stored));
  if (!stored->layout.num_fields) HjFail(message, "%s holds no fields; give a file that 'hamjac solve' wrote", path);
  HjReaderGetAxes(stored->reader, &stored->layout, message);
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  PetscCall(CreateInterpolant(stored));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStoredClose(HjStored *stored) {
  PetscFunctionBeginUser;
  PetscCall(HjInterpolantDestroy(&stored->interpolant));
  PetscCall(PetscFree2(stored->layout.field_names, stored->fields));
  PetscCall(HjProblemDestroy(&stored->problem));
  HjReaderClose(&stored->reader);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The estimate is the last term of a series whose k-th term is about size (c h)^k, for the spacing h of the snapshots.
// The margin covers other points, and times near the ends of the range, where the same spacing gives a larger term.
static double SuggestSnapshots(int snapshots, double error_share, double tolerance) {
  const int degree = HJ_TIME_WIDTH - 1;
  const double margin = 2.5, ratio = pow(error_share, 1.0 / PetscMin(snapshots, degree)) / pow(tolerance, 1.0 / degree);
  return fmax(ceil(margin * ratio * snapshots), 3 * degree);
}

bool HjStoredRequireDenseSnapshots(const HjStored *stored, const char *prefix, char message[]) {
  const HjTimeError worst = HjInterpolantGetTimeError(stored->interpolant);
  if (!worst.is_found) return true;
  double size = DBL_MIN;
  for (int f = 0; f < stored->layout.num_fields; f++) {
    const HjExtremes extremes = HjReaderGetExtremes(stored->reader, stored->fields[f].name);
    size = fmax(size, fmax(-extremes.least, extremes.greatest));
  }
  const HjAxis *times = &stored->layout.axes[0];
  const double share = worst.error / size, tolerance = time_tolerances[stored->problem->equation];
  // With fewer, a motion that has come back to where it began would pass for rest.
  if (times->num_nodes >= HJ_TIME_WIDTH && share <= tolerance) return true;
  const int snapshots = times->num_nodes - 1, before = PetscMin((int)HjAxisLocate(times, worst.time), snapshots - 1);
  return HjFail(message,
                "%st = %.12g lies between the stored times %.12g and %.12g, and those of %s are too far apart to "
                "interpolate; ask for a stored time, or solve again with -snapshots %.0f or more",
                prefix, worst.time, HjAxisGetCoordinate(times, before), HjAxisGetCoordinate(times, before + 1),
                stored->path, SuggestSnapshots(snapshots, share, tolerance));
}

void HjStoredPrintRanges(const HjStored *stored, FILE *file) {
  for (int d = 0; d < stored->layout.dim; d++) {
    const HjAxis *axis = &stored->layout.axes[d];
    fprintf(file, "%s%s ", d ? ", " : "", stored->layout.axis_names[d]);
    if (axis->is_periodic) fputs("periodic", file);
    else fprintf(file, "from %.12g to %.12g", axis->lower, axis->upper);
  }
}

void HjStoredWarnIfPartial(const HjStored *stored, FILE *warnings) {
  if (!warnings || strcmp(HjReaderGetStatus(stored->reader), HJ_STATUS_CAUSTIC) != 0) return;
  fprintf(warnings, "%s: warning: the result is partial, because its solve met a caustic; it holds ", stored->path);
  HjStoredPrintRanges(stored, warnings);
  fputc('\n', warnings);
}
