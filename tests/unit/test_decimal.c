// Decimal text against the C library's.
#include <float.h>
#include <math.h>

#include "io/text.h"
#include "testing.h"

static void AssertReads(const char *text) {
  const char *end;
  char *expected_end;
  const double value = HjDecimalRead(text, &end), expected = strtod(text, &expected_end);
  assert_memory_equal(&value, &expected, sizeof value);
  assert_ptr_equal(end, expected_end);
}

static void AssertRoundTrip(double value) {
  char text[64];
  const double back = strtod(HjFormatNumber(value, text), NULL);
  assert_memory_equal(&back, &value, sizeof value);
  AssertReads(text);
  snprintf(text, sizeof text, "%.18e", value);
  AssertReads(text);
}

static void AnyDoubleComesBack(void **state) {
  (void)state;
  uint64_t word = 1;
  for (int i = 0; i < 100000; i++) {
    word = word * UINT64_C(6364136223846793005) + 1442695040888963407;
    double value;
    memcpy(&value, &word, sizeof value);
    if (!isnan(value)) AssertRoundTrip(value);
    AssertRoundTrip(ldexp((double)(word >> 11), i % 80 - 70));
  }
  for (int exponent = -1074; exponent <= 1023; exponent++) {
    const double power = ldexp(1, exponent);
    AssertRoundTrip(power);
    AssertRoundTrip(nextafter(power, 0));
    AssertRoundTrip(-nextafter(power, INFINITY));
  }
}

static void ShortNumbersStayShort(void **state) {
  (void)state;
  char text[HJ_NUMBER_SIZE], expected[HJ_NUMBER_SIZE];
  for (int exponent = -30; exponent < 12; exponent++)
    for (int digits = -1000; digits <= 1000; digits++) {
      snprintf(text, sizeof text, "%de%d", digits, exponent);
      AssertReads(text);
      const double value = strtod(text, NULL);
      snprintf(expected, sizeof expected, "%.15g", value);
      assert_string_equal(HjFormatNumber(value, text), expected);
    }
  assert_string_equal(HjFormatNumber(-INFINITY, text), "-inf");
  assert_string_equal(HjFormatNumber(-NAN, text), "nan");
}

static void TiesAndOddFormsReadAsInTheLibrary(void **state) {
  (void)state;
  char forms[] =
      "9007199254740993 9007199254740995 4503599627370496.5 1e23 1e309 1e-320 2.2250738585072011e-308 . - e5 "
      "1e 1e+ 1.e1 .5 +.5 -0 0x10 1E-3 1.2.3 inf 0.000000000000000000001234 123456789012345678901234567890 "
      "1e0005 1.7976931348623159e308";
  for (char *rest, *form = strtok_r(forms, " ", &rest); form; form = strtok_r(NULL, " ", &rest)) AssertReads(form);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(AnyDoubleComesBack), cmocka_unit_test(ShortNumbersStayShort),
                                     cmocka_unit_test(TiesAndOddFormsReadAsInTheLibrary)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
