// Recursive descent, no deeper than HJ_MAX_NESTING, over this grammar:
//
//     comparison = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
//     sum        = product {("+" | "-") product}
//     product    = signed {("*" | "/") signed}
//     signed     = ("+" | "-") signed | operand [superscript | ("^" | "**") signed]
//     operand    = number | name | function "(" comparison {"," comparison} ")" | "(" comparison ")"
#include "formula/parse.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/allocate.h"
#include "formula/builtins.h"
#include "formula/calculus.h"
#include "formula/scan.h"

// NOLINTBEGIN(misc-no-recursion)

typedef struct {
  HjGraph graph;
  const char *text, *next; ///< `next` is never at white space.
  int depth;
  HjResolveFn *resolve;
  void *context;
  HjParseError *error;
} Parser;

static bool ParseComparison(Parser *parser, HjFormula *formula);

/// Blame a place in the text for the message that the error already holds.
static bool FailAt(Parser *parser, const char *place) {
  parser->error->offset = (size_t)(place - parser->text);
  return false;
}

__attribute__((format(printf, 3, 4))) static void Report(Parser *parser, const char *place, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(parser->error->message, sizeof parser->error->message, format, arguments);
  va_end(arguments);
  FailAt(parser, place);
}

/// A macro, so that static analysis sees the result.
#define FAIL(...) (Report(__VA_ARGS__), false)

static bool FailAtStrayCharacter(Parser *parser) {
  HjDescribeStrayCharacter(parser->next, sizeof parser->error->message, parser->error->message);
  return FailAt(parser, parser->next);
}

static void Advance(Parser *parser, size_t length) { parser->next += length + HjScanSpace(parser->next + length); }

static bool Accept(Parser *parser, const char *symbol) {
  const int length = HjScanSymbol(parser->next, symbol);
  if (length > 0) Advance(parser, length);
  return length > 0;
}

/// Explain what follows a complete formula and is neither an operator nor the end that was due.
static bool FailAfterOperand(Parser *parser) {
  const char *next = parser->next;
  if (*next == ')') return FAIL(parser, next, "')' has no matching '('; remove it or add the '('");
  if (*next == ',')
    return FAIL(parser, next, "',' only separates the arguments of a function; write decimals with a point, as in 1.5");
  const int length = *next == '(' ? 1 : HjScanName(next) + HjScanNumber(next);
  if (length == 0) return FailAtStrayCharacter(parser);
  static const char *const words[][2] = {
      {"and", "(a < x)*(x < b)"}, {"or", "max(x < a, b < x)"}, {"if", "if(c, a, b)"}};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    if (length == (int)strlen(words[i][0]) && strncmp(next, words[i][0], length) == 0 && next[length] == ' ')
      return FAIL(parser, next, "'%s' is not an operator; write as in %s", words[i][0], words[i][1]);
  return FAIL(parser, next, "an operator is missing before '%.*s'; write a product with '*', as in 2*x", length, next);
}

static bool Close(Parser *parser, const char *opening) {
  if (Accept(parser, ")")) return true;
  return *parser->next ? FailAfterOperand(parser) : FAIL(parser, opening, "'(' is never closed; add the ')'");
}

static bool ApplyLambert(Parser *parser, const char *start, const HjFormula arguments[], HjFormula *formula) {
  const bool is_lower = arguments[1] == HjNumber(parser->graph, -1);
  if (!is_lower && arguments[1] != HJ_ZERO)
    return FAIL(parser, start, "the branch of lambertw must be the number 0 or -1");
  *formula = HjUnary(parser->graph, is_lower ? HJ_OP_LAMBERTW_LOWER : HJ_OP_LAMBERTW, arguments[0]);
  return true;
}

static bool ApplyDerivative(Parser *parser, const char *start, const HjFormula arguments[], HjFormula *formula) {
  const HjOp op = HjGraphGetNode(parser->graph, arguments[1]).op;
  if (op != HJ_OP_VARIABLE && op != HJ_OP_PARAMETER)
    return FAIL(parser, start, "the second argument of diff must name an independent variable or a parameter");
  *formula = HjDerivative(parser->graph, arguments[0], arguments[1]);
  return true;
}

static bool TakesCount(const HjFunction *function, int count) {
  switch (function->kind) {
  case HJ_CALL_VARIADIC: return count >= 2;
  case HJ_CALL_LAMBERT: return count == 1 || count == 2;
  case HJ_CALL_DERIVATIVE: return count == 2;
  default: return count == HjOpGetArity(function->op);
  }
}

