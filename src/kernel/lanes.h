// Vectors of doubles for stencils and generated functions, on the vector extensions of GCC and Clang.
// The usual operators work on them, also with a double on one side. This file is compiled at run time only.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#define HJ_INLINE static inline __attribute__((always_inline))

#ifndef HJ_MAX_LANES
#define HJ_MAX_LANES 8
#endif

#if HJ_MAX_LANES >= 8 && defined(__AVX512F__)
#define HJ_LANES 8
#elif HJ_MAX_LANES >= 4 && defined(__AVX__)
#define HJ_LANES 4
#elif HJ_MAX_LANES >= 2
#define HJ_LANES 2
#else
#define HJ_LANES 1
#endif

// HJ_X86(name, operands) is the instruction for this width, where there is one. GCC takes as long to read immintrin.h
// as to compile a small kernel, so it gets the built-in functions that the header wraps.
#if HJ_LANES > 1 && defined(__SSE2__) && defined(__clang__)
#include <immintrin.h>
#if HJ_LANES == 8
#define HJ_X86(name, ...) _mm512_##name##_pd(__VA_ARGS__)
#elif HJ_LANES == 4
#define HJ_X86(name, ...) _mm256_##name##_pd(__VA_ARGS__)
#else
#define HJ_X86(name, ...) _mm_##name##_pd(__VA_ARGS__)
#endif
#elif HJ_LANES == 8 // All lanes, and the current rounding.
#define HJ_X86(name, ...) __builtin_ia32_##name##pd512_mask(__VA_ARGS__, (Lanes){0}, -1, 4)
#elif HJ_LANES == 4
#define HJ_X86(name, ...) __builtin_ia32_##name##pd256(__VA_ARGS__)
#elif HJ_LANES == 2 && defined(__SSE2__)
#define HJ_X86(name, ...) __builtin_ia32_##name##pd(__VA_ARGS__)
#endif

typedef double Lanes __attribute__((vector_size(HJ_LANES * sizeof(double))));

/// What comparing Lanes gives: every bit is set in the lanes where the comparison holds. Combine with &, | and ~.
typedef __typeof__(((Lanes){0} < (Lanes){0})[0]) Mask __attribute__((vector_size(sizeof(Lanes))));

// Unlike memcpy(), a store through these tells the compiler that no pointer or index has changed.
typedef double UnalignedLanes __attribute__((vector_size(sizeof(Lanes)), aligned(sizeof(double))));
typedef float UnalignedFloats __attribute__((vector_size(HJ_LANES * sizeof(float)), aligned(sizeof(float))));

HJ_INLINE Lanes Broadcast(double value) { return value - (Lanes){0}; }
HJ_INLINE Lanes Load(const double *source) { return *(const UnalignedLanes *)source; }
HJ_INLINE void Store(double *target, Lanes value) { *(UnalignedLanes *)target = value; }

HJ_INLINE Lanes LoadFloats(const float *source) {
#if HJ_LANES >= 4 && !defined(__clang__)
  return HJ_X86(cvtps2, *(const UnalignedFloats *)source); // GCC 12 would convert each half by itself.
#else
  return __builtin_convertvector(*(const UnalignedFloats *)source, Lanes);
#endif
}

HJ_INLINE Lanes LoadBytes(const signed char *source) {
#if HJ_LANES >= 4 && !defined(__clang__) // GCC 12 would convert lane by lane.
  typedef char Bytes __attribute__((vector_size(16)));
  typedef long long Halves __attribute__((vector_size(16)));
  long long word = 0;
  __builtin_memcpy(&word, source, HJ_LANES);
#if HJ_LANES == 8
  return __builtin_ia32_cvtdq2pd512_mask(__builtin_ia32_pmovsxbd256((Bytes)(Halves){word}), (Lanes){0}, -1);
#else
  return HJ_X86(cvtdq2, __builtin_ia32_pmovsxbd128((Bytes)(Halves){word}));
#endif
#else
  signed char __attribute__((vector_size(HJ_LANES))) bytes;
  __builtin_memcpy(&bytes, source, sizeof bytes);
  return __builtin_convertvector(bytes, Lanes);
#endif
}

HJ_INLINE void StoreFloats(float *target, Lanes value) {
  *(UnalignedFloats *)target = __builtin_convertvector(value, UnalignedFloats);
}

// GCC 12 makes one blend of this, but not of the same with | in place of +.
HJ_INLINE Lanes Select(Mask mask, Lanes then, Lanes otherwise) {
  return (Lanes)((mask & (Mask)then) + (~mask & (Mask)otherwise));
}

/// Lane k of the result is lane `first` + k `step` of `a` followed by `b`. Both numbers should be constants.
HJ_INLINE Lanes Pick(Lanes a, Lanes b, int first, int step) {
  static const long long numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  Mask sources;
  __builtin_memcpy(&sources, numbers, sizeof sources);
  sources = first + step * sources;
#ifdef __clang__
  Lanes picked;
  for (int k = 0; k < HJ_LANES; k++) picked[k] = sources[k] < HJ_LANES ? a[sources[k]] : b[sources[k] - HJ_LANES];
  return picked;
#else
  return __builtin_shuffle(a, b, sources);
#endif
}

/// Move each value up by some lanes. Those left empty are taken from `fill`.
HJ_INLINE Lanes Shift(Lanes a, int distance, Lanes fill) { return Pick(fill, a, HJ_LANES - distance, 1); }
HJ_INLINE Lanes Reverse(Lanes a) { return Pick(a, a, HJ_LANES - 1, -1); }

HJ_INLINE Lanes Abs(Lanes a) { return (Lanes)((Mask)a & ~(Mask)Broadcast(-0.0)); }

// Min and Max give b where either operand is NaN.
#ifdef HJ_X86

HJ_INLINE Lanes Min(Lanes a, Lanes b) { return HJ_X86(min, a, b); }
HJ_INLINE Lanes Max(Lanes a, Lanes b) { return HJ_X86(max, a, b); }
HJ_INLINE Lanes Sqrt(Lanes a) { return HJ_X86(sqrt, a); }

HJ_INLINE bool Any(Mask mask) {
#if HJ_LANES == 8 && defined(__clang__)
  return _mm512_test_epi64_mask((__m512i)mask, (__m512i)mask) != 0;
#elif HJ_LANES == 8
  typedef long long Integers __attribute__((vector_size(sizeof(Mask))));
  return __builtin_ia32_ptestmq512((Integers)mask, (Integers)mask, -1) != 0;
#elif defined(__clang__)
  return HJ_X86(movemask, (Lanes)mask) != 0;
#else
  return HJ_X86(movmsk, (Lanes)mask) != 0;
#endif
}

#else

HJ_INLINE Lanes Min(Lanes a, Lanes b) { return Select(a < b, a, b); }
HJ_INLINE Lanes Max(Lanes a, Lanes b) { return Select(a > b, a, b); }

HJ_INLINE Lanes Sqrt(Lanes a) {
  for (int lane = 0; lane < HJ_LANES; lane++) a[lane] = sqrt(a[lane]);
  return a;
}

HJ_INLINE bool Any(Mask mask) {
  bool is_set = false;
  for (int lane = 0; lane < HJ_LANES; lane++) is_set |= mask[lane] != 0;
  return is_set;
}

#endif
