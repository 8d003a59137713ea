#include "analysis/geometry/fields.h"

#include <math.h>

#include "meshes/transfer.h"
#include "result/result.h"
#include "solve/description.h"

typedef enum { SIGMA, DENSITY, OBSTRUCTION, UNIT_OBSTRUCTION, FACTOR, GAUGE, NUM_KINDS } Kind;

// With the underscore, a name is used where a coordinate has the plain one.
static const char *const names[NUM_KINDS][2] = {
    [SIGMA] = {"sigma", "sigma_"},
    [DENSITY] = {"density", "density_"},
    [OBSTRUCTION] = {"obstruction", "obstruction_"},
    [UNIT_OBSTRUCTION] = {"obstruction_unit", "obstruction_unit_"},
    [FACTOR] = {"f", "f_"},
    [GAUGE] = {"gauge", "gauge_"},
};

typedef struct {
  const HjFindings *findings;
  const HjExistence *factor; ///< That of the bracket which has one, or NULL.
  Kind kinds[NUM_KINDS];
  const char *field_names[NUM_KINDS];
  HjLayout layout;
  char *parameters;
  HjGrid grid;
  Vec field;
  HjResult result;
} Writer;

static bool HasFunction(const HjExistence *existence) {
  return existence->verdict == HJ_YES && (existence->potential || existence->ground == HJ_BY_ZERO);
}

static void ListFields(Writer *writer) {
  const HjFindings *findings = writer->findings;
  const HjDomain *domain = &findings->domain;
  HjProblem problem = findings->geometry.problem;
  HjLayout *layout = &writer->layout;
  *layout = (HjLayout){.dim = domain->dim, .has_time = domain->has_time, .field_names = writer->field_names};
  for (int d = 0; d < domain->dim; d++) {
    layout->axes[d] = domain->axes[d];
    layout->axis_names[d] = d < domain->has_time ? problem->time.name : problem->coordinates[domain->variables[d]].name;
  }
  if (HasFunction(&findings->truncated.factor)) writer->factor = &findings->truncated.factor;
  if (HasFunction(&findings->given.factor)) writer->factor = &findings->given.factor;
  for (Kind kind = 0; kind < NUM_KINDS; kind++) {
    if ((kind == SIGMA || kind == DENSITY) && !HasFunction(&findings->measure)) continue;
    if (kind == FACTOR && !writer->factor) continue;
    if (kind == GAUGE && (findings->gauge != HJ_GAUGE_FOUND || !writer->factor)) continue;
    bool is_taken = false;
    for (int d = 0; d < domain->dim; d++) is_taken |= strcmp(layout->axis_names[d], names[kind][0]) == 0;
    writer->kinds[layout->num_fields] = kind;
    layout->field_names[layout->num_fields++] = names[kind][is_taken];
  }
}

static PetscErrorCode FillPotential(const Writer *writer, const HjExistence *existence) {
  if (!existence->potential) return VecZeroEntries(writer->field);
  return HjGridInterpolate(existence->grid, existence->potential, HJ_MAX_STENCIL_WIDTH, writer->grid, writer->field);
}