static bool ParseCall(Parser *parser, const HjFunction *function, const char *start, HjFormula *formula) {
  const char *name = function->name, *opening = parser->next;
  if (!Accept(parser, "("))
    return FAIL(parser, start, "'%s' is a function; write %s(%s)", name, name, function->arguments);
  HjFormula arguments[3] = {HJ_ZERO, HJ_ZERO, HJ_ZERO};
  int count = 0;
  for (bool has_more = *parser->next != ')'; has_more; has_more = Accept(parser, ","), count++) {
    HjFormula argument;
    if (!ParseComparison(parser, &argument)) return false;
    if (function->kind == HJ_CALL_VARIADIC && count > 0)
      arguments[0] = HjBinary(parser->graph, function->op, arguments[0], argument);
    else if (count < 3) arguments[count] = argument;
  }
  if (!Close(parser, opening)) return false;
  if (!TakesCount(function, count))
    return FAIL(parser, start, "'%s' cannot take %d argument%s; write %s(%s)", name, count, count == 1 ? "" : "s", name,
                function->arguments);
  if (function->kind == HJ_CALL_LAMBERT) return ApplyLambert(parser, start, arguments, formula);
  if (function->kind == HJ_CALL_DERIVATIVE) return ApplyDerivative(parser, start, arguments, formula);
  *formula = function->kind == HJ_CALL_VARIADIC ? arguments[0] : HjCompose(parser->graph, function->op, arguments);
  return true;
}

/// The name has been read from `start`.
static bool ParseAfterName(Parser *parser, const char *name, const char *start, HjFormula *formula) {
  const HjFunction *function = HjFunctionFind(name);
  if (function) return ParseCall(parser, function, start, formula);
  if (*parser->next == '(') {
    HjDescribeUnknownFunction(name, sizeof parser->error->message, parser->error->message);
    return FailAt(parser, start);
  }
  if (*parser->next == '[') return FailAtStrayCharacter(parser);
  if (parser->next[0] == '=' && parser->next[1] != '=' && start == parser->text)
    return FAIL(parser, start, "a formula has no left side; remove '%.100s =', or compare with '=='", name);
  if (*parser->next == '.' && HjScanName(parser->next + 1) > 0)
    return FAIL(parser, start, "names have no prefix; remove '%.100s.'", name);
  if (strcmp(name, "pi") == 0) {
    *formula = HjNumber(parser->graph, acos(-1));
    return true;
  }
  if (!parser->resolve) return FAIL(parser, start, "unknown name '%s'; use only numbers, pi and functions here", name);
  return parser->resolve(parser->context, name, formula, parser->error) || FailAt(parser, start);
}

static bool ParseName(Parser *parser, int length, HjFormula *formula) {
  const char *start = parser->next;
  char *name = HjAllocate(length + 1, 1);
  if (!name) return FAIL(parser, start, "out of memory");
  memcpy(name, start, length);
  Advance(parser, length);
  const bool is_parsed = ParseAfterName(parser, name, start, formula);
  free(name);
  return is_parsed;
}

static bool ParseNumber(Parser *parser, int length, HjFormula *formula) {
  const double value = HjReadNumber(parser->next);
  if (isinf(value)) return FAIL(parser, parser->next, "a number is too large; keep it below 1e308");
  *formula = HjNumber(parser->graph, value);
  Advance(parser, length);
  return true;
}

static bool ParseOperand(Parser *parser, HjFormula *formula) {
  const char *start = parser->next;
  const int number_length = HjScanNumber(start), name_length = HjScanName(start);
  if (number_length > 0) return ParseNumber(parser, number_length, formula);
  if (name_length > 0) return ParseName(parser, name_length, formula);
  if (Accept(parser, "(")) return ParseComparison(parser, formula) && Close(parser, start);
  if (!*start) return FAIL(parser, start, "the formula ends too early; add a number, a name or a bracket");
  if (strchr("*/^<>),", *start))
    return FAIL(parser, start, "a number, a name or a bracket is missing before '%c'", *start);
  return FailAtStrayCharacter(parser);
}

static bool ParseSigned(Parser *parser, HjFormula *formula);

