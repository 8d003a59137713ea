#include "figure/scale.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SLACK 1e-9 // Of a step: a tick at the very end of a scale is kept.

static double Warp(const HjScale *scale, double value) { return scale->is_log ? log10(value) : value; }

double HjScaleGetPlace(const HjScale *scale, double value) {
  const double lower = Warp(scale, scale->lower);
  return scale->start +
         (scale->end - scale->start) * ((Warp(scale, value) - lower) / (Warp(scale, scale->upper) - lower));
}

double HjScaleLimit(const HjScale *scale, double value) {
  return fmin(fmax(value, scale->is_log ? 1e-270 : -1e270), 1e270);
}

void HjScalePad(HjScale *scale, double share) {
  const double lower = Warp(scale, HjScaleLimit(scale, scale->lower)),
               upper = Warp(scale, HjScaleLimit(scale, scale->upper));
  const double size = fmax(fabs(lower), fabs(upper));
  double margin = share * (upper - lower);
  if (upper - lower <= 1e-12 * (size + scale->is_log) + 1e-290)
    margin = scale->is_log || size < 1e-290 ? 0.5 : 0.1 * size;
  scale->lower = scale->is_log ? pow(10, lower - margin) : lower - margin;
  scale->upper = scale->is_log ? pow(10, upper + margin) : upper + margin;
}

static int GetExponent(double value) { return (int)floor(log10(fabs(value)) + SLACK); }

double HjRoundStepUp(double length) {
  const double power = pow(10, GetExponent(length)), digit = length / power - SLACK;
  return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static void WriteNumber(double value, double step, double size, char text[], size_t capacity) {
  if (size >= 1e-3 && size < 1e5) {
    const int decimals = (int)fmax(0, -GetExponent(step));
    snprintf(text, capacity, "%.*f", decimals, fabs(value) < step / 2 ? 0 : value);
  } else if (fabs(value) < step / 2) snprintf(text, capacity, "0");
  else {
    const int exponent = GetExponent(value);
    const double mantissa = value / pow(10, exponent);
    if (fabs(mantissa - 1) < 1e-13) snprintf(text, capacity, "10^%d", exponent);
    else snprintf(text, capacity, "%.*g\u00d710^%d", exponent - GetExponent(step) + 1, mantissa, exponent);
  }
}

void HjTicksAdd(HjTicks *ticks, double value, double step, double size) {
  if (ticks->count == HJ_MAX_TICKS) return;
  ticks->labels[ticks->count][0] = '\0';
  if (step > 0) WriteNumber(value, step, size, ticks->labels[ticks->count], sizeof ticks->labels[0]);
  ticks->values[ticks->count++] = value;
}

static void AddLinear(const HjScale *scale, int max_labels, HjTicks *ticks) {
  const double step = HjRoundStepUp((scale->upper - scale->lower) / max_labels);
  const double size = fmax(fabs(scale->lower), fabs(scale->upper)), first = ceil(scale->lower / step - SLACK);
  for (int i = 0; i <= max_labels && first + i <= scale->upper / step + SLACK; i++)
    HjTicksAdd(ticks, (first + i) * step, step, size);
}

static bool IsMultiple(double value, double step) { return fabs(remainder(value, step)) < 1e-6 * step; }

static void AddAngles(const HjScale *scale, int max_labels, HjTicks *ticks) {
  int quarters = 1; // Of pi, in a step.
  while ((scale->upper - scale->lower) / (quarters * M_PI_4) > max_labels) quarters *= 2;
  const int last = (int)lround(scale->upper / M_PI_4);
  for (int multiple = (int)lround(scale->lower / M_PI_4); multiple <= last; multiple++) {
    if (multiple % quarters) continue;
    int numerator = abs(multiple), denominator = 4;
    for (; denominator > 1 && numerator % 2 == 0; denominator /= 2) numerator /= 2;
    char factor[16] = "";
    if (numerator != 1) snprintf(factor, sizeof factor, "%d", numerator);
    snprintf(ticks->labels[ticks->count], sizeof ticks->labels[0], "%s%s%s%s", multiple < 0 ? "\u2212" : "", factor,
             multiple ? "\u03c0" : "",
             denominator == 4   ? "/4"
             : denominator == 2 ? "/2"
                                : "");
    ticks->values[ticks->count++] = multiple * M_PI_4;
  }
}

static void AddDecades(const HjScale *scale, int max_labels, HjTicks *ticks) {
  const double decades = log10(scale->upper) - log10(scale->lower);
  const int stride = (int)ceil(decades / max_labels);
  const bool is_short = decades < 2; // It may hold a single power of ten, so 2 and 5 get labels too.
  for (int exponent = GetExponent(scale->lower); exponent <= GetExponent(scale->upper); exponent++) {
    const double power = pow(10, exponent);
    for (int digit = 1; digit <= (decades <= 9 ? 9 : 1); digit++) {
      const double value = digit * power;
      const bool is_major = digit == 1 ? exponent % stride == 0 : is_short && (digit == 2 || digit == 5);
      if (value >= scale->lower * (1 - SLACK) && value <= scale->upper * (1 + SLACK) && (is_major || decades < 40))
        HjTicksAdd(ticks, value, is_major ? power : 0, is_short ? scale->upper : INFINITY);
    }
  }
}

void HjScaleGetTicks(const HjScale *scale, int max_labels, HjTicks *ticks) {
  ticks->count = 0;
  const bool is_angle = scale->upper - scale->lower > 1 && fmax(fabs(scale->lower), fabs(scale->upper)) < 100 &&
                        IsMultiple(scale->lower, M_PI_2) && IsMultiple(scale->upper, M_PI_2);
  if (scale->is_log && scale->upper > 6 * scale->lower) AddDecades(scale, max_labels, ticks);
  else if (is_angle) AddAngles(scale, max_labels, ticks);
  else AddLinear(scale, max_labels, ticks);
}
