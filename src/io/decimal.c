#include "io/decimal.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_POWER 310      // Of ten, either way.
#define MAX_DIGITS 19      // That 64 bits hold.
#define FRACTION_BITS 52   // Of a double.
#define EXPONENT_BIAS 1075 // For a whole mantissa.
#define DOUBT 16           // More than truncation loses, in units of the last bit of a product.

typedef unsigned __int128 Wide;

// A power of ten, as bits * 2^exponent with the top bit set, truncated.
typedef struct {
  Wide bits;
  int exponent;
} Power;

// Multiply or divide by ten again and again, in 32-bit limbs with enough to spare.
static void FillPowers(Power *power, int direction) {
  enum { NUM_LIMBS = 7, TOP = NUM_LIMBS - 1 };
  uint64_t limbs[NUM_LIMBS] = {[TOP] = UINT64_C(1) << 31};
  for (int count = 0, exponent = -127; count <= MAX_POWER; count++, power += direction) {
    *power = (Power){(Wide)(limbs[TOP] << 32 | limbs[TOP - 1]) << 64 | limbs[TOP - 2] << 32 | limbs[TOP - 3], exponent};
    // The factors 10/8, 10/16, 16/10 and 8/10 keep the top bit in place.
    const int shift = 3 + (direction > 0 ? limbs[TOP] * 10 >= UINT64_C(8) << 32 : limbs[TOP] < UINT64_C(10) << 28);
    const uint64_t factor = direction > 0 ? 10 : 1U << shift, divisor = direction > 0 ? 1U << shift : 10;
    uint64_t rest = 0;
    for (int i = TOP; i >= 0; i--) {
      rest = (rest << 32) + limbs[i] * factor;
      limbs[i] = rest / divisor;
      rest %= divisor;
    }
    for (int i = 0; i < TOP; i++) {
      limbs[i + 1] += limbs[i] >> 32;
      limbs[i] &= UINT32_MAX;
    }
    exponent += direction * shift;
  }
}

static inline const Power *GetPower(int exponent) {
  static Power powers[2 * MAX_POWER + 1];
  if (!powers[MAX_POWER].bits) {
    FillPowers(&powers[MAX_POWER], 1);
    FillPowers(&powers[MAX_POWER], -1);
  }
  return &powers[MAX_POWER + exponent];
}

// The product without its lowest 64 bits.
static Wide Multiply(uint64_t factor, Wide bits) {
  return factor * (bits >> 64) + ((Wide)factor * (uint64_t)bits >> 64);
}

// As in Giulietti's Schubfach: scaled so that doubles lie 1 to 10 apart, the numbers that round to this one include the
// nearest whole number, and at most one multiple of ten.
static inline bool FindDigits(double value, uint64_t *digits, int *exponent) {
  uint64_t word;
  memcpy(&word, &value, sizeof word);
  const uint64_t hidden_bit = UINT64_C(1) << FRACTION_BITS, mantissa = word % hidden_bit + hidden_bit;
  const int binary = (int)(word >> FRACTION_BITS) - EXPONENT_BIAS;
  *exponent = (int)(binary * (M_LN2 / M_LN10) + 1000) - 1000; // Rounded down.
  if (abs(*exponent) > MAX_POWER) return false;
  const Power *power = GetPower(-*exponent);
  const int shift = binary + power->exponent + 128; // From 1 to 4. The numbers below have 64 bits after the point.
  const Wide scaled = Multiply(mantissa << shift, power->bits), above = (power->bits >> (65 - shift)) - DOUBT;
  const Wide below = mantissa == hidden_bit ? above / 2 - DOUBT : above;
  const uint64_t too_low = (uint64_t)((scaled - below) >> 64), round = (uint64_t)((scaled + above) >> 64) / 10 * 10;
  const uint64_t nearest = (uint64_t)((scaled + (UINT64_C(1) << 63)) >> 64);
  *digits = nearest + (round - nearest) * (round > too_low);
  return *digits > too_low;
}

// Eight digits as the bytes of a word, the first lowest: halves, quarters and single digits are split off side by side.
static uint64_t Spread(uint64_t number) {
  const uint64_t halves = number / 10000 | number % 10000 << 32;
  const uint64_t hundreds = (halves * 5243 >> 19) & UINT64_C(0x7f0000007f);
  const uint64_t quarters = hundreds | (halves - 100 * hundreds) << 16;
  const uint64_t tens = (quarters * 103 >> 10) & UINT64_C(0x000f000f000f000f);
  return tens | (quarters - 10 * tens) << 8;
}

static void WriteSpread(uint64_t digits, char text[8]) {
  digits |= UINT64_C(0x3030303030303030);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  digits = __builtin_bswap64(digits);
#endif
  memcpy(text, &digits, sizeof digits);
}

static char *Append(char *text, const char *from, int count) { return (char *)memcpy(text, from, count) + count; }

// The 17 digits of a number.
typedef struct {
  int first;   // 0 if they were not found.
  int leading; // The power of ten of the first.
  uint64_t high, low;
} Digits;

static inline Digits Convert(double value) {
  const uint64_t eight = 100000000;
  uint64_t digits;
  int exponent;
  if (!isfinite(value) || !FindDigits(fabs(value), &digits, &exponent)) return (Digits){0};
  const int is_short = digits < eight * eight;
  digits *= 1 + 9 * is_short;
  return (Digits){.first = (int)(digits / eight / eight),
                  .leading = exponent + 16 - is_short,
                  .high = Spread(digits / eight % eight),
                  .low = Spread(digits % eight)};
}

