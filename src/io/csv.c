#include "io/csv.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/cells.h"
#include "io/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_QUOTED_LENGTH 60 // Of a cell in a message.
#define MAX_REMARKS 100      // That are looked past for the first row.

typedef struct {
  const char *path;
  int num_columns, num_optional;
  const char *const *names;
  bool has_gaps;
  char *message;
} Request;

// A row, tried as the header.
typedef struct {
  HjCursor rest;
  int line, num_cells;
  int position[HJ_MAX_COLUMNS];        // Of each column among the cells.
  int num_matches[HJ_MAX_COLUMNS];     // How many cells could be it.
  HjCsvCell lookalike[HJ_MAX_COLUMNS]; // A cell that names no column, but may be meant for this one.
  int num_missing, num_found;          // Of the required columns, and of all.
} Header;

static bool IsRemark(const HjCursor *cursor) { return strncmp(cursor->next, "# ", 2) == 0; }
static void SkipLine(HjCursor *cursor) { cursor->next += strcspn(cursor->next, "\r\n"); }

static bool IsNamed(HjCsvCell cell, const char *name, int compare(const char *, const char *, size_t)) {
  return (int)strlen(name) == cell.length && compare(cell.start, name, cell.length) == 0;
}

// How well a cell names a column: 2 exactly, 1 but for letter case, 0 not at all.
static int RateMatch(const Request *request, HjCsvCell cell, int column) {
  if (IsNamed(cell, request->names[column], strncmp)) return 2;
  for (int other = 0; other < request->num_columns; other++)
    if (IsNamed(cell, request->names[other], strncasecmp) != (other == column)) return 0;
  return 1;
}

// As "t (s)" and "time" resemble "t".
static bool Resembles(HjCsvCell cell, const char *name) {
  int length = 0;
  while (length < cell.length && !strchr(" ([/", cell.start[length])) length++;
  cell.length = length;
  return IsNamed(cell, name, strncasecmp) || (strcmp(name, "t") == 0 && IsNamed(cell, "time", strncasecmp));
}

static Header TryHeader(const Request *request, HjCursor cursor, char separator) {
  cursor.separator = separator;
  if (*cursor.next == '#') cursor.next++; // As NumPy writes a header.
  Header header = {.line = cursor.line};
  int best_rating[HJ_MAX_COLUMNS] = {0};
  for (HjCsvCell cell; HjCursorNextCell(&cursor, &cell); header.num_cells++) {
    bool is_known = false;
    for (int column = 0; column < request->num_columns; column++) {
      const int rating = RateMatch(request, cell, column);
      is_known |= rating > 0;
      if (rating == 0 || rating < best_rating[column]) continue;
      header.num_matches[column] = rating > best_rating[column] ? 1 : header.num_matches[column] + 1;
      header.position[column] = header.num_cells;
      best_rating[column] = rating;
    }
    for (int column = 0; column < request->num_optional && !is_known; column++)
      if (Resembles(cell, request->names[column])) header.lookalike[column] = cell;
  }
  for (int column = request->num_optional; column < request->num_columns; column++)
    header.num_missing += header.num_matches[column] == 0;
  for (int column = 0; column < request->num_columns; column++) header.num_found += header.num_matches[column] > 0;
  header.rest = cursor;
  return header;
}

// The cells of a row that holds a number; 0 for any other, and for a remark.
static int CountDataCells(HjCursor cursor, char separator) {
  if (IsRemark(&cursor)) return 0;
  cursor.separator = separator;
  int count = 0;
  bool has_number = false;
  double value;
  char mark;
  for (HjCsvCell cell; HjCursorNextCell(&cursor, &cell); count++) has_number |= HjCsvCellGetNumber(cell, &value, &mark);
  return has_number ? count : 0;
}

static bool FitsFirstRow(const Header *header) {
  HjCursor cursor = header->rest;
  for (int skipped = 0; skipped < MAX_REMARKS && HjCursorNextRow(&cursor) && IsRemark(&cursor); skipped++)
    SkipLine(&cursor);
  return CountDataCells(cursor, cursor.separator) == header->num_cells;
}

// A title may name every column too. The header below it is the one that fits the numbers.
static bool IsBetter(const Header *header, const Header *best) {
  if (header->num_missing != best->num_missing) return header->num_missing < best->num_missing;
  if (header->num_missing > 0 || header->num_found == 0 || best->num_found == 0 || header->line == best->line)
    return header->num_found > best->num_found;
  return FitsFirstRow(header) && !FitsFirstRow(best);
}

// In "x (m),y", spaces would give the columns 'x' and '(m),y', and the row "1,5" the number 1.5.
static bool MaySeparate(char separator, const char *line) {
  return separator != ' ' || strcspn(line, ",;\r\n") == strcspn(line, "\r\n");
}

