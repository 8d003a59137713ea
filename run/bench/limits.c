// Prints what one core can do: vector multiply-adds per nanosecond, their width, and bytes per nanosecond to memory.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CHAINS = 12, TURNS = 100000000, LENGTH = 1 << 25, PASSES = 5 };

typedef double Vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));

static double GetNanoseconds(void) {
  struct timespec now;
  (void)timespec_get(&now, TIME_UTC);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

// Independent chains hide the latency. The volatile values keep the compiler from doing the work itself.
static double MeasureArithmetic(void) {
  static volatile double factor = 0.999;
  const double scale = factor;
  Vector chains[CHAINS];
  for (int c = 0; c < CHAINS; c++) chains[c] = (Vector){0} + c;
  const double began = GetNanoseconds();
  for (int turn = 0; turn < TURNS; turn++)
    for (int c = 0; c < CHAINS; c++) chains[c] = chains[c] * scale + scale;
  for (int c = 0; c < CHAINS; c++)
    for (size_t lane = 0; lane < sizeof(Vector) / sizeof(double); lane++) factor += chains[c][lane];
  return (double)CHAINS * TURNS / (GetNanoseconds() - began);
}

// Two arrays are read and one of them is written, as in a Runge-Kutta stage.
static double MeasureMemory(double *restrict a, double *restrict b) {
  static volatile double sink;
  for (int i = 0; i < LENGTH; i++) a[i] = b[i] = i;
  const double began = GetNanoseconds();
  for (int pass = 0; pass < PASSES; pass++) {
    const double scale = sink;
    for (int i = 0; i < LENGTH; i++) a[i] += scale * b[i];
    sink = a[pass];
  }
  return 3.0 * sizeof(double) * LENGTH * PASSES / (GetNanoseconds() - began);
}

int main(void) {
  double *arrays = malloc(2 * sizeof(double) * LENGTH);
  if (!arrays) return EXIT_FAILURE;
  printf("%g %zu %g\n", MeasureArithmetic(), sizeof(Vector) / sizeof(double), MeasureMemory(arrays, arrays + LENGTH));
  free(arrays);
  return EXIT_SUCCESS;
}
