#include "formula/scan.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/allocate.h"

#define DIGITS "0123456789"
#define LENGTH(array) (sizeof(array) / sizeof *(array))

typedef struct {
  unsigned first, last;
} Range;

/// Including the no-break and thin spaces that come with text pasted from a page.
static const Range spaces[] = {{'\t', '\r'},     {' ', ' '},       {0xA0, 0xA0},     {0x2000, 0x200B},
                               {0x202F, 0x202F}, {0x205F, 0x2060}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF}};

static const Range letters[] = {
    {'A', 'Z'},         {'a', 'z'},     {'_', '_'},
    {0xB5, 0xB5},                                      // The micro sign, which many keyboards give for mu.
    {0xC0, 0xD6},       {0xD8, 0xF6},   {0xF8, 0x2AF}, // Latin.
    {0x386, 0x386},     {0x388, 0x52F},                // Greek and Cyrillic.
    {0x5D0, 0x5EA},                                    // Hebrew.
    {0x1E00, 0x1FFF},                                  // Latin and Greek with further accents.
    {0x2102, 0x2138},                                  // Letterlike symbols, such as h-bar.
    {0x3041, 0xD7A3},                                  // East Asian scripts.
    {0x1D400, 0x1D7CB},                                // Mathematical alphabets.
};

/// What may follow the first letter of a name: digits, combining accents and subscripts.
static const Range name_marks[] = {{'0', '9'}, {0x300, 0x36F}, {0x2080, 0x2089}, {0x2090, 0x209C}};