// The row that lacks the fewest columns, and names at least one.
static Header SearchHeader(const Request *request, const char *text) {
  Header best = {.line = 1, .num_missing = request->num_columns - request->num_optional};
  for (HjCursor cursor = {.next = text, .line = 1}; HjCursorNextRow(&cursor);) {
    if (best.num_missing == 0 && best.num_found > 0 && CountDataCells(cursor, best.rest.separator)) break;
    // The semicolon comes first, so that a lone column may have decimal commas.
    for (const char *separator = ";,\t| "; *separator; separator++) {
      if (!MaySeparate(*separator, cursor.next)) continue;
      const Header header = TryHeader(request, cursor, *separator);
      if (IsBetter(&header, &best)) best = header;
    }
    SkipLine(&cursor); // Quotes in a title need not pair up.
  }
  return best;
}

static bool FailForMissingColumn(const Request *request, const Header *header, int column) {
  char example[HJ_MESSAGE_SIZE] = "";
  for (int c = PetscMin(column, request->num_optional); c < request->num_columns; c++)
    HjAppend(example, sizeof example, "%s%s", *example ? "," : "", request->names[c]);
  return HjFail(request->message, "%s:%d: no column is named '%s'; the table needs a header such as '%s'",
                request->path, header->line, request->names[column], example);
}

static bool FindHeader(const Request *request, const char *text, Header *header) {
  *header = SearchHeader(request, text);
  for (int column = 0; column < request->num_columns; column++) {
    if (header->num_matches[column] == 0 && column >= request->num_optional)
      return FailForMissingColumn(request, header, column);
    const HjCsvCell lookalike = header->lookalike[column];
    if (header->num_matches[column] == 0 && lookalike.length > 0)
      return HjFail(request->message, "%s:%d: the column '%.*s' looks like '%s'; name it so, or something else",
                    request->path, header->line, PetscMin(lookalike.length, MAX_QUOTED_LENGTH), lookalike.start,
                    request->names[column]);
    if (header->num_matches[column] > 1)
      return HjFail(request->message, "%s:%d: more than one column is named '%s'; rename all but one", request->path,
                    header->line, request->names[column]);
  }
  return header->num_found > 0 || FailForMissingColumn(request, header, 0);
}

// Pick the cells of the wanted columns from a row, and tell whether it holds anything at all.
static bool SplitRow(const Request *request, const Header *header, HjCursor *cursor, HjCsvCell cells[],
                     bool *is_blank) {
  const int line = cursor->line;
  *is_blank = true;
  HjCsvCell cell;
  for (int position = 0; HjCursorNextCell(cursor, &cell); position++) {
    if (cursor->has_open_quote)
      return HjFail(request->message, "%s:%d: a quote is never closed; close or remove it", request->path, line);
    if (cell.length == 0) continue;
    if (position >= header->num_cells)
      return HjFail(request->message,
                    "%s:%d: the row has more cells than the %d of the header; name every column, and use decimal "
                    "commas only between semicolons or tabs",
                    request->path, line, header->num_cells);
    *is_blank = false;
    for (int column = 0; column < request->num_columns; column++)
      if (header->num_matches[column] && header->position[column] == position) cells[column] = cell;
  }
  return true;
}

// `file_mark` is the decimal mark of the numbers so far. Where both marks occur, one of them groups digits.
static bool ReadNumber(const Request *request, int line, int column, HjCsvCell cell, char *file_mark, double *value) {
  const char *path = request->path, *name = request->names[column];
  const int shown = PetscMin(cell.length, MAX_QUOTED_LENGTH);
  char mark;
  if (cell.length == 0)
    return HjFail(request->message, "%s:%d: the row has no value for '%s'; give one or remove the row", path, line,
                  name);
  if (!HjCsvCellGetNumber(cell, value, &mark) || !(isfinite(*value) || request->has_gaps))
    return HjFail(request->message, "%s:%d: '%.*s' in column '%s' is not a finite number; write it like -1.25e-3", path,
                  line, shown, cell.start, name);
  if (mark && *file_mark && mark != *file_mark)
    return HjFail(request->message,
                  "%s:%d: '%.*s' in column '%s' has '%c' where earlier numbers have '%c'; use one decimal mark, and do "
                  "not group digits",
                  path, line, shown, cell.start, name, mark, *file_mark);
  if (mark) *file_mark = mark;
  return true;
}

// The usual row, of bare numbers with decimal points, is read in one pass. Returns false for any other.
static bool ReadPlainRow(const Request *request, const Header *header, HjCursor *cursor, HjTable *table,
                         char *file_mark) {
  const char *next = cursor->next;
  for (int position = 0; position < header->num_cells; position++) {
    const char *start = next + (position > 0);
    if ((position > 0 && *next != cursor->separator) || *start <= ' ') return false;
    const double value = HjDecimalRead(start, &next);
    if (next == start || !isfinite(value)) return false;
    for (int column = 0; column < request->num_columns; column++) {
      if (!table->columns[column] || header->position[column] != position) continue;
      table->columns[column][table->num_rows] = value;
      if (!*file_mark && memchr(start, '.', next - start)) *file_mark = '.';
    }
  }
  if (*next != '\n' && *next != '\r') return false;
  table->lines[table->num_rows++] = cursor->line;
  cursor->next = next;
  cursor->is_in_row = false;
  return true;
}

