// The word that a user probably meant.
#pragma once

#define HJ_MAX_WORD 200 ///< The longest key or name, in bytes.

/// The index of the word in `words[count]` that a slip of the keyboard would turn into `typed`, or -1.
int HjFindNearMiss(const char *typed, int count, const char *const words[]);
