#include "analysis/plot/paths.h"
#include "analysis/plot/slice.h"
#include "base/guard.h"
#include "hamjac.h"
#include "io/text.h"

#define MIN_PIXELS 100
#define MAX_PIXELS 10000

static PetscErrorCode ReadScale(MPI_Comm comm, char letter, const HjPlotScale *scale, HjChartAxis *axis) {
  PetscFunctionBeginUser;
  const bool is_given = scale->lower != scale->upper;
  const double length = scale->upper - scale->lower;
  PetscCheck(!is_given || (isfinite(length) && length > 1e-12 * fabs(scale->upper)), comm, HJ_ERROR_INPUT,
             "-%crange %.12g,%.12g is empty or endless; give two finite ends, the lower first", letter, scale->lower,
             scale->upper);
  PetscCheck(!is_given || !scale->is_log || scale->lower > 0, comm, HJ_ERROR_INPUT,
             "-%crange starts at %.12g, which -%clog cannot show; start above 0", letter, scale->lower, letter);
  *axis = (HjChartAxis){.label = scale->label, .is_log = scale->is_log, .lower = scale->lower, .upper = scale->upper};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadAppearance(HjSketch *sketch, const char *figure_path) {
  PetscFunctionBeginUser;
  const HjPlotRequest *request = sketch->request;
  MPI_Comm comm = sketch->comm;
  PetscCheck(request->result || request->paths, comm, HJ_ERROR_INPUT,
             "plot needs a result file, or -paths with a table from trace; see 'hamjac plot -help'");
  PetscCheck(HjChartHasFormat(figure_path), comm, HJ_ERROR_INPUT,
             "-o %s: the ending chooses the format; use .png, .svg or .pdf", figure_path);
  PetscCheck(!request->pixels || (request->pixels >= MIN_PIXELS && request->pixels <= MAX_PIXELS), comm, HJ_ERROR_INPUT,
             "-pixels %d: expected a width from %d to %d", request->pixels, MIN_PIXELS, MAX_PIXELS);
  PetscCheck(!request->pixels || HjChartHasPixels(figure_path), comm, HJ_ERROR_INPUT,
             "-pixels applies only to a PNG; leave it out for %s, which has no fixed resolution", figure_path);
  PetscCheck(request->paths || !request->labels, comm, HJ_ERROR_INPUT,
             "-labels names the files of -paths; give those, or leave it out");
  PetscCheck(request->result || !(request->field || request->at || request->has_streamlines), comm, HJ_ERROR_INPUT,
             "-field, -at and -streamlines need a result file; for paths alone, choose columns with -x and -y");
  sketch->chart =
      (HjChart){.title = request->title, .has_equal_scales = request->has_equal_scales, .pixels = request->pixels};
  PetscCall(ReadScale(comm, 'x', &request->x_scale, &sketch->chart.x));
  PetscCall(ReadScale(comm, 'y', &request->y_scale, &sketch->chart.y));
  PetscCall(ReadScale(comm, 'c', &request->colours, &sketch->chart.colours));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool HasPositive(size_t count, const double values[]) {
  for (size_t i = 0; i < count; i++)
    if (values[i] > 0 && isfinite(values[i])) return true;
  return false;
}

// A logarithmic scale leaves out what is not positive, and must not leave out everything.
static void RequirePositive(const HjChart *chart, char message[]) {
  const HjSheet *field = &chart->field;
  bool has_x = field->values, has_y = field->values;
  for (int k = 0; k < chart->num_curves; k++) {
    has_x |= HasPositive(chart->curves[k].count, chart->curves[k].x);
    has_y |= HasPositive(chart->curves[k].count, chart->curves[k].y);
  }
  const bool has_colours = field->values && HasPositive((size_t)field->num_x * field->num_y, field->values);
  const char *const format = "-%clog has no positive value to show; leave it out, or draw the abs() of the field";
  if (chart->x.is_log && !has_x) HjFail(message, format, 'x');
  if (chart->y.is_log && !has_y) HjFail(message, format, 'y');
  if (chart->colours.is_log && !has_colours) HjFail(message, format, 'c');
}

static PetscErrorCode Draw(HjSketch *sketch, const char *figure_path, FILE *warnings) {
  PetscFunctionBeginUser;
  const HjPlotRequest *request = sketch->request;
  PetscCallMPI(MPI_Comm_rank(sketch->comm, &sketch->rank));
  PetscCall(ReadAppearance(sketch, figure_path));
  if (request->result) {
    PetscCall(HjStoredOpen(sketch->comm, request->result, &sketch->stored));
    PetscCall(HjSketchAddSlice(sketch));
  }
  const HjPlotScale *colours = &request->colours;
  PetscCheck(sketch->has_contours || !(colours->is_log || colours->label || colours->lower != colours->upper),
             sketch->comm, HJ_ERROR_INPUT, "a line plot has no colour bar; use -yrange, -ylog or -ylabel");
  if (request->paths) PetscCall(HjSketchAddPaths(sketch));

  char message[HJ_MESSAGE_SIZE] = "";
  if (sketch->rank == 0) RequirePositive(&sketch->chart, message);
  PetscCall(HjErrorShare(sketch->comm, HJ_ERROR_INPUT, message));
  if (sketch->rank == 0) HjChartSave(&sketch->chart, figure_path, message);
  PetscCall(HjErrorShare(sketch->comm, HJ_ERROR_FILE, message));
  if (sketch->rank == 0 && request->result) HjStoredWarnIfPartial(&sketch->stored, warnings);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPlot(MPI_Comm comm, const HjPlotRequest *request, const char *figure_path, FILE *warnings) {
  PetscFunctionBeginUser;
  HjSketch sketch = {.comm = comm, .request = request};
  const PetscErrorCode outcome = HjGuard(comm, Draw(&sketch, figure_path, warnings));
  HjArenaDestroy(&sketch.arena);
  PetscCall(HjStoredClose(&sketch.stored));
  PetscFunctionReturn(outcome);
}
