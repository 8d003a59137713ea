#include "figure/label.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "io/text.h"

#define MAX_LABEL_BYTES 160
#define SCRIPT_SCALE 0.72
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

typedef struct {
  cairo_t *cairo;
  bool is_writing; // Otherwise it only measures.
  double x, baseline;
} Pen;

// In the order of Unicode, which has a second sigma.
static const char *const greek_names[] = {"alpha",   "beta", "gamma", "delta",    "epsilon", "zeta", "eta",
                                          "theta",   "iota", "kappa", "lambda",   "mu",      "nu",   "xi",
                                          "omicron", "pi",   "rho",   "varsigma", "sigma",   "tau",  "upsilon",
                                          "phi",     "chi",  "psi",   "omega"};

// The code point of the letter that a word names, or 0.
static int FindGreek(const char *word, size_t length) {
  for (int i = 0; i < (int)(sizeof greek_names / sizeof *greek_names); i++) {
    const char *name = greek_names[i];
    if (strlen(name) == length && tolower((unsigned char)*word) == *name && !strncmp(word + 1, name + 1, length - 1))
      return (*word == *name ? 0x3b1 : 0x391) + i;
  }
  return 0;
}

// `shift` is -1 for lowered text and 1 for raised.
static void Put(Pen *pen, const char *text, size_t length, bool is_italic, int shift) {
  char piece[MAX_LABEL_BYTES];
  snprintf(piece, sizeof piece, "%.*s", (int)length, text);
  cairo_select_font_face(pen->cairo, "sans-serif", is_italic ? CAIRO_FONT_SLANT_ITALIC : CAIRO_FONT_SLANT_NORMAL,
                         CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(pen->cairo, HJ_FONT_SIZE * (shift ? SCRIPT_SCALE : 1));
  if (pen->is_writing) {
    cairo_move_to(pen->cairo, pen->x, pen->baseline - HJ_FONT_SIZE * (shift > 0 ? 0.4 : 0.2) * shift);
    cairo_show_text(pen->cairo, piece);
    cairo_new_path(pen->cairo);
  }
  cairo_text_extents_t extents;
  cairo_text_extents(pen->cairo, piece, &extents);
  pen->x += extents.x_advance;
}

// The bytes of the symbol that starts a text: a lone letter, or a Greek one. 0 if there is none.
static size_t MeasureSymbol(const char *text) {
  if (*text == '\xce' || *text == '\xcf') return strncmp(text, "\u03c0", 2) ? HjMeasurePrintable(text) : 0; // Not pi.
  const size_t length = strspn(text, LETTERS);
  return length == 1 || FindGreek(text, length) ? length : 0;
}

static void PutSymbol(Pen *pen, const char *text, size_t length, int shift) {
  const int code = FindGreek(text, length);
  const char letter[] = {(char)(0xc0 | code >> 6), (char)(0x80 | (code & 0x3f))};
  if (code) Put(pen, letter, sizeof letter, code >= 0x3b1, shift);
  else Put(pen, text, length, true, shift);
}

static size_t MeasureWord(const char *text) {
  size_t length = 0;
  while (text[length] && (strchr(LETTERS DIGITS "_", text[length]) || text[length] & 0x80)) {
    if (!HjMeasurePrintable(text + length)) break;
    length += HjMeasurePrintable(text + length);
  }
  return length;
}

static void PutScript(Pen *pen, const char *text, size_t length, int shift) {
  const size_t symbol = length ? MeasureSymbol(text) : 0;
  if (symbol) PutSymbol(pen, text, symbol, shift);
  Put(pen, text + symbol, length - symbol, false, shift);
}

// The "a" of "on a table", and the "s" of "ball's".
static bool IsProse(const char *word, char before) {
  return before == '\'' || (strchr("aA", word[0]) && word[1] == ' ' && strspn(word + 2, LETTERS) > 1);
}

static void PutWord(Pen *pen, const char *word, size_t length, char before) {
  const size_t symbol = IsProse(word, before) ? 0 : MeasureSymbol(word);
  const bool has_mark = word[symbol] == '_' && symbol + 1 < length;
  if (symbol && (has_mark || symbol + strspn(word + symbol, DIGITS) == length)) {
    PutSymbol(pen, word, symbol, 0);
    PutScript(pen, word + symbol + has_mark, length - symbol - has_mark, -1);
  } else Put(pen, word, length, false, 0);
}

static bool IsNegative(const char *text) { return text[0] == '-' && isdigit((unsigned char)text[1]); }

// Returns what is left of the text.
static const char *PutNext(Pen *pen, const char *text, char before) {
  const int is_raised = text[0] == '^' && (IsNegative(text + 1) || MeasureWord(text + 1));
  text += is_raised;
  if (IsNegative(text) && (is_raised || !isalnum((unsigned char)before))) {
    Put(pen, "\u2212", strlen("\u2212"), false, is_raised);
    text++;
  }
  const size_t length = is_raised && isdigit((unsigned char)*text) ? strspn(text, DIGITS ".") : MeasureWord(text);
  if (!length) Put(pen, HjMeasurePrintable(text) ? text : "?", 1, false, 0);
  else if (is_raised) PutScript(pen, text, length, 1);
  else PutWord(pen, text, length, before);
  return text + (length ? length : 1);
}

static void PutText(Pen *pen, const char *whole) {
  char text[MAX_LABEL_BYTES];
  snprintf(text, sizeof text, "%s", whole ? whole : "");
  for (const char *next = text; *next;) next = PutNext(pen, next, (char)(next > text ? next[-1] : ' '));
}

double HjLabelMeasure(cairo_t *cairo, const char *text) {
  Pen pen = {.cairo = cairo};
  PutText(&pen, text);
  return pen.x;
}

void HjLabelDraw(cairo_t *cairo, const char *text, double x, double y, double anchor) {
  Pen pen = {cairo, true, x - anchor * HjLabelMeasure(cairo, text), y + 0.36 * HJ_FONT_SIZE};
  PutText(&pen, text);
}

void HjLabelDrawUpward(cairo_t *cairo, const char *text, double x, double y) {
  cairo_save(cairo);
  cairo_transform(cairo, &(cairo_matrix_t){.yx = -1, .xy = 1, .x0 = x, .y0 = y});
  HjLabelDraw(cairo, text, 0, 0, 0.5);
  cairo_restore(cairo);
}
