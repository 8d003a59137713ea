#include "io/cells.h"

#include <string.h>

#include "formula/scan.h"
#include "io/decimal.h"

#define NO_BREAK_SPACE "\xc2\xa0"

static bool IsLineEnd(char c) { return c == '\n' || c == '\r' || c == '\0'; }
static bool IsBlank(char c) { return c == ' ' || c == '\t'; }

// Lines end in LF, CR LF or CR.
static void Advance(HjCursor *cursor) {
  const char c = *cursor->next++;
  if (c == '\n' || (c == '\r' && *cursor->next != '\n')) cursor->line++;
}

static void SkipBlanks(HjCursor *cursor) {
  while (*cursor->next == ' ' || (*cursor->next == '\t' && cursor->separator != '\t')) cursor->next++;
}

// The number of bytes of space at the start of a text.
static int MeasureSpace(const char *text) { return IsBlank(*text) ? 1 : strncmp(text, NO_BREAK_SPACE, 2) == 0 ? 2 : 0; }

static HjCsvCell Trim(const char *start, const char *end) {
  while (start < end && MeasureSpace(start)) start += MeasureSpace(start);
  while (start < end) {
    if (MeasureSpace(end - 1) == 1) end--;
    else if (end - start >= 2 && MeasureSpace(end - 2) == 2) end -= 2;
    else break;
  }
  return (HjCsvCell){.start = start, .length = (int)(end - start)};
}

// Go from an opening quote to its closing one. A doubled quote closes nothing.
static void FindClosingQuote(HjCursor *cursor) {
  cursor->next++;
  while (cursor->next[0] && (cursor->next[0] != '"' || cursor->next[1] == '"')) {
    if (cursor->next[0] == '"') cursor->next++;
    Advance(cursor);
  }
  cursor->has_open_quote = !cursor->next[0];
}

bool HjCursorNextCell(HjCursor *cursor, HjCsvCell *cell) {
  if (!cursor->is_in_row) return false;
  SkipBlanks(cursor);
  const char *start = cursor->next;
  if (*start == '"') FindClosingQuote(cursor);
  const char ends[] = {'\n', '\r', cursor->separator, cursor->separator == ' ' ? '\t' : '\0', '\0'};
  cursor->next += strcspn(cursor->next, ends);
  *cell = Trim(start, cursor->next);
  if (cell->length >= 2 && cell->start[0] == '"' && cell->start[cell->length - 1] == '"')
    *cell = Trim(cell->start + 1, cell->start + cell->length - 1);

  cursor->is_in_row = !IsLineEnd(*cursor->next);
  if (*cursor->next) Advance(cursor);
  return true;
}

bool HjCursorNextRow(HjCursor *cursor) {
  for (HjCsvCell cell; HjCursorNextCell(cursor, &cell);) continue;
  while (*cursor->next == '\n' || *cursor->next == '\r') Advance(cursor);
  cursor->is_in_row = *cursor->next != '\0';
  return cursor->is_in_row;
}

bool HjCsvCellGetNumber(HjCsvCell cell, double *value, char *mark) {
  char digits[128];
  if (cell.length == 0 || cell.length >= (int)sizeof digits) return false;
  int length = 0;
  *mark = 0;
  for (int i = 0; i < cell.length; i++) {
    char c = cell.start[i];
    if (c == '.' || c == ',') {
      *mark = c;
      c = '.';
    } else if (c & 0x80 && HjScanSymbol(&cell.start[i], "-")) {
      i += HjScanSymbol(&cell.start[i], "-") - 1;
      c = '-';
    }
    digits[length++] = c;
  }
  digits[length] = '\0';
  const char *end;
  *value = HjDecimalRead(digits, &end);
  return !*end;
}
