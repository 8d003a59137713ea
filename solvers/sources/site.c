#include "solvers/sources/site.h"

// The first-order scheme undercuts an exact solution by far less than this share of the rise of S across a cell.
#define MARGIN 0.1

PetscErrorCode HjSiteClaim(HjSite *site, size_t offset, double value, const HjTuple p) {
  PetscFunctionBeginUser;
  if (site->num_claims == site->capacity) {
    site->capacity = 2 * site->capacity + HJ_RAYS;
    PetscCall(PetscRealloc(site->capacity * sizeof *site->claims, &site->claims));
  }
  int index[HJ_MAX_AXES];
  double rise = 0;
  for (int a = 0; a < site->dim; a++) {
    const HjAxis *axis = &site->grid->axes[a];
    if (HjAxisIsStretched(axis)) HjBoxGetIndex(site->dim, &site->grid->block, offset, index);
    rise += fabs(p[a]) * (HjAxisIsStretched(axis) ? HjAxisGetWidth(axis, index[a]) : site->spacing[a]);
  }
  site->claims[site->num_claims++] = (HjClaim){{offset, MARGIN * rise}, value};
  HjSiteBound(site, offset, value);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The chord as it looks from the period of one end, up to the seam. Returns whether it crosses any.
static bool WrapChord(const HjSite *site, const HjChord *chord, int end, HjChord *wrapped) {
  bool crosses = false;
  for (int a = 0; a < site->dim; a++) {
    const HjCoordinate *axis = &site->problem->coordinates[a];
    wrapped->ends[0][a] = HjCoordinateWrap(axis, chord->ends[end][a]);
    const double other = chord->ends[1 - end][a] + (wrapped->ends[0][a] - chord->ends[end][a]);
    wrapped->ends[1][a] = PetscMin(PetscMax(other, axis->lower), axis->upper);
    crosses |= axis->is_periodic && wrapped->ends[1][a] != other;
  }
  wrapped->is_cut = chord->is_cut;
  return crosses;
}

static void CutInChart(const HjSite *site, int count, HjChord chords[]) {
  HjSite plain = *site;
  plain.problem = site->chart->original;
  plain.chart = NULL;
  HjChord copies[HJ_RAYS];
  for (int i = 0; i < count; i++) {
    copies[i] = chords[i];
    HjPoleChartLeave(site->chart, copies[i].ends[0], copies[i].ends[1]);
  }
  HjSiteCut(&plain, count, copies);
  for (int i = 0; i < count; i++) chords[i].is_cut = copies[i].is_cut;
}

void HjSiteCut(const HjSite *site, int count, HjChord chords[]) {
  if (site->chart && site->num_obstacles) {
    CutInChart(site, count, chords);
    return;
  }
  HjChord wrapped[HJ_RAYS];
  bool crosses = true;
  for (int end = 0; end < 2 && crosses && site->num_obstacles; end++) {
    crosses = false;
    for (int i = 0; i < count; i++) crosses |= WrapChord(site, &chords[i], end, &wrapped[i]);
    HjSetsCut(site->num_obstacles, site->obstacles, count, wrapped);
    for (int i = 0; i < count; i++) chords[i].is_cut = wrapped[i].is_cut;
  }
}

HjFormula HjSiteGetStartValue(const HjSite *site, const HjArrivalSource *source) {
  const HjFormula *lower = site->problem->scalar.bounds[HJ_LOWER].values;
  return lower ? HjMax(site->problem->graph, source->value, *lower) : source->value;
}
