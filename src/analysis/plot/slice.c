#include "analysis/plot/slice.h"

#include "analysis/plot/choice.h"
#include "formula/calculus.h"
#include "problem/traits.h"
#include "readout/readout.h"

#define MAX_TIMES 6 // In a line plot.

// The cells along an axis of a picture. Those of a coarse grid are divided, and those of a very fine one joined.
typedef struct {
  int least, most;
} Resolution;
static const Resolution line_cells = {1000, 20000}, contour_cells = {240, 2048}, flow_cells = {120, 256};

typedef struct {
  int count;
  double *values;
} Samples;

// The part of an axis that is shown. A periodic one may be shown over any range.
static PetscErrorCode GetWindow(const HjSketch *sketch, int direction, double window[2]) {
  PetscFunctionBeginUser;
  const HjAxis *axis = &sketch->stored.layout.axes[sketch->axes[direction]];
  const HjChartAxis *shown = direction ? &sketch->chart.y : &sketch->chart.x;
  const char *name = sketch->stored.layout.axis_names[sketch->axes[direction]], letter = "xy"[direction];
  window[0] = fmin(axis->lower, axis->upper);
  window[1] = fmax(axis->lower, axis->upper);
  if (shown->lower != shown->upper) {
    window[0] = axis->is_periodic ? shown->lower : fmax(window[0], shown->lower);
    window[1] = axis->is_periodic ? shown->upper : fmin(window[1], shown->upper);
  }
  const double farthest = fmax(fabs(HjAxisLocate(axis, window[0])), fabs(HjAxisLocate(axis, window[1])));
  PetscCheck(window[0] < window[1] && farthest < INT_MAX / 2, sketch->comm, HJ_ERROR_INPUT,
             "-%crange %.12g,%.12g lies outside %s, where %s runs from %.12g to %.12g", letter, shown->lower,
             shown->upper, sketch->stored.path, name, axis->lower, axis->upper);
  PetscCheck(!shown->is_log || window[0] > 0, sketch->comm, HJ_ERROR_INPUT,
             "-%clog cannot show %s = %.12g; give a -%crange above 0", letter, name, window[0], letter);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Increasing positions from one end of the window to the other. Between snapshots there are none.
static Samples PlaceSamples(HjSketch *sketch, int d, const double window[2], Resolution resolution) {
  const HjAxis *axis = &sketch->stored.layout.axes[d];
  const bool has_snapshots = d == 0 && HjInterpolantHasSnapshots(sketch->stored.interpolant);
  const double from = HjAxisLocate(axis, window[0]), cells = HjAxisLocate(axis, window[1]) - from;
  double step = fabs(cells) > resolution.most ? ceil(fabs(cells) / resolution.most)
                : has_snapshots               ? 1
                                              : 1 / ceil(resolution.least / fabs(cells));
  step = copysign(step, cells);
  const double slack = 1e-6, first = floor(from / step + slack) + 1;
  Samples samples = {.count = (int)fmax(ceil((from + cells) / step - slack) - first, 0) + 2};
  samples.values = HjArenaAllocate(&sketch->arena, samples.count, sizeof(double));
  if (!samples.values) return samples;
  for (int i = 1; i + 1 < samples.count; i++) {
    const double place = (first + i - 1) * step, node = floor(place + slack * fabs(step));
    const double below = HjAxisGetCoordinate(axis, (int)node);
    samples.values[i] = below + (place - node) * (HjAxisGetCoordinate(axis, (int)node + 1) - below);
  }
  samples.values[0] = window[0];
  samples.values[samples.count - 1] = window[1];
  return samples;
}

static void FillSheet(HjSketch *sketch, HjReadout readout, const HjSheet *sheet, double values[], char message[]) {
  const size_t size = (size_t)sheet->num_x * sheet->num_y;
  for (size_t first = 0; first < size && !message[0]; first += HJ_READOUT_SIZE) {
    for (size_t i = first; i < PetscMin(first + HJ_READOUT_SIZE, size); i++) {
      sketch->point[sketch->axes[0]] = sheet->x[i % sheet->num_x];
      if (sketch->has_contours) sketch->point[sketch->axes[1]] = sheet->y[i / sheet->num_x];
      if (HjReadoutAddPoint(readout, sketch->point, message))
        HjInterpolantNoteTimeError(sketch->stored.interpolant, message);
    }
    HjReadoutFinish(readout, (double *[]){&values[first]});
  }
}

// A line is a sheet with one row. Only rank 0 gets its values.
static PetscErrorCode Sample(HjSketch *sketch, HjFormula formula, Resolution resolution, HjSheet *sheet) {
  PetscFunctionBeginUser;
  Samples samples[2] = {{.count = 1}, {.count = 1}};
  for (int i = 0; i <= sketch->has_contours; i++) {
    double window[2];
    PetscCall(GetWindow(sketch, i, window));
    samples[i] = PlaceSamples(sketch, sketch->axes[i], window, resolution);
    if (!samples[i].values) PetscFunctionReturn(PETSC_ERR_MEM);
  }
  *sheet =
      (HjSheet){.num_x = samples[0].count, .num_y = samples[1].count, .x = samples[0].values, .y = samples[1].values};
  char damage[HJ_MESSAGE_SIZE] = "", refusal[HJ_MESSAGE_SIZE] = "";
  if (sketch->rank == 0) {
    HjReadout readout;
    double *values;
    PetscCall(HjArenaNew(&sketch->arena, (size_t)sheet->num_x * sheet->num_y, &values));
    PetscCall(HjReadoutCreate(&sketch->stored, 1, &formula, &readout));
    FillSheet(sketch, readout, sheet, values, damage);
    PetscCall(HjReadoutDestroy(&readout));
    HjStoredRequireDenseSnapshots(&sketch->stored, "", refusal);
    sheet->values = values;
  }
  PetscCall(HjErrorShare(sketch->comm, HJ_ERROR_FILE, damage));
  PetscCall(HjErrorShare(sketch->comm, HJ_ERROR_INPUT, refusal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static HjFormula GetVelocity(const HjStored *stored, int axis) {
  HjProblem problem = stored->problem;
  const int i = axis - stored->layout.has_time;
  return i < 0 ? HJ_ONE : HjProblemGetVelocity(problem, i);
}

static const char *DescribeGaps(const HjSketch *sketch, HjFormula formula) {
  const HjSheet *field = &sketch->chart.field;
  const bool is_arrival = !sketch->stored.is_auxiliary && formula == sketch->stored.fields[0].formula;
  for (size_t i = 0; field->values && i < (size_t)field->num_x * field->num_y; i++)
    if (!isfinite(field->values[i])) return is_arrival ? "unreachable" : "no value";
  return NULL;
}

// The answer to such a problem is the set where S is negative.
static bool IsReachability(const HjStored *stored) {
  HjProblem problem = stored->problem;
  return !stored->is_auxiliary && problem->has_time && (problem->scalar.is_tube || HjProblemHasBounds(problem));
}

static bool IsLength(const HjLayout *layout, int d) {
  return d >= layout->has_time && HjAxisHasFaces(&layout->axes[d]);
}

static PetscErrorCode AddContours(HjSketch *sketch) {
  PetscFunctionBeginUser;
  HjChart *chart = &sketch->chart;
  const HjLayout *layout = &sketch->stored.layout;
  HjFormula formula;
  PetscCall(HjSketchReadField(sketch, "-field", sketch->fields.items[0], &formula));
  PetscCall(Sample(sketch, formula, contour_cells, &chart->field));
  for (int i = 0; i < 2 && sketch->request->has_streamlines; i++)
    PetscCall(Sample(sketch, GetVelocity(&sketch->stored, sketch->axes[i]), flow_cells, &chart->flow[i]));
  if (!chart->y.label) chart->y.label = layout->axis_names[sketch->axes[1]];
  if (!chart->colours.label) chart->colours.label = sketch->fields.items[0];
  chart->gap_label = DescribeGaps(sketch, formula);
  chart->has_zero_line = formula == sketch->stored.fields[0].formula && IsReachability(&sketch->stored);
  chart->has_equal_scales |= IsLength(layout, sketch->axes[0]) && IsLength(layout, sketch->axes[1]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddLine(HjSketch *sketch, const char *field, const char *label) {
  PetscFunctionBeginUser;
  HjFormula formula;
  HjSheet row;
  PetscCall(HjSketchReadField(sketch, sketch->request->y ? "-y" : "-field", field, &formula));
  PetscCall(Sample(sketch, formula, line_cells, &row));
  if (sketch->chart.x.lower == sketch->chart.x.upper) {
    sketch->chart.x.lower = row.x[0];
    sketch->chart.x.upper = row.x[row.num_x - 1];
  }
  const bool has_snapshots = sketch->axes[0] == 0 && HjInterpolantHasSnapshots(sketch->stored.interpolant);
  HjSketchAddCurve(sketch, (HjCurve){.label = label,
                                     .count = row.num_x,
                                     .x = row.x,
                                     .y = row.values,
                                     .colour = sketch->chart.num_curves,
                                     .has_markers = has_snapshots && row.num_x <= 50});
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Stored times from the first to the last, evenly spaced where their number allows.
static PetscErrorCode AddLinesInTime(HjSketch *sketch) {
  PetscFunctionBeginUser;
  const HjAxis *times = &sketch->stored.layout.axes[0];
  const int cells = HjAxisCountCells(times);
  int parts = PetscMin(cells, MAX_TIMES - 1);
  for (int even = parts; even >= 3 && cells % parts; even--)
    if (cells % even == 0) parts = even;
  for (int k = 0; k <= parts; k++) {
    sketch->point[0] = HjAxisGetCoordinate(times, (int)lround((double)k * cells / parts));
    PetscCall(AddLine(sketch, sketch->fields.items[0], HjArenaPrint(&sketch->arena, "t = %g", sketch->point[0])));
  }
  sketch->point[0] = NAN;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddLines(HjSketch *sketch) {
  PetscFunctionBeginUser;
  const HjList fields = sketch->fields;
  if (!sketch->chart.y.label && fields.count == 1) sketch->chart.y.label = fields.items[0];
  if (isnan(sketch->point[0]) && sketch->axes[0] != 0) PetscFunctionReturn(AddLinesInTime(sketch));
  for (int f = 0; f < fields.count; f++)
    PetscCall(AddLine(sketch, fields.items[f], fields.count > 1 ? fields.items[f] : NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *DescribeSlice(HjSketch *sketch) {
  const HjLayout *layout = &sketch->stored.layout;
  const char *text = "";
  for (int d = 0; d < layout->dim; d++)
    if (d != sketch->axes[0] && d != sketch->axes[1] && !isnan(sketch->point[d]))
      text = HjArenaPrint(&sketch->arena, "%s%s%s = %.5g", text, *text ? ",  " : "", layout->axis_names[d],
                          sketch->point[d]);
  return text;
}

PetscErrorCode HjSketchAddSlice(HjSketch *sketch) {
  PetscFunctionBeginUser;
  const HjChart *chart = &sketch->chart;
  PetscCall(HjSketchChooseSlice(sketch));
  const bool can_flow = sketch->has_contours && !chart->x.is_log && !chart->y.is_log && !sketch->stored.is_auxiliary;
  PetscCheck(can_flow || !sketch->request->has_streamlines, sketch->comm, HJ_ERROR_INPUT,
             "-streamlines needs two linear axes of a result of solve; leave it out, or choose them with -x and -y");
  PetscCall(sketch->has_contours ? AddContours(sketch) : AddLines(sketch));
  if (!chart->x.label) sketch->chart.x.label = sketch->stored.layout.axis_names[sketch->axes[0]];
  if (!chart->title) sketch->chart.title = DescribeSlice(sketch);
  PetscFunctionReturn(PETSC_SUCCESS);
}
