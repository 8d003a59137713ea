#include "figure/colours.h"

#include <math.h>

#define DEGREE (M_PI / 180)

static double Encode(double light) {
  light = fmin(fmax(light, 0), 1);
  return light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

static HjColour FromPolar(double lightness, double chroma, double hue) {
  const double a = chroma * cos(hue), b = chroma * sin(hue);
  const double l = pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  return (HjColour){Encode(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
                    Encode(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
                    Encode(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

// sRGB has the least room at the teal in the middle.
static double GetChroma(double share) { return 0.088 + 0.24 * (share - 0.38) * (share - 0.38); }

HjColour HjColourGetFromMap(double share) {
  const int num_steps = 64;
  const double step = share / num_steps, distance = 0.395 * step;
  double hue = 305 * DEGREE;
  // The hue turns by what the change of chroma leaves of each step's distance.
  for (int i = 0; i < num_steps; i++) {
    const double change = GetChroma((i + 1) * step) - GetChroma(i * step);
    hue -= sqrt(distance * distance - change * change) / GetChroma((i + 0.5) * step);
  }
  return FromPolar(0.3 + 0.63 * share, GetChroma(share), hue);
}

HjColour HjColourGetFromPalette(int index) {
  static const struct {
    double lightness, chroma, hue;
  } palette[] = {{0.5, 0.14, 252}, {0.61, 0.2, 35},   {0.62, 0.13, 160}, {0.48, 0.17, 320},
                 {0.76, 0.15, 78}, {0.73, 0.11, 225}, {0.72, 0.14, 355}, {0.3, 0, 0}};
  index %= (int)(sizeof palette / sizeof *palette);
  return FromPolar(palette[index].lightness, palette[index].chroma, palette[index].hue * DEGREE);
}

void HjColourUse(cairo_t *cairo, HjColour colour) {
  cairo_set_source_rgb(cairo, colour.red, colour.green, colour.blue);
}

void HjColourUseGrey(cairo_t *cairo, double brightness) {
  HjColourUse(cairo, (HjColour){brightness, brightness, brightness});
}