// Whole words are written, and the end of the text is found afterwards.
static inline char *Write(double value, const Digits *digits, char *text) {
  if (isnan(value)) return Append(text, "nan", 3);
  *text = '-';
  text += signbit(value) != 0;
  if (value == 0) return Append(text, "0", 1);
  if (!digits->first) return text + snprintf(text, HJ_NUMBER_SIZE - 1, "%.*g", DBL_DECIMAL_DIG, fabs(value));
  const uint64_t high = digits->high, low = digits->low;
  const int count = low ? 17 - __builtin_clzll(low) / 8 : high ? 9 - __builtin_clzll(high) / 8 : 1;
  const bool is_plain = digits->leading >= -4 && digits->leading < DBL_DIG;
  const int leading = digits->leading * is_plain, zeros = leading < 0 ? -leading : 0, whole = leading + zeros + 1;

  // The digits go one place too far right, and those before the point then move back.
  WriteSpread(0, text);
  text[1 + zeros] = (char)('0' + digits->first);
  WriteSpread(high, text + 2 + zeros);
  WriteSpread(low, text + 10 + zeros);
  for (int i = 0; i < whole; i++) {
    text[i] = text[i + 1];
    text[i + 1] = '.';
  }
  text += zeros + count > whole ? zeros + count + 1 : whole;
  if (is_plain) return text;
  const int length = abs(digits->leading) < 100 ? 2 : 3;
  char power[8];
  WriteSpread(Spread(abs(digits->leading)), power);
  return Append(Append(text, digits->leading < 0 ? "e-" : "e+", 2), power + 8 - length, length);
}

char *HjDecimalWrite(double value, char *text) {
  const Digits digits = Convert(value);
  return Write(value, &digits, text);
}

// Converting is a long chain of products. Done for many numbers before any is written, the chains overlap.
char *HjDecimalWriteRows(size_t num_rows, int num_columns, const double values[], char *text) {
  enum { BATCH = 64 };
  Digits digits[BATCH];
  int column = 0;
  for (size_t left = num_rows * num_columns, count; (count = left < BATCH ? left : BATCH);
       left -= count, values += count) {
    for (size_t i = 0; i < count; i++) digits[i] = Convert(values[i]);
    for (size_t i = 0; i < count; i++) {
      text = Write(values[i], &digits[i], text);
      column = column + 1 < num_columns ? column + 1 : 0;
      *text++ = column ? ',' : '\n';
    }
  }
  return text;
}

// After Eisel and Lemire: round the product with a power of ten, unless it lies too near a tie.
static bool Compose(uint64_t digits, int exponent, double *value) {
  *value = 0;
  if (digits == 0 || abs(exponent) > MAX_POWER) return digits == 0;
  const Power *power = GetPower(exponent);
  const int zeros = __builtin_clzll(digits);
  Wide product = Multiply(digits << zeros, power->bits);
  const int shift = !(product >> 127), dropped = 127 - FRACTION_BITS;
  product <<= shift;
  const Wide half = (Wide)1 << (dropped - 1), rest = product & (2 * half - 1);
  const int biased = power->exponent + 64 - zeros - shift + dropped + EXPONENT_BIAS;
  if (rest + DOUBT - half < 2 * (Wide)DOUBT || biased < 1 || biased > 2045) return false;
  // The mantissa's top bit adds the missing 1 to the exponent, and a carry from rounding one more.
  const uint64_t word = ((uint64_t)(biased - 1) << FRACTION_BITS) + (uint64_t)(product >> dropped) + (rest > half);
  memcpy(value, &word, sizeof word);
  return true;
}

static inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Append the digits at `*text` to `number`, which may wrap around, and count them.
static inline int ReadDigits(const char **text, uint64_t *number) {
  const char *start = *text, *next = start;
  uint64_t sum = *number;
  for (; IsDigit(next[0]) && IsDigit(next[1]) && IsDigit(next[2]) && IsDigit(next[3]); next += 4)
    sum = 10000 * sum + (uint64_t)(1000 * next[0] + 100 * next[1] + 10 * next[2] + next[3] - 1111 * '0');
  for (; IsDigit(*next); next++) sum = 10 * sum + (uint64_t)(*next - '0');
  *number = sum;
  *text = next;
  return (int)(next - start);
}

static bool ReadPlain(const char *text, const char **end, double *value) {
  const char *start = text + (*text == '-');
  uint64_t digits = 0, power = 0;
  *end = start;
  int count = ReadDigits(end, &digits), exponent = 0;
  if (**end == '.') {
    ++*end;
    exponent = -ReadDigits(end, &digits);
    count -= exponent;
  }
  if (count == 0 || (**end | ' ') == 'x') return false;
  for (; count > MAX_DIGITS && (*start == '0' || *start == '.'); start++) count -= *start == '0';
  if ((**end | ' ') == 'e') {
    const char sign = *++*end;
    *end += sign == '-' || sign == '+';
    const int length = ReadDigits(end, &power);
    if (length == 0 || length > 3) return false;
    exponent += sign == '-' ? -(int)power : (int)power;
  }
  if (count > MAX_DIGITS || !Compose(digits, exponent, value)) return false;
  *value = copysign(*value, *text == '-' ? -1 : 1);
  return true;
}

double HjDecimalRead(const char *text, const char **end) {
  double value;
  return ReadPlain(text, end, &value) ? value : strtod(text, (char **)end);
}
