#include "analysis/plot/sketch.h"

#include "formula/scan.h"

HjList HjSketchSplit(HjSketch *sketch, const char *text) {
  static const char *nothing[] = {""}; // For want of memory.
  HjList list = {0};
  while (text) {
    text += strspn(text, " ");
    const size_t length = HjScanItem(text);
    int kept = (int)length;
    while (kept > 0 && text[kept - 1] == ' ') kept--;
    list.items = HjArenaGrow(&sketch->arena, list.items, list.count, sizeof *list.items);
    if (!list.items) return (HjList){1, nothing};
    list.items[list.count++] = HjArenaPrint(&sketch->arena, "%.*s", kept, text);
    text = text[length] ? text + length + 1 : NULL;
  }
  return list;
}

void HjSketchAddCurve(HjSketch *sketch, HjCurve curve) {
  HjChart *chart = &sketch->chart;
  HjCurve *curves = HjArenaGrow(&sketch->arena, (HjCurve *)chart->curves, chart->num_curves, sizeof curve);
  if (!curves) return;
  curves[chart->num_curves++] = curve;
  chart->curves = curves;
}
