// The word that a user probably meant.
#pragma once

#include <stdbool.h>

#define HJ_MAX_WORD 200 ///< The longest key or name, in bytes.

/// The index of the word in `words[count]` that a slip of the keyboard would turn into `typed`, or -1.
int HjFindNearMiss(const char *typed, int count, const char *const words[]);

/// Whether two words differ in letters that look the same, such as the micro sign and mu.
bool HjLookAlike(const char *a, const char *b);
