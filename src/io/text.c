#include "io/text.h"

#include <stdarg.h>
#include <stdio.h>

#include "formula/scan.h"

bool HjFail(char message[], const char *format, ...) {
  if (message[0]) return false;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, HJ_MESSAGE_SIZE, format, arguments);
  va_end(arguments);
  return false;
}

void HjAppend(char text[], size_t size, const char *format, ...) {
  const size_t length = strlen(text);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text + length, size - length, format, arguments);
  va_end(arguments);
}

void HjAppendIntegers(char text[], size_t size, int count, const int values[], const char *separator) {
  for (int i = 0; i < count; i++) HjAppend(text, size, "%s%d", i ? separator : "", values[i]);
}

const char *HjFormatNumber(double value, char text[HJ_NUMBER_SIZE]) {
  *HjDecimalWrite(value, text) = '\0';
  return text;
}

size_t HjMeasurePrintable(const char *text) {
  static const unsigned least_by_length[] = {0, ' ', 0x80, 0x800, 0x10000};
  unsigned code;
  const int length = HjScanCharacter(text, &code);
  const bool is_reserved = code == 0x7f || (code >= 0xd800 && code < 0xe000) || (code >= 0xfdd0 && code < 0xfdf0) ||
                           (code & 0xfffe) == 0xfffe || code > 0x10ffff;
  return code < least_by_length[length] || is_reserved ? 0 : (size_t)length;
}
