#include "analysis/study/report.h"

typedef struct {
  char text[16];
} Cell;

static Cell FormatError(double error) {
  Cell cell = {"-"};
  if (!isnan(error)) (void)snprintf(cell.text, sizeof cell.text, "%.2e", error);
  return cell;
}

static Cell FormatOrder(const HjStudyRow *row, HjNorm norm) {
  Cell cell = {"-"};
  if (!isnan(row->orders.of[norm]))
    (void)snprintf(cell.text, sizeof cell.text, row->is_extrapolated ? "(%.2f)" : "%.2f", row->orders.of[norm]);
  return cell;
}

PetscErrorCode HjStudyPrintLevel(const HjStudyTable *table, PetscViewer viewer) {
  PetscFunctionBeginUser;
  const HjStudyLevel *level = &table->levels[table->num_done - 1];
  for (int a = 0; a < table->dim; a++)
    PetscCall(PetscViewerASCIIPrintf(viewer, "%s%d", a ? " x " : "  ", level->axes[a].num_nodes));
  if (level->steps) PetscCall(PetscViewerASCIIPrintf(viewer, ", %d steps", level->steps));
  PetscCall(PetscViewerASCIIPrintf(viewer, ": %.3f s\n", level->seconds));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintSeries(const HjStudyTable *table, HjSeries series, PetscViewer viewer, bool causes[]) {
  PetscFunctionBeginUser;
  const int count = HjSeriesCountRows(table, series);
  if (!count) PetscFunctionReturn(PETSC_SUCCESS);
  int width = (int)strlen("field");
  for (int n = 0; n < count; n++) width = PetscMax(width, (int)strlen(HjSeriesGetRow(table, series, n).field));
  PetscCall(PetscViewerASCIIPrintf(viewer, "\nErrors %s", HjSeriesDescribe(table, series)));
  if (series == HJ_SERIES_TRACED) PetscCall(PetscViewerASCIIPrintf(viewer, ", at %d points", table->num_points));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "\n%-*s  points         h        l1   order        l2   order      linf   order   seconds\n", width,
      "field"));
  for (int n = 0; n < count; n++) {
    const HjStudyRow row = HjSeriesGetRow(table, series, n);
    const char *note = HjStudyRowGetNote(&row);
    causes[row.cause] = true;
    PetscCall(PetscViewerASCIIPrintf(viewer, "%-*s %7d %9.2e", width, row.field, row.points, row.spacing));
    for (HjNorm norm = 0; norm < HJ_NUM_NORMS; norm++) {
      const Cell error = FormatError(row.errors.of[norm]), order = FormatOrder(&row, norm);
      PetscCall(PetscViewerASCIIPrintf(viewer, " %9s %7s", error.text, order.text));
    }
    PetscCall(PetscViewerASCIIPrintf(viewer, " %9.3f%s%s\n", row.seconds, *note ? "  " : "", note));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Whether the largest error of a scalar solution has lately fallen far more slowly than the scheme's order.
static bool SuggestsKinks(const HjStudyTable *table) {
  const HjStudyRow row = HjSeriesGetRow(table, HJ_SERIES_MAIN, table->num_done - 1);
  return table->problem->equation == HJ_EQUATION_SCALAR && row.orders.of[HJ_NORM_LINF] < 0.6 * table->order;
}

PetscErrorCode HjStudyPrintTable(const HjStudyTable *table, PetscViewer viewer) {
  PetscFunctionBeginUser;
  static const char *const remarks[] = {
      [HJ_CAUSE_TIME] = "In the marked rows the error in time leads: -ts_type has "
                        "too low an order, or the equation is not smooth in time",
      [HJ_CAUSE_ALGEBRA] = "In the marked rows the error in space is not far above what Newton's method leaves"};
  bool causes[PETSC_STATIC_ARRAY_LENGTH(remarks)] = {false};
  for (HjSeries series = 0; series < HJ_NUM_SERIES; series++) PetscCall(PrintSeries(table, series, viewer, causes));
  PetscCall(PetscViewerASCIIPrintf(viewer, "\n"));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(remarks); k++)
    if (causes[k] && remarks[k]) PetscCall(PetscViewerASCIIPrintf(viewer, "%s\n", remarks[k]));
  if (SuggestsKinks(table))
    PetscCall(PetscViewerASCIIPrintf(viewer, "Low or erratic orders come from kinks or singular points, which -exclude "
                                             "leaves out, or from too coarse a grid\n"));
  if (table->problem->equation == HJ_EQUATION_SECTION && !table->num_points)
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "No characteristic could be traced from the data to the nodes that are measured\n"));
  const double error = HjStudyTableEstimateError(table), energy = HjStudyTableExtrapolateEnergy(table);
  if (!isnan(error))
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "Richardson estimate of the largest error on the finest level: %.1e\n", error));
  if (!isnan(energy))
    PetscCall(PetscViewerASCIIPrintf(viewer, "Energy: %.12g on the finest level, %.12g extrapolated\n",
                                     table->levels[table->num_done - 1].energy, energy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void AddLevel(const HjStudyTable *table, const HjStudyLevel *level, HjJson json) {
  double points[HJ_MAX_AXES];
  for (int a = 0; a < table->dim; a++) points[a] = level->axes[a].num_nodes;
  HjJsonBeginObject(json, NULL);
  HjJsonAddNumbers(json, "points", table->dim, points);
  HjJsonAddInteger(json, "steps", level->steps);
  HjJsonAddNumber(json, "seconds", level->seconds);
  if (table->problem->scalar.solves_energy) HjJsonAddNumber(json, "energy", level->energy);
  HjJsonEndObject(json);
}

static void AddRow(const HjStudyRow *row, HjJson json) {
  static const char *const names[] = {"l1", "l2", "linf"}, *const order_names[] = {"order_l1", "order_l2",
                                                                                   "order_linf"};
  HjJsonBeginObject(json, NULL);
  HjJsonAddString(json, "field", row->field);
  HjJsonAddInteger(json, "points", row->points);
  HjJsonAddNumber(json, "h", row->spacing);
  for (int norm = 0; norm < HJ_NUM_NORMS; norm++) HjJsonAddNumber(json, names[norm], row->errors.of[norm]);
  for (int norm = 0; norm < HJ_NUM_NORMS; norm++)
    HjJsonAddNumber(json, order_names[norm], row->is_extrapolated ? NAN : row->orders.of[norm]);
  HjJsonAddNumber(json, "seconds", row->seconds);
  HjJsonAddString(json, "note", HjStudyRowGetNote(row));
  HjJsonEndObject(json);
}

void HjStudyAddToJson(const HjStudyTable *table, HjJson json) {
  HjJsonAddInteger(json, "order", table->order);
  HjJsonAddString(json, "reference", table->problem->exact.values ? "exact" : "levels");
  HjJsonBeginArray(json, "levels");
  for (int k = 0; k < table->num_done; k++) AddLevel(table, &table->levels[k], json);
  HjJsonEndArray(json);
  for (HjSeries series = 0; series < HJ_NUM_SERIES; series++) {
    HjJsonBeginArray(json, series == HJ_SERIES_MAIN ? "rows" : "characteristics");
    for (int n = 0; n < HjSeriesCountRows(table, series); n++) {
      const HjStudyRow row = HjSeriesGetRow(table, series, n);
      AddRow(&row, json);
    }
    HjJsonEndArray(json);
  }
  const double error = HjStudyTableEstimateError(table), energy = HjStudyTableExtrapolateEnergy(table);
  if (!isnan(error)) HjJsonAddNumber(json, "error_estimate", error);
  if (!isnan(energy)) HjJsonAddNumber(json, "energy", energy);
}
