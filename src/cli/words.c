#include "words.h"

#include <errno.h>

#include "failure.h"

#define MAX_NESTING 8

static const char blanks[] = " \t\r\n";
static const char byte_order_mark[] = "\xEF\xBB\xBF";

static PetscErrorCode Append(Words *words, const char *start, size_t length) {
  if (words->count == MAX_WORDS) return FailureRefuse("more than %d words of options; give fewer", MAX_WORDS);
  char *word = strndup(start, length);
  if (!word) return PETSC_ERR_MEM;
  words->items[words->count++] = word;
  return 0;
}

// Blanks separate words, quotes join them, and # begins a comment.
static PetscErrorCode SplitLine(const char *path, int number, const char *line, Words *words) {
  if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0) line += strlen(byte_order_mark);
  line += strspn(line, blanks);
  if (*line && !strchr("-#", *line))
    return FailureRefuse("%s:%d: expected an option such as '-order 3'; a file in YAML needs -options_file_yaml", path,
                         number);
  for (; *line && *line != '#'; line += strspn(line, blanks)) {
    const bool is_quoted = *line == '"' || *line == '\'';
    const char *end = is_quoted ? strchr(line + 1, *line) : line + strcspn(line, " \t\r\n#");
    if (!end) return FailureRefuse("%s:%d: a quote is not closed; close it on the same line", path, number);
    PetscCall(Append(words, line + is_quoted, (size_t)(end - line) - is_quoted));
    line = end + is_quoted;
  }
  return 0;
}

static PetscErrorCode RefuseFile(const char *path) {
  return FailureRefuse("cannot read the options file %s: %s", path, strerror(errno));
}

static PetscErrorCode SplitFile(const char *path, Words *words) {
  FILE *file = fopen(path, "r");
  if (!file) return RefuseFile(path);
  PetscErrorCode code = 0;
  char *line = NULL;
  size_t size = 0;
  for (int number = 1; !code && getline(&line, &size, file) >= 0; number++) code = SplitLine(path, number, line, words);
  if (ferror(file)) code = RefuseFile(path);
  free(line);
  (void)fclose(file);
  return code;
}

static PetscErrorCode Expand(int count, char *const arguments[], int nesting, Words *words) {
  for (int i = 0; i < count; i++) {
    if (strcasecmp(arguments[i], "-options_file") != 0) {
      PetscCall(Append(words, arguments[i], strlen(arguments[i])));
      continue;
    }
    if (++i == count) return FailureRefuse("-options_file needs a value: -options_file FILE");
    if (nesting == MAX_NESTING)
      return FailureRefuse("options files are nested %d deep at %s; does one name itself?", nesting, arguments[i]);
    Words inner = {0};
    PetscErrorCode code = SplitFile(arguments[i], &inner);
    if (!code) code = Expand(inner.count, inner.items, nesting + 1, words);
    WordsFree(&inner);
    PetscCall(code);
  }
  return 0;
}

PetscErrorCode WordsRead(int count, char *const arguments[], Words *words) {
  return Expand(count, arguments, 0, words);
}

void WordsFree(Words *words) {
  while (words->count > 0) free(words->items[--words->count]);
}

bool WordIsAmong(const char *word, const char *const list[]) {
  for (; *list; list++)
    if (strcasecmp(word, *list) == 0) return true;
  return false;
}
