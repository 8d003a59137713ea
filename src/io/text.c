#include "io/text.h"

#include <stdarg.h>
#include <stdio.h>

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
