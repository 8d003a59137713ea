// The text of a CSV file, cut into rows and cells.
#pragma once

#include <stdbool.h>
#include <stddef.h>

/// A part of the text, without the quotes and spaces around it.
typedef struct {
  const char *start;
  int length;
} HjCsvCell;

typedef struct {
  const char *next;
  int line;
  char separator; ///< A space stands for any run of spaces and tabs.
  bool is_in_row;
  bool has_open_quote; ///< The last cell ran to the end of the text.
} HjCursor;

/// Go to the start of the next row, past what is left of this one. Returns false at the end of the text.
bool HjCursorNextRow(HjCursor *cursor);

/// Returns false at the end of the row.
bool HjCursorNextCell(HjCursor *cursor, HjCsvCell *cell);

/// Read a decimal number, or nan or inf. `mark` receives its decimal mark: '.', ',' or, if it has none, 0.
bool HjCsvCellGetNumber(HjCsvCell cell, double *value, char *mark);
