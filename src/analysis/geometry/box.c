#include "analysis/geometry/box.h"

#include "base/allocate.h"
#include "domain/domain.h"
#include "formula/calculus.h"

// Without points in the file, up to four axes get some by default. Return whether all have some.
static bool SetPoints(int count, const int points[], HjDomain *domain) {
  static const int defaults[HJ_MAX_AXES + 1] = {0, 64, 64, 32, 16};
  HjAxis axes[HJ_MAX_AXES];
  memcpy(axes, domain->axes, sizeof axes);
  for (int d = 0; d < domain->dim; d++) {
    const int i = d - domain->has_time;
    if (count && i >= 0) axes[d].num_nodes = points[count == 1 ? 0 : i];
    if (!axes[d].num_nodes && i >= 0 && !defaults[domain->dim]) return false;
    if (!axes[d].num_nodes) axes[d] = HjAxisWithCells(&axes[d], PetscMax(defaults[domain->dim], HJ_FEWEST_CELLS));
    axes[d].num_nodes = PetscMax(axes[d].num_nodes, HJ_THIN_CELLS + 1);
    if (HjAxesIsTurned(domain->dim, axes, d)) axes[d].num_nodes -= axes[d].num_nodes % 2;
  }
  memcpy(domain->axes, axes, sizeof axes);
  return true;
}

PetscErrorCode HjDomainSetUp(MPI_Comm comm, const HjGeometry *geometry, int count, const int points[],
                             HjDomain *domain) {
  PetscFunctionBeginUser;
  HjProblem problem = geometry->problem;
  *domain = (HjDomain){.comm = comm, .has_time = !geometry->is_autonomous, .is_asked_for = count > 0};
  bool has_box = geometry->dim >= 1 && geometry->dim <= HJ_MAX_COORDINATES;
  for (int i = 0; i < geometry->dim; i++) has_box &= problem->coordinates[i].has_range;
  has_box &= !domain->has_time || (problem->has_time && problem->time.has_range);
  PetscCheck(count <= 1 || count == geometry->dim, comm, HJ_ERROR_INPUT,
             "%d numbers of points are given for %d coordinates; give one for all, or one for each", count,
             geometry->dim);
  if (has_box) {
    const HjCoordinate *time = &problem->time;
    domain->dim = domain->has_time + geometry->dim;
    domain->axes[0] = (HjAxis){.lower = time->lower, .upper = time->upper, .num_nodes = time->num_points};
    domain->variables[0] = HjTrialTime(&geometry->trial);
    HjProblemGetAxes(problem, &domain->axes[domain->has_time]);
    for (int i = 0; i < geometry->dim; i++) domain->variables[domain->has_time + i] = i;
    if (!SetPoints(count, points, domain)) domain->dim = 0;
  }
  PetscCheck(
      domain->dim || !count, comm, HJ_ERROR_INPUT,
      "points need a grid, which has 1 to %d coordinates with a range each, and one for t if the system uses it; "
      "leave them out, or change %s",
      HJ_MAX_COORDINATES, problem->path);
  PetscFunctionReturn(PETSC_SUCCESS);
}

HjFormula HjDomainRestrict(const HjDomain *domain, const HjTrial *trial, HjFormula formula) {
  const int time = HjTrialTime(trial);
  const HjFormula moment = HjNumber(trial->graph, trial->points[time][0]);
  return HjSubstitute(trial->graph, HjTrialFixMomenta(trial, 0, formula), !domain->has_time, &trial->variables[time],
                      &moment);
}

HjGradientRows HjDomainGetRows(const HjDomain *domain, const HjTrial *trial, const HjConditions *conditions) {
  HjFormula *entries = HjAllocate((size_t)conditions->count * (domain->dim + 1), sizeof *entries);
  HjGradientRows rows = {.graph = trial->graph, .num_rows = entries ? conditions->count : 0, .rows = entries};
  for (int d = 0; d < domain->dim; d++) rows.variables[d] = trial->variables[domain->variables[d]];
  for (int k = 0; k < rows.num_rows; k++)
    for (int d = 0; d <= domain->dim; d++)
      *entries++ = HjDomainRestrict(
          domain, trial, conditions->items[k].at[d < domain->dim ? domain->variables[d] : HjConditionValue(trial)]);
  return rows;
}
