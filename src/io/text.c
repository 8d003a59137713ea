#include "io/text.h"

#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool HjFail(char message[], const char *format, ...) {
  if (message[0]) return false;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, HJ_MESSAGE_SIZE, format, arguments);
  va_end(arguments);
  return false;
}

const char *HjFormatNumber(double value, char text[HJ_NUMBER_SIZE]) {
  snprintf(text, HJ_NUMBER_SIZE, "%.*g", DBL_DIG, value);
  if (strtod(text, NULL) != value) snprintf(text, HJ_NUMBER_SIZE, "%.*g", DBL_DECIMAL_DIG, value);
  return text;
}