static PetscErrorCode FillPointwise(const Writer *writer, Kind kind) {
  PetscFunctionBeginUser;
  const HjFindings *findings = writer->findings;
  const HjTrial *trial = &findings->geometry.trial;
  const HjConditions conditions = HjFindingsGetObstruction(findings, kind == UNIT_OBSTRUCTION);
  const HjGradientRows rows = HjDomainGetRows(&findings->domain, trial, &conditions);
  double *values;
  PetscCall(VecGetArray(writer->field, &values));
  if (kind != GAUGE) PetscCall(HjSampleRows(writer->grid, &rows, NULL, values));
  else
    PetscCall(HjSampleAtNodes(writer->grid, trial->graph, rows.variables,
                              HjDomainRestrict(&findings->domain, trial, findings->found_gauge), values));
  PetscCall(VecRestoreArray(writer->field, &values));
  free((void *)rows.rows);
  free(conditions.items);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Fill(const Writer *writer, Kind kind) {
  PetscFunctionBeginUser;
  if (kind == SIGMA || kind == DENSITY) PetscCall(FillPotential(writer, &writer->findings->measure));
  else if (kind == FACTOR) PetscCall(FillPotential(writer, writer->factor));
  else PetscCall(FillPointwise(writer, kind));
  if (kind == FACTOR) PetscCall(VecScale(writer->field, -1));
  if (kind == FACTOR || kind == DENSITY) PetscCall(VecExp(writer->field));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Write(Writer *writer, const char *path, const char *options) {
  PetscFunctionBeginUser;
  const HjDomain *domain = &writer->findings->domain;
  HjProblem problem = writer->findings->geometry.problem;
  PetscCall(HjListParameters(problem, &writer->parameters));
  const HjOrigin origin = {.problem = problem->text,
                           .parameters = writer->parameters,
                           .options = options ? options : "",
                           .order = 5,
                           .is_spacetime = domain->has_time,
                           .is_auxiliary = true,
                           .num_measured = problem->num_fields,
                           .measured = problem->field_data};
  PetscCall(HjResultCreate(domain->comm, path, &writer->layout, &origin, &writer->result));
  PetscCall(HjGridCreate(domain->comm, domain->dim, domain->axes, &writer->grid));
  PetscCall(HjGridCreateVector(writer->grid, 1, &writer->field));
  for (int f = 0; f < writer->layout.num_fields; f++) {
    const double *values;
    PetscCall(Fill(writer, writer->kinds[f]));
    PetscCall(VecGetArrayRead(writer->field, &values));
    const PetscErrorCode status = HjResultWrite(writer->result, f, &writer->grid->block, values);
    PetscCall(VecRestoreArrayRead(writer->field, &values));
    PetscCall(status);
  }
  PetscCall(HjResultPublish(writer->result, HJ_STATUS_SOLVED));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStoreFindings(const HjFindings *findings, const char *path, const char *options, PetscViewer report) {
  PetscFunctionBeginUser;
  Writer writer = {.findings = findings};
  ListFields(&writer);
  const PetscErrorCode status = Write(&writer, path, options);
  PetscCall(HjResultDestroy(&writer.result));
  PetscCall(VecDestroy(&writer.field));
  PetscCall(HjGridDestroy(&writer.grid));
  PetscCall(PetscFree(writer.parameters));
  PetscCall(status);
  for (int f = 0; f < writer.layout.num_fields && report; f++)
    PetscCall(PetscViewerASCIIPrintf(report, "%s%s", f ? ", " : "\nFields ", writer.field_names[f]));
  if (report) PetscCall(PetscViewerASCIIPrintf(report, ": %s\n", path));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Closer to a pole than this, the terms of the formula cancel in rounding errors.
#define POLE_RADIUS 1e-5

static bool IsAtPole(const HjLayout *layout, const double point[]) {
  for (int d = 0; d < layout->dim; d++)
    if (HjAxisHasPoles(&layout->axes[d]) && fabs(sin(point[d] - layout->axes[d].lower)) < POLE_RADIUS) return true;
  return false;
}

static PetscErrorCode EvaluateField(const HjFindings *findings, const HjLayout *layout, int field, size_t count,
                                    size_t width, double table[]) {
  PetscFunctionBeginUser;
  const char *name = layout->field_names[field];
  const bool is_unit = strstr(name, names[UNIT_OBSTRUCTION][0]);
  if (!strstr(name, names[OBSTRUCTION][0])) PetscFunctionReturn(PETSC_SUCCESS);
  double *values;
  PetscCall(PetscMalloc1(count, &values));
  const HjConditions conditions = HjFindingsGetObstruction(findings, is_unit);
  const HjGradientRows rows = HjDomainGetRows(&findings->domain, &findings->geometry.trial, &conditions);
  PetscCall(HjSampleRemainders(layout->dim, &rows, count, width, table, values));
  for (size_t k = 0; k < count; k++) {
    double *point = &table[k * width], *value = &point[layout->dim + field];
    if (!isnan(*value) && isfinite(values[k]) && !IsAtPole(layout, point)) *value = values[k];
  }
  free((void *)rows.rows);
  free(conditions.items);
  PetscCall(PetscFree(values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjEvaluateObstruction(const HjStored *stored, size_t count, size_t width, double rows[]) {
  PetscFunctionBeginUser;
  const HjLayout *layout = &stored->layout;
  int points[HJ_MAX_AXES];
  for (int d = 0; d < layout->dim; d++) points[d] = layout->axes[d].num_nodes;
  HjFindings *findings;
  PetscErrorCode status = HjFindingsCreate(PETSC_COMM_SELF, stored->problem, layout->dim - layout->has_time,
                                           &points[layout->has_time], &findings);
  for (int f = 0; f < layout->num_fields && !status && findings->domain.dim == layout->dim; f++)
    status = EvaluateField(findings, layout, f, count, width, rows);
  PetscCall(HjFindingsDestroy(&findings));
  PetscFunctionReturn(status);
}
