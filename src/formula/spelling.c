#include "formula/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_SLIPS = 2 };

/// Letters that look alike. Keyboards and PDFs give either.
static const char *const twins[][2] = {{"µ", "μ"}, {"ϕ", "φ"}, {"ϵ", "ε"}, {"ϑ", "θ"}, {"ϱ", "ρ"}, {"\u2126", "Ω"}};

static int Min(int a, int b) { return a < b ? a : b; }

// Copy a word in small letters and with one of each pair of twins. Return its length, or -1 if it is too long.
static int Fold(const char *word, char folded[HJ_MAX_WORD + 1]) {
  if (strlen(word) > HJ_MAX_WORD) return -1;
  int length = 0;
  while (*word) {
    size_t i = 0;
    while (i < sizeof twins / sizeof *twins && strncmp(word, twins[i][0], strlen(twins[i][0])) != 0) i++;
    if (i == sizeof twins / sizeof *twins) folded[length++] = (char)tolower((unsigned char)*word++);
    else {
      length += sprintf(folded + length, "%s", twins[i][1]);
      word += strlen(twins[i][0]);
    }
  }
  return length;
}

// The fewest insertions, deletions, replacements and swaps of neighbours that turn a into b, or some number beyond
// MAX_SLIPS. Only the cells near the diagonal can hold less.
static int EditDistance(const char *a, int length_a, const char *b, int length_b) {
  if (abs(length_a - length_b) > MAX_SLIPS) return MAX_SLIPS + 1;
  int rows[3][HJ_MAX_WORD + 1];
  for (int j = 0; j <= length_b; j++) rows[0][j] = rows[1][j] = rows[2][j] = j;
  for (int i = 1; i <= length_a; i++) {
    int *row = rows[i % 3];
    const int *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
    const int first = i - Min(i - 1, MAX_SLIPS), last = Min(length_b, i + MAX_SLIPS);
    row[first - 1] = i;
    for (int j = first; j <= last; j++) {
      row[j] = Min(Min(row[j - 1], above[j]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = Min(row[j], two_above[j - 2] + 1);
    }
  }
  return rows[length_a % 3][length_b];
}

bool HjLookAlike(const char *a, const char *b) {
  char first[HJ_MAX_WORD + 1], second[HJ_MAX_WORD + 1];
  const int length = Fold(a, first);
  return length >= 0 && length == Fold(b, second) && memcmp(first, second, length) == 0 && strcasecmp(a, b) != 0;
}

int HjFindNearMiss(const char *typed, int count, const char *const words[]) {
  char slip[HJ_MAX_WORD + 1], word[HJ_MAX_WORD + 1];
  const int length = Fold(typed, slip);
  int nearest = -1, shortest = MAX_SLIPS + 1;
  for (int i = 0; i < count && length >= 0; i++) {
    const int word_length = Fold(words[i], word);
    if (word_length < 0) continue;
    const int distance = EditDistance(slip, length, word, word_length);
    // One slip in three letters: any two short names are close to each other.
    if (distance >= shortest || (3 * distance > length && 3 * distance > word_length)) continue;
    nearest = i;
    shortest = distance;
  }
  return nearest;
}
