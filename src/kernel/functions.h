// The operations of formula/operations.c on vectors, for generated functions. This file is compiled at run time only.
#pragma once

#include "formula/lambert.h"
#include "kernel/lanes.h"
#include "kernel/tables.h"

HJ_INLINE Lanes HjIndicator(Mask mask) { return Select(mask, Broadcast(1), Broadcast(0)); }
HJ_INLINE Lanes HjSign(Lanes a) { return Select(a > 0, Broadcast(1), Select(a < 0, Broadcast(-1), a)); }
HJ_INLINE Lanes HjRatio(Lanes a, Lanes b) { return Select(a == 0, Broadcast(0), a / b); }

// NOLINTBEGIN(misc-redundant-expression): a != a finds NaN.
HJ_INLINE Lanes HjLeast(Lanes a, Lanes b) { return Select(a != a, a, Min(a, b)); }
HJ_INLINE Lanes HjGreatest(Lanes a, Lanes b) { return Select(a != a, a, Max(a, b)); }
// NOLINTEND(misc-redundant-expression)

HJ_INLINE Lanes HjHypot(Lanes a, Lanes b) {
  const Lanes square = a * a + b * b;
  const Mask is_tiny = square<0x1p-900, is_huge = square> 0x1p900;
  if (__builtin_expect(!Any(is_tiny | is_huge), true)) return Sqrt(square);
  const Lanes scale = Select(is_tiny, Broadcast(0x1p600), Select(is_huge, Broadcast(0x1p-600), Broadcast(1)));
  a *= scale;
  b *= scale;
  return Sqrt(a * a + b * b) / scale;
}

HJ_INLINE Lanes HjLoadField(const HjTables *tables, int row, const int index[]) {
  long offset = index[0];
  for (int axis = 1; axis < HJ_DIM; axis++) offset = offset * tables->count[axis] + index[axis];
  return Load(tables->fields[row] + offset);
}

static inline Lanes HjLookUp(const HjTables *tables, long long code, int num_arguments, const Lanes point[]) {
  double arguments[HJ_MAX_COORDINATES * HJ_LANES], values[HJ_LANES];
  for (long i = 0; i < num_arguments; i++) Store(arguments + i * HJ_LANES, point[i]);
  tables->look_up(tables->source, code, HJ_LANES, arguments, values);
  return Load(values);
}

// HJ_BY_LANE defines a function that calls a scalar one for each lane. HJ_BY_LIBMVEC calls its vector form in glibc,
// which is named by the x86 vector function ABI.
#define HJ_BY_LANE_1(name, scalar)                                                                                     \
  static inline Lanes name(Lanes a) {                                                                                  \
    for (int lane = 0; lane < HJ_LANES; lane++) a[lane] = scalar(a[lane]);                                             \
    return a;                                                                                                          \
  }
#define HJ_BY_LANE_2(name, scalar)                                                                                     \
  static inline Lanes name(Lanes a, Lanes b) {                                                                         \
    for (int lane = 0; lane < HJ_LANES; lane++) a[lane] = scalar(a[lane], b[lane]);                                    \
    return a;                                                                                                          \
  }
