#include "analysis/plot/paths.h"

#include "io/csv.h"
#include "io/file.h"

#define MAX_NAMED_PATHS 8 // Of one file, in the legend.

// The columns that are read: the optional number of the path, then x, then each y.
enum { PATH_COLUMN, X_COLUMN, Y_COLUMN };

typedef struct {
  HjSketch *sketch;
  HjList files, labels;
  int num_ys;
  const char *columns[HJ_MAX_COLUMNS];
} Plan;

// A point of a path: as traced, and as drawn within the box.
typedef struct {
  double traced[2], drawn[2];
  double laps[2];   // The whole periods that were taken off.
  bool is_mirrored; // By a pole.
} Stop;

// Two coordinates if the table has them, since `trace` prints those between t and the momenta. Else its first columns.
static void GuessColumns(HjSketch *sketch, const char *path, const char *guesses[2]) {
  char line[HJ_MESSAGE_SIZE] = "";
  FILE *file = sketch->rank == 0 ? fopen(path, "r") : NULL;
  if (file && fgets(line, sizeof line, file)) line[strcspn(line, "\r\n")] = '\0';
  if (file) fclose(file);
  const HjList names = HjSketchSplit(sketch, line);
  int first = strcmp(names.items[0], "path") == 0;
  if (first + 2 < names.count && strcmp(names.items[first], "t") == 0 && strncmp(names.items[first + 2], "p_", 2) != 0)
    first++;
  guesses[0] = first + 1 < names.count ? names.items[first] : "x";
  guesses[1] = first + 1 < names.count ? names.items[first + 1] : "y";
}

static PetscErrorCode ChooseColumns(Plan *plan) {
  PetscFunctionBeginUser;
  HjSketch *sketch = plan->sketch;
  const HjPlotRequest *request = sketch->request;
  const char *const *axis_names = sketch->stored.layout.axis_names, *x = request->x, *guesses[2];
  HjList ys = request->result ? sketch->fields : HjSketchSplit(sketch, request->y);
  if (request->result) x = axis_names[sketch->axes[0]];
  if (sketch->has_contours) ys = HjSketchSplit(sketch, axis_names[sketch->axes[1]]);
  if (!x || !ys.count) {
    GuessColumns(sketch, plan->files.items[0], guesses);
    if (!ys.count) ys = (HjList){.count = 1, .items = &guesses[!x || strcmp(x, guesses[0]) == 0]};
    if (!x) x = request->y ? "t" : guesses[0];
  }
  PetscCheck(Y_COLUMN + ys.count <= HJ_MAX_COLUMNS, sketch->comm, HJ_ERROR_INPUT,
             "-y lists %d columns; give at most %d", ys.count, HJ_MAX_COLUMNS - Y_COLUMN);
  plan->num_ys = ys.count;
  plan->columns[PATH_COLUMN] = "path";
  plan->columns[X_COLUMN] = x;
  for (int i = 0; i < ys.count; i++) plan->columns[Y_COLUMN + i] = ys.items[i];
  if (!sketch->chart.x.label) sketch->chart.x.label = x;
  if (!sketch->chart.y.label && ys.count == 1) sketch->chart.y.label = ys.items[0];
  PetscFunctionReturn(PETSC_SUCCESS);
}

// An axis that is shown over more than its period needs no wrapping.
static double CountLaps(const HjAxis *axis, const HjChartAxis *shown, double x) {
  const double period = axis->upper - axis->lower, start = shown->lower != shown->upper ? shown->lower : axis->lower;
  return !axis->is_periodic || shown->upper - shown->lower > period * (1 + 1e-9) ? 0 : floor((x - start) / period);
}

static Stop PlaceStop(HjSketch *sketch, double x, double y) {
  const HjLayout *layout = &sketch->stored.layout;
  Stop stop = {.traced = {x, y}, .drawn = {x, y}};
  const int count = sketch->request->result ? 1 + sketch->has_contours : 0;
  double point[HJ_MAX_AXES];
  for (int d = 0; d < layout->dim; d++) point[d] = layout->axes[d].lower;
  for (int i = 0; i < count; i++) point[sketch->axes[i]] = stop.traced[i];
  stop.is_mirrored = HjAxesFold(layout->dim, layout->axes, point);
  for (int i = 0; i < count; i++) {
    const HjAxis *axis = &layout->axes[sketch->axes[i]];
    stop.laps[i] = CountLaps(axis, i ? &sketch->chart.y : &sketch->chart.x, point[sketch->axes[i]]);
    stop.drawn[i] = point[sketch->axes[i]] - stop.laps[i] * (axis->upper - axis->lower);
  }
  return stop;
}

// Where `to` would be drawn if the path had come from `from` without wrapping.
static double Continue(const Stop *from, const Stop *to, int i) {
  return from->drawn[i] + to->traced[i] - from->traced[i];
}

static bool Jumps(const Stop *from, const Stop *to) {
  return from->laps[0] != to->laps[0] || from->laps[1] != to->laps[1] || from->is_mirrored != to->is_mirrored;
}

