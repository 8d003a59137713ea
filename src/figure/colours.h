// Colours, computed in Ottosson's OKLab, where equal distances look equal.
#pragma once

#include <cairo.h>

/// In sRGB, each from 0 to 1.
typedef struct {
  double red, green, blue;
} HjColour;

/// The colour map, for a `share` from 0 to 1: violet through teal to yellow. Lightness rises at a constant rate, and so
/// does the distance covered in OKLab.
HjColour HjColourGetFromMap(double share);

/// For curves. It repeats after eight.
HjColour HjColourGetFromPalette(int index);

void HjColourUse(cairo_t *cairo, HjColour colour);
void HjColourUseGrey(cairo_t *cairo, double brightness);