#define HJ_BY_LIBMVEC_1(name, scalar) __attribute__((const)) Lanes name(Lanes a) __asm__(HJ_VECTOR_ABI "v_" #scalar);
#define HJ_BY_LIBMVEC_2(name, scalar)                                                                                  \
  __attribute__((const)) Lanes name(Lanes a, Lanes b) __asm__(HJ_VECTOR_ABI "vv_" #scalar);

#if HJ_LANES == 8
#define HJ_VECTOR_ABI "_ZGVeN8"
#elif HJ_LANES == 4 && defined(__AVX2__)
#define HJ_VECTOR_ABI "_ZGVdN4"
#elif HJ_LANES == 4
#define HJ_VECTOR_ABI "_ZGVcN4"
#else
#define HJ_VECTOR_ABI "_ZGVbN2"
#endif

#if defined(__GLIBC__) && defined(__x86_64__) && HJ_LANES > 1
#define HJ_LIBMVEC_VERSION (100 * __GLIBC__ + __GLIBC_MINOR__)
#else
#define HJ_LIBMVEC_VERSION 0
#endif

#if HJ_LIBMVEC_VERSION >= 222
#define HJ_COMMON_FUNCTION(arity, name, scalar) HJ_BY_LIBMVEC_##arity(name, scalar)
#else
#define HJ_COMMON_FUNCTION(arity, name, scalar) HJ_BY_LANE_##arity(name, scalar)
#endif

#if HJ_LIBMVEC_VERSION >= 235
#define HJ_RARE_FUNCTION(arity, name, scalar) HJ_BY_LIBMVEC_##arity(name, scalar)
#else
#define HJ_RARE_FUNCTION(arity, name, scalar) HJ_BY_LANE_##arity(name, scalar)
#endif

HJ_COMMON_FUNCTION(1, HjPlainExp, exp)
HJ_COMMON_FUNCTION(1, HjLog, log)
HJ_COMMON_FUNCTION(1, HjSin, sin)
HJ_COMMON_FUNCTION(1, HjCos, cos)
HJ_COMMON_FUNCTION(2, HjPlainPower, pow)
HJ_RARE_FUNCTION(1, HjTan, tan)
HJ_RARE_FUNCTION(1, HjAsin, asin)
HJ_RARE_FUNCTION(1, HjAcos, acos)
HJ_RARE_FUNCTION(1, HjAtan, atan)
HJ_RARE_FUNCTION(1, HjSinh, sinh)
HJ_RARE_FUNCTION(1, HjCosh, cosh)
HJ_RARE_FUNCTION(1, HjExpm1, expm1)
HJ_RARE_FUNCTION(1, HjAsinh, asinh)
HJ_RARE_FUNCTION(1, HjAcosh, acosh)
HJ_RARE_FUNCTION(1, HjAtanh, atanh)
HJ_RARE_FUNCTION(2, HjAtan2, atan2)
HJ_BY_LANE_1(HjLambertWByLane, HjLambertW)
HJ_BY_LANE_1(HjLambertWLowerByLane, HjLambertWLower)
HJ_DEFINE_LAMBERT_STEP(HjLambertImproveLanes, Lanes)

// Lanes near the branch point, or at the ends of the domain, are left to formula/lambert.h.
static inline Lanes HjLambertWLanes(Lanes a) {
  const Mask is_plain = (a >= HJ_LAMBERT_NEAR_BRANCH) & (a < INFINITY) & (a != 0);
  const Lanes x = Select(is_plain, a, Broadcast(1)), logarithm = HjLog(1 + x);
  Lanes w = Select(Abs(x) < 1e-4, x, logarithm * (1 - HjLog(1 + logarithm) / (2 + logarithm)));
  for (int step = 0; step < 2; step++) w = HjLambertImproveLanes(w, HjLog(x / w) - w);
  return Any(~is_plain) ? Select(is_plain, w, HjLambertWByLane(Select(is_plain, Broadcast(0), a))) : w;
}

static inline Lanes HjLambertWLowerLanes(Lanes a) {
  const Mask is_plain = (a >= HJ_LAMBERT_NEAR_BRANCH) & (a < 0);
  const Lanes logarithm = HjLog(Select(is_plain, -a, Broadcast(0.1))), iterated = HjLog(-logarithm);
  Lanes w = logarithm - iterated + iterated / logarithm;
  for (int step = 0; step < 2; step++) w = HjLambertImproveLanes(w, (logarithm - w) - HjLog(-w));
  return Any(~is_plain) ? Select(is_plain, w, HjLambertWLowerByLane(Select(is_plain, Broadcast(0), a))) : w;
}

// glibc takes a vector lane by lane if any result underflows, as in the tail of a narrow Gaussian.
HJ_INLINE Lanes HjExp(Lanes a) {
  const Mask vanishes = a < -746;
  return Select(vanishes, Broadcast(0), HjPlainExp(Select(vanishes, Broadcast(0), a)));
}

// The same for a base of zero, as in max(0, x)^k.
HJ_INLINE Lanes HjPower(Lanes a, Lanes b) {
  const Mask vanishes = (a == 0) & (b > 0);
  return Select(vanishes, Broadcast(0), HjPlainPower(Select(vanishes, Broadcast(1), a), b));
}

// glibc's own looks up a polynomial for each lane, and takes several times as long.
HJ_INLINE Lanes HjTanh(Lanes a) {
  const Lanes growth = HjExpm1(2 * Min(Broadcast(20), Max(Broadcast(-20), a)));
  return growth / (growth + 2);
}
