// Doubles to and from decimal text, exactly and several times faster than the C library, which they fall back on in
// the rare cases that 128 bits cannot decide.
#pragma once

#include <stddef.h>

#define HJ_NUMBER_SIZE 32

/// Write few enough digits that 0.1 is "0.1", and enough that the number reads back exactly, in the style of "%g".
/// Returns the end of the text, which gets no NUL. It needs room for HJ_NUMBER_SIZE bytes.
char *HjDecimalWrite(double value, char *text);

/// The same for `values[num_rows][num_columns]`, as the lines of a CSV file.
char *HjDecimalWriteRows(size_t num_rows, int num_columns, const double values[], char *text);

/// Like strtod(), with the same result.
double HjDecimalRead(const char *text, const char **end);
