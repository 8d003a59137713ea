#include "meshes/fourier.h"

PetscErrorCode HjFourierCreate(int length, HjFourier *fourier) {
  PetscFunctionBeginUser;
  fourier->length = length;
  PetscCall(PetscMalloc2(length, &fourier->roots.real, length, &fourier->roots.imaginary));
  for (int k = 0; k < length; k++) {
    fourier->roots.real[k] = cos(2 * M_PI * k / length);
    fourier->roots.imaginary[k] = -sin(2 * M_PI * k / length);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjFourierDestroy(HjFourier *fourier) {
  return PetscFree2(fourier->roots.real, fourier->roots.imaginary);
}

static HjComplexArray Offset(HjComplexArray array, size_t offset) {
  return (HjComplexArray){array.real + offset, array.imaginary + offset};
}

// target = a + b, and after `count` values, (a - b) times a root.
static void Butterfly(const HjFourier *fourier, int root, size_t count, HjComplexArray a, HjComplexArray b,
                      double *restrict real, double *restrict imaginary) {
  const double c = fourier->roots.real[root], s = fourier->roots.imaginary[root];
  for (size_t i = 0; i < count; i++) {
    const double x = a.real[i] - b.real[i], y = a.imaginary[i] - b.imaginary[i];
    real[i] = a.real[i] + b.real[i];
    imaginary[i] = a.imaginary[i] + b.imaginary[i];
    real[count + i] = c * x - s * y;
    imaginary[count + i] = s * x + c * y;
  }
}

// target += source times a root.
static void Accumulate(const HjFourier *fourier, int root, size_t count, HjComplexArray source, double *restrict real,
                       double *restrict imaginary) {
  const double c = fourier->roots.real[root], s = fourier->roots.imaginary[root];
  for (size_t i = 0; i < count; i++) {
    real[i] += c * source.real[i] - s * source.imaginary[i];
    imaginary[i] += s * source.real[i] + c * source.imaginary[i];
  }
}

// One stage of Stockham's algorithm, from [radix][rest][count] to [rest][radix][count]. What remains to be transformed
// is then shorter by the radix, and the values that share each step of it more by as much.
static void RunStage(const HjFourier *fourier, int radix, int rest, size_t count, HjComplexArray source,
                     HjComplexArray target) {
  const int stride = fourier->length / (radix * rest);
  for (int k = 0; k < rest; k++) {
    const HjComplexArray from = Offset(source, (size_t)k * count);
    HjComplexArray to = Offset(target, (size_t)k * (size_t)radix * count);
    if (radix == 2) {
      Butterfly(fourier, k * stride, count, from, Offset(from, (size_t)rest * count), to.real, to.imaginary);
      continue;
    }
    for (int r = 0; r < radix; r++, to = Offset(to, count)) {
      for (size_t i = 0; i < count; i++) to.real[i] = to.imaginary[i] = 0;
      for (int t = 0; t < radix; t++)
        Accumulate(fourier, (int)((int64_t)r * (k + t * rest) * stride % fourier->length), count,
                   Offset(from, (size_t)t * (size_t)rest * count), to.real, to.imaginary);
    }
  }
}

void HjFourierTransform(const HjFourier *fourier, size_t outer, size_t inner, HjComplexArray *values,
                        HjComplexArray *work) {
  const size_t size = (size_t)fourier->length * inner;
  for (int rest = fourier->length, radix = 2; rest > 1; inner *= (size_t)radix) {
    while (rest % radix) radix++;
    rest /= radix;
    for (size_t o = 0; o < outer; o++)
      RunStage(fourier, radix, rest, inner, Offset(*values, o * size), Offset(*work, o * size));
    const HjComplexArray result = *work;
    *work = *values;
    *values = result;
  }
}
