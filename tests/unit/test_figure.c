// The colour map, the ticks and the levels of figures.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "figure/levels.h"
#include "testing.h"

static double Decode(double c) { return c <= 0.04045 ? c / 12.92 : pow((c + 0.055) / 1.055, 2.4); }

// CIE's lightness, which the map was not made in.
static double GetLightness(HjColour colour) {
  return 116 * cbrt(0.2126 * Decode(colour.red) + 0.7152 * Decode(colour.green) + 0.0722 * Decode(colour.blue)) - 16;
}

static void MapBrightensEvenlyWithinTheGamut(void **state) {
  (void)state;
  const int count = 50;
  const double mean = (GetLightness(HjColourGetFromMap(1)) - GetLightness(HjColourGetFromMap(0))) / count;
  assert_true(mean * count > 70);
  for (int i = 0; i < count; i++) {
    const HjColour colour = HjColourGetFromMap((i + 1.0) / count);
    assert_true(fabs((GetLightness(colour) - GetLightness(HjColourGetFromMap((double)i / count))) / mean - 1) < 0.2);
    assert_true(fmin(colour.red, fmin(colour.green, colour.blue)) > 0 &&
                fmax(colour.red, fmax(colour.green, colour.blue)) < 1);
  }
}

static void AssertLabels(const HjTicks *ticks, const char *expected) {
  char text[1024] = "";
  for (int i = 0; i < ticks->count; i++)
    if (ticks->labels[i][0])
      snprintf(text + strlen(text), sizeof text - strlen(text), "%s%s", *text ? " " : "", ticks->labels[i]);
  assert_string_equal(text, expected);
}

static void AssertTicks(double lower, double upper, bool is_log, const char *expected) {
  HjTicks ticks;
  HjScaleGetTicks(&(HjScale){.lower = lower, .upper = upper, .is_log = is_log}, 5, &ticks);
  AssertLabels(&ticks, expected);
}

static void TicksAreRound(void **state) {
  (void)state;
  AssertTicks(-0.3, 0.6, false, "-0.2 0.0 0.2 0.4 0.6");
  AssertTicks(1000.001, 1000.004, false, "1000.001 1000.002 1000.003 1000.004");
  AssertTicks(0, 1.6e-7, false, "0 5×10^-8 10^-7 1.5×10^-7");
  AssertTicks(-M_PI, M_PI, false, "−π −π/2 0 π/2 π");
  AssertTicks(3e-9, 2, true, "10^-8 10^-6 10^-4 10^-2 10^0");
  AssertTicks(0.015, 0.3, true, "0.02 0.05 0.1 0.2");
}

static void LevelsHoldAnyField(void **state) {
  (void)state;
  static const double fields[][2] = {{0, 0},      {3, 3},          {1, 1 + 1e-15},  {1, 1 + 1e-11}, {-1.7e308, 1.7e308},
                                     {0, 1e-300}, {NAN, INFINITY}, {1e-200, 1e200}, {1, 1.0001},    {1, 1000}};
  for (size_t f = 0; f < sizeof fields / sizeof *fields; f++)
    for (int is_log = 0; is_log < 2; is_log++) {
      HjLevels levels;
      assert_true(HjLevelsChoose(&(HjSheet){.num_x = 2, .num_y = 1, .values = fields[f]},
                                 &(HjChartAxis){.is_log = is_log}, &levels));
      assert_true(levels.edges.count >= 5 && levels.edges.count <= 30);
      assert_false(levels.has_below || levels.has_above);
      for (int i = 1; i < levels.edges.count; i++) assert_true(levels.edges.values[i] > levels.edges.values[i - 1]);
    }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(MapBrightensEvenlyWithinTheGamut),
                                     cmocka_unit_test(TicksAreRound), cmocka_unit_test(LevelsHoldAnyField)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
