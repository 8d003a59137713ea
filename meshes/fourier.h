// The discrete Fourier transform along one axis of an array, for any length.
#pragma once

#include "base/error.h"

/// Complex values, with their two parts in arrays of their own so that loops over them vectorise.
typedef struct {
  double *real, *imaginary;
} HjComplexArray;

typedef struct {
  int length;
  HjComplexArray roots; ///< exp(-2 pi i k / length).
} HjFourier;

/// Release with HjFourierDestroy().
PetscErrorCode HjFourierCreate(int length, HjFourier *fourier);
PetscErrorCode HjFourierDestroy(HjFourier *fourier);

/// Transform `values[outer][length][inner]`. `work` has the same size, and the two may trade their arrays. With the
/// real and imaginary parts exchanged before and after, this is the inverse transform times the length.
void HjFourierTransform(const HjFourier *fourier, size_t outer, size_t inner, HjComplexArray *values,
                        HjComplexArray *work);
