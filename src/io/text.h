// Messages and numbers as text.
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "io/decimal.h"

/// Work that one rank does alone cannot raise an error. It returns false and leaves the cause in a `message` of
/// HJ_MESSAGE_SIZE bytes, for HjErrorShare(). This writes the message, unless there is one already, and returns false.
bool HjFail(char message[], const char *format, ...) PETSC_ATTRIBUTE_FORMAT(2, 3);

/// Add to the string in `text[size]` as much as fits.
void HjAppend(char text[], size_t size, const char *format, ...) PETSC_ATTRIBUTE_FORMAT(3, 4);

/// The same for `values[count]` with a `separator` between them, as in "65 x 33".
void HjAppendIntegers(char text[], size_t size, int count, const int values[], const char *separator);

/// Write a number so that it reads back exactly, and 0.1 as "0.1". Returns `text`.
const char *HjFormatNumber(double value, char text[HJ_NUMBER_SIZE]);

/// The bytes of the printable character in UTF-8 that the text starts with, or 0. Cairo and XML choke on others.
size_t HjMeasurePrintable(const char *text);
