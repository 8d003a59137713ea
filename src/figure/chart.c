#include "figure/chart.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "figure/contours.h"
#include "figure/curves.h"
#include "figure/frame.h"
#include "figure/layout.h"
#include "figure/legend.h"
#include "figure/streamlines.h"
#include "io/file.h"

#define MARGIN 5.0 // In points, around all ink.
#define PIXELS_PER_POINT (300 / 72.0)

static bool EndsIn(const char *path, const char *suffix) {
  const char *dot = strrchr(path, '.');
  return dot && strcasecmp(dot, suffix) == 0;
}

bool HjChartHasPixels(const char *path) { return EndsIn(path, ".png"); }

bool HjChartHasFormat(const char *path) {
  return HjChartHasPixels(path) || EndsIn(path, ".svg") || EndsIn(path, ".pdf");
}

// Without hinting, text has the same width at every resolution.
static cairo_t *StartDrawing(cairo_surface_t *surface) {
  cairo_t *cairo = cairo_create(surface);
  cairo_font_options_t *options = cairo_font_options_create();
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_set_font_options(cairo, options);
  cairo_font_options_destroy(options);
  cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
  cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
  return cairo;
}

static bool DrawContents(const HjCanvas *canvas, const HjLevels *levels) {
  const bool has_flow = canvas->chart->flow[0].values;
  cairo_save(canvas->cairo);
  cairo_rectangle(canvas->cairo, 0, 0, canvas->width, canvas->height);
  cairo_clip(canvas->cairo);
  if (!levels && !has_flow) HjFrameDrawGrid(canvas);
  const bool is_drawn = (!levels || HjContoursDraw(canvas, levels)) && (!has_flow || HjStreamlinesDraw(canvas));
  HjCurvesDraw(canvas);
  cairo_restore(canvas->cairo);
  return is_drawn;
}

// The page is cut to what the labels need.
static cairo_rectangle_t MeasurePage(HjCanvas canvas, const HjLevels *levels) {
  cairo_surface_t *surface = cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA, NULL);
  canvas.cairo = StartDrawing(surface);
  HjLegendDraw(&canvas, HjFrameDraw(&canvas, levels));
  cairo_rectangle_t ink;
  cairo_recording_surface_ink_extents(surface, &ink.x, &ink.y, &ink.width, &ink.height);
  cairo_destroy(canvas.cairo);
  cairo_surface_destroy(surface);
  return (cairo_rectangle_t){ink.x - MARGIN, ink.y - MARGIN, ink.width + 2 * MARGIN, ink.height + 2 * MARGIN};
}

// A failed write shows when the file is closed, with its cause.
static cairo_status_t Write(void *file, const unsigned char *bytes, unsigned size) {
  (void)fwrite(bytes, 1, size, file);
  return CAIRO_STATUS_SUCCESS;
}

static cairo_status_t Render(const HjChart *chart, const char *path, FILE *file) {
  HjLevels chosen;
  const HjLevels *levels = chart->field.values ? &chosen : NULL;
  if (levels && !HjLevelsChoose(&chart->field, &chart->colours, &chosen)) return CAIRO_STATUS_NO_MEMORY;
  HjCanvas canvas = HjChartLayOut(chart);
  const cairo_rectangle_t page = MeasurePage(canvas, levels);
  const bool is_png = HjChartHasPixels(path);
  const double zoom = !is_png ? 1 : chart->pixels ? chart->pixels / page.width : PIXELS_PER_POINT;
  cairo_surface_t *surface = is_png ? cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)lround(zoom * page.width),
                                                                 (int)lround(zoom * page.height))
                             : EndsIn(path, ".svg")
                                 ? cairo_svg_surface_create_for_stream(Write, file, page.width, page.height)
                                 : cairo_pdf_surface_create_for_stream(Write, file, page.width, page.height);
  canvas.cairo = StartDrawing(surface);
  HjColourUseGrey(canvas.cairo, 1);
  cairo_paint(canvas.cairo);
  cairo_scale(canvas.cairo, zoom, zoom);
  cairo_translate(canvas.cairo, -page.x, -page.y);
  const bool is_drawn = DrawContents(&canvas, levels);
  HjLegendDraw(&canvas, HjFrameDraw(&canvas, levels));

  cairo_status_t status = is_drawn ? cairo_status(canvas.cairo) : CAIRO_STATUS_NO_MEMORY;
  cairo_destroy(canvas.cairo);
  if (!status && is_png) status = cairo_surface_write_to_png_stream(surface, Write, file);
  cairo_surface_finish(surface);
  if (!status) status = cairo_surface_status(surface);
  cairo_surface_destroy(surface);
  return status;
}

bool HjChartSave(const HjChart *chart, const char *path, char message[]) {
  HjDraft draft;
  FILE *file = HjDraftOpen(path, &draft, message);
  if (!file) return false;
  const cairo_status_t status = Render(chart, path, file);
  if (status) HjFail(message, "cannot draw %s: %s", path, cairo_status_to_string(status));
  const bool is_saved = HjFileClose(file, path, message) && !status && HjDraftPublish(&draft, message);
  HjDraftDiscard(&draft);
  return is_saved;
}
