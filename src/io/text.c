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
