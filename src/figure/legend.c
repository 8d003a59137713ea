#include "figure/legend.h"

#include <math.h>

#include "figure/colours.h"
#include "figure/curves.h"
#include "figure/label.h"

// In points.
#define ROW_HEIGHT (1.4 * HJ_FONT_SIZE)
#define SAMPLE_LENGTH 20.0
#define PADDING 5.0

static bool Covers(const cairo_rectangle_t *box, HjPlace from, HjPlace to) {
  const int count = (int)fmin(hypot(to.x - from.x, to.y - from.y) / PADDING, 100) + 1;
  for (int k = 0; k <= count; k++) {
    const double x = from.x + (to.x - from.x) * k / count - box->x, y = from.y + (to.y - from.y) * k / count - box->y;
    if (x > -PADDING && x < box->width + PADDING && y > -PADDING && y < box->height + PADDING) return true;
  }
  return false;
}

static bool IsFree(const HjCanvas *canvas, const cairo_rectangle_t *box) {
  const HjChart *chart = canvas->chart;
  for (const HjCurve *curve = chart->curves; curve < chart->curves + chart->num_curves; curve++)
    for (size_t i = 0; i < curve->count; i++) {
      const HjPlace from = HjCanvasGetPlace(canvas, curve->x[i], curve->y[i]);
      const size_t next = i + HjCurveIsDrawnAt(canvas, curve, i + 1);
      if (Covers(box, from, HjCanvasGetPlace(canvas, curve->x[next], curve->y[next]))) return false;
    }
  for (int i = 0; i < chart->num_guides; i++) {
    double x[2], y[2];
    if (HjSlopeLineGetEnds(chart, &chart->guides[i], x, y) &&
        Covers(box, HjCanvasGetPlace(canvas, x[0], y[0]), HjCanvasGetPlace(canvas, x[1], y[1])))
      return false;
  }
  return box->width + 2 * PADDING < canvas->width && box->height + 2 * PADDING < canvas->height;
}

static cairo_rectangle_t PlaceLegend(const HjCanvas *canvas, double outside_x) {
  cairo_rectangle_t box = {0};
  for (int i = 0; i < canvas->chart->num_curves; i++) {
    const char *label = canvas->chart->curves[i].label;
    box.width = fmax(box.width, HjLabelMeasure(canvas->cairo, label) + SAMPLE_LENGTH + 3 * PADDING);
    if (label) box.height += ROW_HEIGHT + (box.height ? 0 : PADDING);
  }
  static const HjPlace spots[] = {{1, 0}, {0, 0}, {1, 1}, {0, 1}, {1, 0.5}, {0, 0.5}, {0.5, 0}, {0.5, 1}};
  for (size_t i = 0; i < sizeof spots / sizeof *spots; i++) {
    box.x = PADDING + spots[i].x * (canvas->width - box.width - 2 * PADDING);
    box.y = PADDING + spots[i].y * (canvas->height - box.height - 2 * PADDING);
    if (!box.height || IsFree(canvas, &box)) return box;
  }
  return (cairo_rectangle_t){outside_x, 0, box.width, box.height};
}

void HjLegendDraw(const HjCanvas *canvas, double outside_x) {
  cairo_t *cairo = canvas->cairo;
  const cairo_rectangle_t box = PlaceLegend(canvas, outside_x);
  if (!box.height) return;
  cairo_rectangle(cairo, box.x, box.y, box.width, box.height);
  HjColourUseGrey(cairo, 1);
  cairo_fill_preserve(cairo);
  HjColourUseGrey(cairo, 0.75);
  cairo_set_line_width(cairo, 0.5);
  cairo_stroke(cairo);
  HjPlace place = {box.x + PADDING, box.y + (PADDING + ROW_HEIGHT) / 2};
  for (int i = 0; i < canvas->chart->num_curves; i++) {
    const HjCurve *curve = &canvas->chart->curves[i];
    if (!curve->label) continue;
    HjCurveDrawSample(canvas, curve, place, SAMPLE_LENGTH);
    HjColourUseGrey(cairo, 0);
    HjLabelDraw(cairo, curve->label, place.x + SAMPLE_LENGTH + PADDING, place.y, 0);
    place.y += ROW_HEIGHT;
  }
}
