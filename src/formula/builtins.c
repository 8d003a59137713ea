#include "formula/builtins.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "formula/spelling.h"

static const HjFunction functions[] = {
    {"sin", HJ_OP_SIN, HJ_CALL_PLAIN, "x"},
    {"cos", HJ_OP_COS, HJ_CALL_PLAIN, "x"},
    {"tan", HJ_OP_TAN, HJ_CALL_PLAIN, "x"},
    {"asin", HJ_OP_ASIN, HJ_CALL_PLAIN, "x"},
    {"acos", HJ_OP_ACOS, HJ_CALL_PLAIN, "x"},
    {"atan", HJ_OP_ATAN, HJ_CALL_PLAIN, "x"},
    {"sinh", HJ_OP_SINH, HJ_CALL_PLAIN, "x"},
    {"cosh", HJ_OP_COSH, HJ_CALL_PLAIN, "x"},
    {"tanh", HJ_OP_TANH, HJ_CALL_PLAIN, "x"},
    {"asinh", HJ_OP_ASINH, HJ_CALL_PLAIN, "x"},
    {"acosh", HJ_OP_ACOSH, HJ_CALL_PLAIN, "x"},
    {"atanh", HJ_OP_ATANH, HJ_CALL_PLAIN, "x"},
    {"exp", HJ_OP_EXP, HJ_CALL_PLAIN, "x"},
    {"log", HJ_OP_LOG, HJ_CALL_PLAIN, "x"},
    {"sqrt", HJ_OP_SQRT, HJ_CALL_PLAIN, "x"},
    {"abs", HJ_OP_ABS, HJ_CALL_PLAIN, "x"},
    {"sign", HJ_OP_SIGN, HJ_CALL_PLAIN, "x"},
    {"atan2", HJ_OP_ATAN2, HJ_CALL_PLAIN, "y, x"},
    {"if", HJ_OP_IF, HJ_CALL_PLAIN, "condition, a, b"},
    {"hypot", HJ_OP_HYPOT, HJ_CALL_VARIADIC, "a, b, ..."},
    {"min", HJ_OP_MIN, HJ_CALL_VARIADIC, "a, b, ..."},
    {"max", HJ_OP_MAX, HJ_CALL_VARIADIC, "a, b, ..."},
    {"lambertw", HJ_OP_LAMBERTW, HJ_CALL_LAMBERT, "x) or lambertw(x, -1"},
    {.name = "diff", .kind = HJ_CALL_DERIVATIVE, .arguments = "f, name"},
    {0},
};

/// Functions that other languages have, and how they are written here.
static const struct {
  const char *name, *spelling;
} translations[] = {
    {"ln", "log(x)"},
    {"log10", "log(x)/log(10)"},
    {"log2", "log(x)/log(2)"},
    {"pow", "a^b"},
    {"power", "a^b"},
    {"fabs", "abs(x)"},
    {"sgn", "sign(x)"},
    {"cot", "1/tan(x)"},
    {"sec", "1/cos(x)"},
    {"csc", "1/sin(x)"},
    {"sech", "1/cosh(x)"},
    {"coth", "1/tanh(x)"},
    {"minimum", "min(a, b)"},
    {"maximum", "max(a, b)"},
    {"where", "if(condition, a, b)"},
    {"heaviside", "(x > 0)"},
    {"step", "(x > 0)"},
    {"sqr", "sqrt(x) for a root, or x^2 for a square"},
    {"square", "x^2"},
    {"cbrt", "sign(x)*abs(x)^(1/3)"},
    {"norm", "hypot(a, b, ...)"},
    {"clip", "min(max(x, a), b)"},
    {"fmin", "min(a, b)"},
    {"fmax", "max(a, b)"},
    {"ifelse", "if(condition, a, b)"},
    {"piecewise", "if(condition, a, b)"},
    {"productlog", "lambertw(x)"},
    {"derivative", "diff(f, name)"},
    {0},
};

const HjFunction *HjFunctionFind(const char *name) {
  for (const HjFunction *function = functions; function->name; function++)
    if (strcmp(name, function->name) == 0) return function;
  return NULL;
}

const char *HjFunctionGetName(HjOp op) {
  for (const HjFunction *function = functions; function->name; function++)
    if (function->op == op && function->kind != HJ_CALL_DERIVATIVE) return function->name;
  return NULL;
}

/// Whether the name is that of the function in other capitals, or has "arc" for its "a".
static bool IsVariantOf(const char *name, const HjFunction *function) {
  if (strncasecmp(name, "arc", 3) == 0 && function->name[0] == 'a')
    return strcasecmp(name + 3, function->name + 1) == 0;
  return strcasecmp(name, function->name) == 0;
}

void HjDescribeUnknownFunction(const char *name, size_t size, char message[]) {
  char remedy[256];
  int length =
      snprintf(remedy, sizeof remedy, "'*' before the bracket to multiply, a definition without arguments, or one of");
  for (const HjFunction *function = functions; function->name; function++)
    length += snprintf(remedy + length, sizeof remedy - length, " %s", function->name);
  const char *names[sizeof functions / sizeof *functions];
  int count = 0;
  for (; functions[count].name; count++) names[count] = functions[count].name;
  const int meant = strlen(name) > 2 ? HjFindNearMiss(name, count, names) : -1; // A short one is rather a factor.
  if (meant >= 0)
    (void)snprintf(remedy, sizeof remedy, "%s(%s), or '*' before the bracket to multiply", names[meant],
                   functions[meant].arguments);
  for (const HjFunction *function = functions; function->name; function++)
    if (IsVariantOf(name, function))
      (void)snprintf(remedy, sizeof remedy, "%s(%s)", function->name, function->arguments);
  for (int i = 0; translations[i].name; i++)
    if (strcasecmp(name, translations[i].name) == 0)
      (void)snprintf(remedy, sizeof remedy, "%s", translations[i].spelling);
  (void)snprintf(message, size, "'%s' is not a function; write %s", name, remedy);
}