static bool ReadRows(const Request *request, const Header *header, HjTable *table) {
  char file_mark = 0;
  for (HjCursor cursor = header->rest; HjCursorNextRow(&cursor);) {
    if (file_mark != ',' && ReadPlainRow(request, header, &cursor, table, &file_mark)) continue;
    if (IsRemark(&cursor)) {
      SkipLine(&cursor);
      continue;
    }
    const int line = cursor.line;
    HjCsvCell cells[HJ_MAX_COLUMNS];
    memset(cells, 0, request->num_columns * sizeof *cells);
    bool is_blank;
    if (!SplitRow(request, header, &cursor, cells, &is_blank)) return false;
    if (is_blank) continue;
    for (int column = 0; column < request->num_columns; column++) {
      double *values = table->columns[column];
      if (values && !ReadNumber(request, line, column, cells[column], &file_mark, &values[table->num_rows]))
        return false;
    }
    table->lines[table->num_rows++] = line;
  }
  return true;
}

static PetscErrorCode Parse(const Request *request, const char *text, HjTable *table) {
  PetscFunctionBeginUser;
  if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) text += strlen(BYTE_ORDER_MARK);
  Header header;
  if (!FindHeader(request, text, &header)) PetscFunctionReturn(PETSC_SUCCESS);

  size_t max_rows = 1;
  for (const char *c = text; (c = strpbrk(c, "\r\n")); c++) max_rows++;
  PetscCall(PetscMalloc1(max_rows, &table->lines));
  for (int column = 0; column < request->num_columns; column++)
    if (header.num_matches[column]) PetscCall(PetscMalloc1(max_rows, &table->columns[column]));
  ReadRows(request, &header, table);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Returns NULL for an empty file, too. Release with free().
static char *Load(const char *path, char message[]) {
  FILE *file = fopen(path, "rb");
  char *text = NULL;
  size_t capacity = 0;
  const ssize_t length = file ? getdelim(&text, &capacity, '\0', file) : -1;
  if (!file || (length < 0 && !feof(file)))
    HjFail(message, "%s: cannot read the table (%s); check the path", path, strerror(errno));
  if (length > 0 && text[length - 1] == '\0')
    HjFail(message, "%s: the file is binary or in UTF-16; save the table as 'CSV UTF-8'", path);
  if (file) fclose(file);
  if (length > 0) return text;
  free(text);
  return NULL;
}

static PetscErrorCode Read(MPI_Comm comm, Request request, HjTable *table) {
  PetscFunctionBeginUser;
  *table = (HjTable){0};
  int rank;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  char message[HJ_MESSAGE_SIZE] = "";
  request.message = message;
  char *text = rank == 0 ? Load(request.path, message) : NULL;
  if (rank == 0 && !message[0]) PetscCall(Parse(&request, text ? text : "", table));
  free(text);
  PetscCall(HjErrorShare(comm, HJ_ERROR_INPUT, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTableRead(MPI_Comm comm, const char *path, int num_columns, const char *const names[],
                           int num_optional, HjTable *table) {
  return Read(comm, (Request){path, num_columns, num_optional, names, .has_gaps = false}, table);
}

PetscErrorCode HjTableReadWithGaps(MPI_Comm comm, const char *path, int num_columns, const char *const names[],
                                   int num_optional, HjTable *table) {
  return Read(comm, (Request){path, num_columns, num_optional, names, .has_gaps = true}, table);
}

PetscErrorCode HjTableShare(MPI_Comm comm, HjTable *table) {
  PetscFunctionBeginUser;
  int num_rows = (int)table->num_rows, is_present[HJ_MAX_COLUMNS];
  for (int column = 0; column < HJ_MAX_COLUMNS; column++) is_present[column] = table->columns[column] != NULL;
  PetscCallMPI(MPI_Bcast(&num_rows, 1, MPI_INT, 0, comm));
  PetscCallMPI(MPI_Bcast(is_present, HJ_MAX_COLUMNS, MPI_INT, 0, comm));
  table->num_rows = num_rows;
  if (!table->lines) PetscCall(PetscMalloc1(num_rows + 1, &table->lines));
  PetscCallMPI(MPI_Bcast(table->lines, num_rows, MPI_INT, 0, comm));
  for (int column = 0; column < HJ_MAX_COLUMNS; column++) {
    if (!is_present[column]) continue;
    if (!table->columns[column]) PetscCall(PetscMalloc1(num_rows + 1, &table->columns[column]));
    PetscCallMPI(MPI_Bcast(table->columns[column], num_rows, MPI_DOUBLE, 0, comm));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTableDestroy(HjTable *table) {
  PetscFunctionBeginUser;
  for (int column = 0; column < HJ_MAX_COLUMNS; column++) PetscCall(PetscFree(table->columns[column]));
  PetscCall(PetscFree(table->lines));
  PetscFunctionReturn(PETSC_SUCCESS);
}