// Across a seam the line runs out of the frame, and comes back in on the other side.
static void AddPath(HjSketch *sketch, size_t count, const double x[], const double y[], HjCurve curve) {
  double *drawn[2];
  for (int i = 0; i < 2; i++) drawn[i] = HjArenaAllocate(&sketch->arena, 4 * count, sizeof(double));
  if (!drawn[1]) return;
  Stop last = {0};
  for (size_t row = 0; row < count; row++) {
    const Stop stop = PlaceStop(sketch, x[row], y[row]);
    const bool jumps = row > 0 && Jumps(&last, &stop), is_mirrored = last.is_mirrored || stop.is_mirrored;
    for (int i = 0; i < 2; i++) {
      double *next = &drawn[i][curve.count];
      if (jumps) {
        *next++ = is_mirrored ? last.drawn[i] : Continue(&last, &stop, i);
        *next++ = NAN;
        *next++ = is_mirrored ? stop.drawn[i] : Continue(&stop, &last, i);
      }
      *next = stop.drawn[i];
    }
    curve.count += jumps ? 4 : 1;
    last = stop;
  }
  curve.x = drawn[0];
  curve.y = drawn[1];
  HjSketchAddCurve(sketch, curve);
}

// An output may be called `path` too.
static bool NumbersPaths(const HjTable *table) {
  const double *numbers = table->columns[PATH_COLUMN];
  for (size_t row = 0; numbers && row < table->num_rows; row++)
    if (numbers[row] != floor(numbers[row])) return false;
  return numbers;
}

static size_t FindEndOfPath(const HjTable *table, size_t first) {
  const double *numbers = table->columns[PATH_COLUMN];
  size_t end = first + 1;
  while (end < table->num_rows && (!numbers || numbers[end] == numbers[first])) end++;
  return end;
}

// What tells a file's column from the others, or NULL if there are none.
static const char *NameColumn(const Plan *plan, int file, int y) {
  HjArena *arena = &plan->sketch->arena;
  const char *column = plan->num_ys > 1 ? plan->columns[Y_COLUMN + y] : NULL, *label = NULL;
  if (plan->labels.count) label = plan->labels.items[file];
  else if (plan->files.count > 1) {
    const char *name = HjPathGetName(plan->files.items[file]), *dot = strrchr(name, '.');
    label = HjArenaPrint(arena, "%.*s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
  }
  return label && column ? HjArenaPrint(arena, "%s, %s", column, label) : label ? label : column;
}

// Colours tell files apart, else columns, else a few paths. Over contours the first is red, which no level is.
static void AddColumn(const Plan *plan, const HjTable *table, int file, int y, int first_colour) {
  HjSketch *sketch = plan->sketch;
  const char *label = NameColumn(plan, file, y);
  int num_paths = 0;
  for (size_t row = 0; row < table->num_rows; row = FindEndOfPath(table, row)) num_paths++;
  const bool names_paths = !label && num_paths > 1 && num_paths <= MAX_NAMED_PATHS && !sketch->has_contours;
  HjCurve curve = {.label = label,
                   .colour = first_colour + (plan->files.count > 1 ? file : y),
                   .dashes = plan->files.count > 1 ? y % 3 : 0,
                   .is_path = strcmp(plan->columns[X_COLUMN], "t") != 0};
  for (size_t row = 0, end; row < table->num_rows; row = end) {
    end = FindEndOfPath(table, row);
    if (names_paths) curve.label = HjArenaPrint(&sketch->arena, "path %g", table->columns[PATH_COLUMN][row]);
    AddPath(sketch, end - row, &table->columns[X_COLUMN][row], &table->columns[Y_COLUMN + y][row], curve);
    curve.label = NULL;
    curve.colour += names_paths;
  }
}

PetscErrorCode HjSketchAddPaths(HjSketch *sketch) {
  PetscFunctionBeginUser;
  Plan plan = {.sketch = sketch,
               .files = HjSketchSplit(sketch, sketch->request->paths),
               .labels = HjSketchSplit(sketch, sketch->request->labels)};
  PetscCheck(!plan.labels.count || plan.labels.count == plan.files.count, sketch->comm, HJ_ERROR_INPUT,
             "-labels has %d names and -paths %d files; give one for each, with commas only between them or in "
             "parentheses",
             plan.labels.count, plan.files.count);
  PetscCall(ChooseColumns(&plan));
  const int first_colour = sketch->has_contours ? 1 : sketch->chart.num_curves;
  for (int file = 0; file < plan.files.count; file++) {
    HjTable table;
    PetscErrorCode code = HjTableReadWithGaps(sketch->comm, plan.files.items[file], Y_COLUMN + plan.num_ys,
                                              plan.columns, X_COLUMN, &table);
    if (!code && !NumbersPaths(&table)) PetscCall(PetscFree(table.columns[PATH_COLUMN]));
    for (int y = 0; y < plan.num_ys && !code; y++) AddColumn(&plan, &table, file, y, first_colour);
    PetscCall(HjTableDestroy(&table));
    PetscCall(code);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
