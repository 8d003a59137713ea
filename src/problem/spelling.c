#include "problem/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static int Min(int a, int b) { return a < b ? a : b; }
static bool IsSameLetter(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

// The fewest insertions, deletions, replacements and swaps of neighbours that turn a into b, whatever the capitals.
static int EditDistance(const char *a, int length_a, const char *b, int length_b) {
  int rows[3][HJ_MAX_WORD + 1] = {{0}};
  for (int j = 0; j <= length_b; j++) rows[0][j] = j;
  for (int i = 1; i <= length_a; i++) {
    int *row = rows[i % 3];
    const int *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
    row[0] = i;
    for (int j = 1; j <= length_b; j++) {
      row[j] = Min(Min(row[j - 1], above[j]) + 1, above[j - 1] + !IsSameLetter(a[i - 1], b[j - 1]));
      if (i > 1 && j > 1 && IsSameLetter(a[i - 1], b[j - 2]) && IsSameLetter(a[i - 2], b[j - 1]))
        row[j] = Min(row[j], two_above[j - 2] + 1);
    }
  }
  return rows[length_a % 3][length_b];
}

int HjFindNearMiss(const char *typed, int count, const char *const words[]) {
  const int length = (int)strlen(typed);
  int nearest = -1, shortest = HJ_MAX_WORD;
  for (int i = 0; i < count && length <= HJ_MAX_WORD; i++) {
    const int word_length = (int)strlen(words[i]);
    if (word_length > HJ_MAX_WORD) continue;
    const int distance = EditDistance(typed, length, words[i], word_length);
    // One slip in three letters: any two short names are close to each other.
    if (distance >= shortest || distance > 2 || (3 * distance > length && 3 * distance > word_length)) continue;
    nearest = i;
    shortest = distance;
  }
  return nearest;
}
