// The words of the command line, with those of each -options_file in its place.
//
// PETSc can read such files too, but it would keep only the last -set, and report a fault on one rank alone.
#pragma once

#include <hamjac.h>
#include <stdbool.h>

#define MAX_WORDS 1024

typedef struct {
  int count;
  char *items[MAX_WORDS];
} Words;

/// Append copies of `arguments[count]` to a zeroed list. Works without PETSc. Release with WordsFree().
PetscErrorCode WordsRead(int count, char *const arguments[], Words *words);
void WordsFree(Words *words);

/// Whether the word is in a list that ends with NULL. Like PETSc, it ignores case.
bool WordIsAmong(const char *word, const char *const list[]);
