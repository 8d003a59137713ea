#include "io/decimal.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_POWER 310     // Of ten, either way.
#define MAX_DIGITS 19     // That 64 bits hold.
#define FRACTION_BITS 52  // Of a double.
#define EXPONENT_BIAS 1075 // For a whole mantissa.
#define DOUBT 16          // More than truncation loses, in units of the last bit of a product.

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

static const Power *GetPower(int exponent) {
  static Power powers[2 * MAX_POWER + 1];
  if (!powers[MAX_POWER].bits) {
    FillPowers(&powers[MAX_POWER], 1);
    FillPowers(&powers[MAX_POWER], -1);
  }
  return &powers[MAX_POWER + exponent];
}

// The product without its lowest 64 bits.
static Wide Multiply(uint64_t factor, Wide bits) { return factor * (bits >> 64) + ((Wide)factor * (uint64_t)bits >> 64); }

// As in Giulietti's Schubfach: scaled so that doubles lie 1 to 10 apart, the numbers that round to this one include the
// nearest whole number, and at most one multiple of ten.
static bool FindDigits(double value, uint64_t *digits, int *exponent) {
  uint64_t word;
  memcpy(&word, &value, sizeof word);
  const uint64_t hidden_bit = UINT64_C(1) << FRACTION_BITS, mantissa = word % hidden_bit + hidden_bit;
  const int binary = (int)(word >> FRACTION_BITS) - EXPONENT_BIAS;
  *exponent = (int)floor(binary * (M_LN2 / M_LN10));
  if (abs(*exponent) > MAX_POWER) return false;
  const Power *power = GetPower(-*exponent);
  const int shift = binary + power->exponent + 128; // From 1 to 4. The numbers below have 64 bits after the point.
  const Wide scaled = Multiply(mantissa << shift, power->bits), above = (power->bits >> (65 - shift)) - DOUBT;
  const Wide below = mantissa == hidden_bit ? above / 2 - DOUBT : above;
  *digits = (uint64_t)((scaled + above) >> 64) / 10 * 10;
  if ((Wide)*digits << 64 > scaled - below) return true;
  *digits = (uint64_t)((scaled + (UINT64_C(1) << 63)) >> 64);
  return (Wide)*digits << 64 > scaled - below;
}

// Eight digits at once, as the bytes of a word: halves, quarters and then single digits are split off side by side.
static void WriteEight(uint64_t number, char text[8]) {
  const uint64_t halves = number / 10000 | number % 10000 << 32;
  const uint64_t hundreds = (halves * 5243 >> 19) & UINT64_C(0x7f0000007f);
  const uint64_t quarters = hundreds | (halves - 100 * hundreds) << 16;
  const uint64_t tens = (quarters * 103 >> 10) & UINT64_C(0x000f000f000f000f);
  const uint64_t bytes = (tens | (quarters - 10 * tens) << 8) | UINT64_C(0x3030303030303030);
  for (int i = 0; i < 8; i++) text[i] = (char)(bytes >> 8 * i);
}

static char *Append(char *text, const char *from, int count) { return (char *)memcpy(text, from, count) + count; }

// `digits` has 16 or 17 of them.
static char *WriteDigits(uint64_t digits, int exponent, char *text) {
  const uint64_t eight = 100000000;
  char all[DBL_DECIMAL_DIG] = {(char)('0' + digits / eight / eight)};
  WriteEight(digits / eight % eight, all + 1);
  WriteEight(digits % eight, all + 9);
  const char *first = all + (all[0] == '0');
  int count = (int)(all + sizeof all - first);
  const int leading = exponent + count - 1; // The power of ten of the first digit.
  while (first[count - 1] == '0') count--;

  const bool is_plain = leading >= -4 && leading < DBL_DIG;
  if (is_plain && leading < 0) return Append(Append(text, "0.000", 1 - leading), first, count);
  const int whole = is_plain ? leading + 1 : 1;
  text = Append(text, first, whole);
  if (count > whole) text = Append(Append(text, ".", 1), first + whole, count - whole);
  if (is_plain) return text;
  const int length = abs(leading) < 100 ? 2 : 3;
  WriteEight(abs(leading), all);
  return Append(Append(text, leading < 0 ? "e-" : "e+", 2), all + 8 - length, length);
}

char *HjDecimalWrite(double value, char *text) {
  if (isnan(value)) return Append(text, "nan", 3);
  *text = '-';
  text += signbit(value) != 0;
  value = fabs(value);
  if (value == 0) return Append(text, "0", 1);
  if (isinf(value)) return Append(text, "inf", 3);
  uint64_t digits;
  int exponent;
  if (FindDigits(value, &digits, &exponent)) return WriteDigits(digits, exponent, text);
  return text + snprintf(text, HJ_NUMBER_SIZE - 1, "%.*g", DBL_DECIMAL_DIG, value);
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

// Append the digits at `*text` to `number`, which may wrap around, and count them.
static int ReadDigits(const char **text, uint64_t *number) {
  const char *start = *text, *next = start;
  uint64_t sum = *number;
  for (; *next >= '0' && *next <= '9'; next++) sum = 10 * sum + (uint64_t)(*next - '0');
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
