// The characters of a formula, which is UTF-8: spaces, names and numbers. None of it depends on the locale.
#pragma once

#include <stddef.h>

/// Give the code point that the text starts with and return its length in bytes, or 0 if it is not UTF-8.
int HjScanCharacter(const char *text, unsigned *code);

/// The length in bytes of the white space, the name or the decimal number that the text starts with; 0 if none.
int HjScanSpace(const char *text);
int HjScanName(const char *text);
int HjScanNumber(const char *text);

/// The length of `symbol`, an operator in ASCII, or of a typeset form of it, that the text starts with; 0 if neither.
int HjScanSymbol(const char *text, const char *symbol);

/// The length of the whole number in superscript, such as ² or ⁻¹, that the text starts with; 0 if none.
int HjScanSuperscript(const char *text, double *value);

/// The length of a list's first item: up to the first comma that is outside brackets.
size_t HjScanItem(const char *text);

/// The value of the number that the text starts with.
double HjReadNumber(const char *text);

/// Say why the character that the text starts with has no place in any formula, and what to type instead.
void HjDescribeStrayCharacter(const char *text, size_t size, char message[]);