static const struct {
  const char *characters, *remedy;
} remedies[] = {
    {"—", "type the ASCII minus sign '-'"},
    {"“”‘’\"", "quote a whole formula or nothing, with straight quotes"},
    {"#", "put a space before a comment"},
    {";", "separate arguments with ',', and end a formula without ';'"},
    {"$", "write the formula as plain text, not as LaTeX"},
    {"⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "write a power as x^2"},
    {"√", "write sqrt(x)"},
    {"=!", "the comparisons are < <= > >= == !="},
    {"[]{}", "use round brackets"},
    {"|", "write abs(x) for an absolute value, and max(a, b) for 'a or b'"},
    {"&", "write a*b for 'a and b'"},
    {"?:", "write if(condition, a, b)"},
    {"'′∂", "write v_x for the velocity in direction x, and diff(f, x) for a derivative"},
    {"\\", "write names and functions without a backslash"},
    {"°", "angles are in radians, so multiply degrees by pi/180"},
    {".", "a decimal point belongs inside a number; write * for .*"},
};

/// Operators as they come when pasted from a PDF or a word processor.
static const struct {
  const char *symbol, *characters;
} typeset[] = {{"-", "−–‐‑"}, {"*", "×·⋅∗∙"}, {"/", "÷∕⁄"}, {"^", "ˆ"}, {"<=", "≤⩽"}, {">=", "≥⩾"}, {"!=", "≠"}};

int HjScanCharacter(const char *text, unsigned *code) {
  const unsigned char *bytes = (const unsigned char *)text;
  *code = bytes[0];
  if (*code < 0x80) return 1;
  if (*code < 0xC2 || *code > 0xF4) return 0;
  const int length = 2 + (*code >= 0xE0) + (*code >= 0xF0);
  *code &= 0x7FU >> length;
  for (int i = 1; i < length; i++) {
    if ((bytes[i] & 0xC0) != 0x80) return 0;
    *code = *code << 6 | (bytes[i] & 0x3FU);
  }
  return length;
}

/// The length of the first character if it is in one of the ranges, else 0.
static int ScanOne(const char *text, size_t num_ranges, const Range ranges[]) {
  unsigned code;
  const int length = HjScanCharacter(text, &code);
  for (size_t i = 0; i < num_ranges; i++)
    if (code >= ranges[i].first && code <= ranges[i].last) return length;
  return 0;
}

int HjScanSpace(const char *text) {
  int length = 0;
  for (int step = 1; step > 0; length += step) step = ScanOne(text + length, LENGTH(spaces), spaces);
  return length;
}

int HjScanName(const char *text) {
  int length = 0;
  for (int step = 1; step > 0; length += step) {
    step = ScanOne(text + length, LENGTH(letters), letters);
    if (step == 0 && length > 0) step = ScanOne(text + length, LENGTH(name_marks), name_marks);
  }
  return length;
}

/// The length of the first character if it is one of `characters`, which are not ASCII; else 0.
static int ScanAmong(const char *text, const char *characters) {
  unsigned code;
  const int length = HjScanCharacter(text, &code);
  if (length < 2) return 0;
  char character[5] = {0};
  return strstr(characters, memcpy(character, text, length)) ? length : 0;
}

int HjScanSymbol(const char *text, const char *symbol) {
  if (strncmp(text, symbol, strlen(symbol)) == 0) return (int)strlen(symbol);
  for (size_t i = 0; (unsigned char)*text >= 0x80 && i < LENGTH(typeset); i++)
    if (strcmp(symbol, typeset[i].symbol) == 0) return ScanAmong(text, typeset[i].characters);
  return 0;
}

int HjScanSuperscript(const char *text, double *value) {
  static const char *const digits[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  const int sign_length = ScanAmong(text, "⁻");
  int length = sign_length;
  *value = 0;
  for (int digit = 0; digit < 10;) {
    const int step = ScanAmong(text + length, digits[digit]);
    if (step) *value = 10 * *value + (sign_length ? -digit : digit);
    length += step;
    digit = step ? 0 : digit + 1;
  }
  return length > sign_length ? length : 0;
}

size_t HjScanItem(const char *text) {
  size_t length = 0;
  for (int depth = 0; text[length] && (text[length] != ',' || depth > 0); length++)
    depth += (text[length] == '(') - (text[length] == ')');
  return length;
}

/// Where the parts of a number such as 12.5e-3 lie.
typedef struct {
  int num_whole, num_fraction; ///< Digits before and after the point.
  int exponent_start, length;  ///< Equal if there is no exponent. It starts after its sign.
  bool has_negative_exponent;
} Decimal;

static Decimal ScanDecimal(const char *text) {
  Decimal decimal = {.num_whole = (int)strspn(text, DIGITS)};
  const char *end = text + decimal.num_whole;
  if (*end == '.') {
    decimal.num_fraction = (int)strspn(end + 1, DIGITS);
    end += 1 + decimal.num_fraction;
  }
  if (decimal.num_whole + decimal.num_fraction == 0) return (Decimal){0};
  decimal.exponent_start = decimal.length = (int)(end - text);
  if (*end != 'e' && *end != 'E') return decimal;
  const int minus_length = HjScanSymbol(end + 1, "-"), sign_length = minus_length + (end[1] == '+');
  const int num_digits = (int)strspn(end + 1 + sign_length, DIGITS);
  if (num_digits == 0) return decimal;
  decimal.has_negative_exponent = minus_length > 0;
  decimal.exponent_start += 1 + sign_length;
  decimal.length = decimal.exponent_start + num_digits;
  return decimal;
}

int HjScanNumber(const char *text) { return ScanDecimal(text).length; }

// The locale decides what strtod() takes for a decimal point, so it is given 125e-4 for 12.5e-3.
double HjReadNumber(const char *text) {
  const Decimal decimal = ScanDecimal(text);
  const double exponent =
      decimal.exponent_start < decimal.length ? (double)strtol(text + decimal.exponent_start, NULL, 10) : 0;
  const size_t size = (size_t)decimal.length + 32;
  char *pointless = HjAllocate(size, 1);
  if (!pointless) return NAN;
  (void)snprintf(pointless, size, "%.*s%.*se%.0f", decimal.num_whole, text, decimal.num_fraction,
                 text + decimal.num_whole + 1,
                 (decimal.has_negative_exponent ? -exponent : exponent) - decimal.num_fraction);
  const double value = strtod(pointless, NULL);
  free(pointless);
  return value;
}

void HjDescribeStrayCharacter(const char *text, size_t size, char message[]) {
  unsigned code;
  const int length = HjScanCharacter(text, &code);
  if (length == 0) {
    (void)snprintf(message, size, "byte 0x%02X is not UTF-8; save the text as UTF-8", (unsigned char)*text);
    return;
  }
  char character[5] = {0}, number[16] = "";
  const bool is_control = code < ' ' || (code >= 0x7F && code < 0xA0);
  if (!is_control) memcpy(character, text, length);
  if (is_control || length > 1) (void)snprintf(number, sizeof number, " (U+%04X)", code);
  const char *remedy = "remove it";
  for (size_t i = 0; i < LENGTH(remedies); i++)
    if (!is_control && strstr(remedies[i].characters, character)) remedy = remedies[i].remedy;
  (void)snprintf(message, size, "the character '%s'%s cannot stand here; %s", character, number, remedy);
}