static bool ParsePower(Parser *parser, HjFormula *formula) {
  if (!ParseOperand(parser, formula)) return false;
  double power;
  const int length = HjScanSuperscript(parser->next, &power);
  if (length > 0) {
    Advance(parser, length);
    *formula = HjBinary(parser->graph, HJ_OP_POWER, *formula, HjNumber(parser->graph, power));
    return true;
  }
  if (!Accept(parser, "^") && !Accept(parser, "**")) return true;
  HjFormula exponent;
  if (!ParseSigned(parser, &exponent)) return false;
  *formula = HjBinary(parser->graph, HJ_OP_POWER, *formula, exponent);
  return true;
}

// Every cycle of the grammar passes through here.
static bool ParseSigned(Parser *parser, HjFormula *formula) {
  if (parser->depth > HJ_MAX_NESTING)
    return FAIL(parser, parser->next, "the formula nests more than %d deep; move parts of it into definitions",
                HJ_MAX_NESTING);
  parser->depth++;
  const bool is_negative = Accept(parser, "-");
  if (!(is_negative || Accept(parser, "+") ? ParseSigned(parser, formula) : ParsePower(parser, formula))) return false;
  if (is_negative) *formula = HjNegate(parser->graph, *formula);
  parser->depth--;
  return true;
}

typedef struct {
  const char *symbol;
  HjOp op;
  bool is_swapped, is_negated;
} Infix;

/// Read one of `choices`, which end with an empty one; NULL if none comes next.
static const Infix *AcceptInfix(Parser *parser, const Infix choices[]) {
  for (const Infix *infix = choices; infix->symbol; infix++)
    if (Accept(parser, infix->symbol)) return infix;
  return NULL;
}

/// Terms joined by operators that group to the left.
static bool ParseChain(Parser *parser, bool parse_term(Parser *, HjFormula *), const Infix choices[],
                       HjFormula *formula) {
  if (!parse_term(parser, formula)) return false;
  for (const Infix *infix = AcceptInfix(parser, choices); infix; infix = AcceptInfix(parser, choices)) {
    HjFormula term;
    if (!parse_term(parser, &term)) return false;
    *formula = HjBinary(parser->graph, infix->op, *formula, term);
  }
  return true;
}

static bool ParseProduct(Parser *parser, HjFormula *formula) {
  static const Infix choices[] = {{"*", .op = HJ_OP_MULTIPLY}, {"/", .op = HJ_OP_DIVIDE}, {0}};
  return ParseChain(parser, ParseSigned, choices, formula);
}

static bool ParseSum(Parser *parser, HjFormula *formula) {
  static const Infix choices[] = {{"+", .op = HJ_OP_ADD}, {"-", .op = HJ_OP_SUBTRACT}, {0}};
  return ParseChain(parser, ParseProduct, choices, formula);
}

static bool ParseComparison(Parser *parser, HjFormula *formula) {
  static const Infix choices[] = {
      {"<=", .op = HJ_OP_LESS_EQUAL},
      {">=", .op = HJ_OP_LESS_EQUAL, .is_swapped = true},
      {"<", .op = HJ_OP_LESS},
      {">", .op = HJ_OP_LESS, .is_swapped = true},
      {"==", .op = HJ_OP_EQUAL},
      {"!=", .op = HJ_OP_EQUAL, .is_negated = true},
      {0},
  };
  if (!ParseSum(parser, formula)) return false;
  const Infix *infix = AcceptInfix(parser, choices);
  if (!infix) return true;
  HjFormula sides[2] = {*formula};
  if (!ParseSum(parser, &sides[1])) return false;
  const char *end = parser->next;
  if (AcceptInfix(parser, choices))
    return FAIL(parser, end, "comparisons do not chain; write (a < x)*(x < b) for a < x < b");
  *formula = HjBinary(parser->graph, infix->op, sides[infix->is_swapped], sides[!infix->is_swapped]);
  if (infix->is_negated) *formula = HjSub(parser->graph, HJ_ONE, *formula);
  return true;
}

// NOLINTEND(misc-no-recursion)

bool HjParse(HjGraph graph, const char *text, HjResolveFn *resolve, void *context, HjFormula *formula,
             HjParseError *error) {
  Parser parser = {.graph = graph, .text = text, .next = text, .resolve = resolve, .context = context, .error = error};
  Advance(&parser, 0);
  if (!*parser.next) return FAIL(&parser, text, "the formula is empty; write a number or an expression");
  return ParseComparison(&parser, formula) && (!*parser.next || FailAfterOperand(&parser));
}

bool HjIsName(const char *text) { return *text && !text[HjScanName(text)]; }

bool HjIsBuiltIn(const char *name) { return strcmp(name, "pi") == 0 || HjFunctionFind(name); }
