#include "formula/latex.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "formula/scan.h"

// LaTeX names only the Greek letters that differ from Latin ones.
static const char *const symbols[][2] = {
    {"α", "alpha"},   {"β", "beta"},    {"γ", "gamma"},  {"δ", "delta"},    {"ε", "varepsilon"}, {"ϵ", "epsilon"},
    {"ζ", "zeta"},    {"η", "eta"},     {"θ", "theta"},  {"ϑ", "vartheta"}, {"ι", "iota"},       {"κ", "kappa"},
    {"λ", "lambda"},  {"μ", "mu"},      {"µ", "mu"},     {"ν", "nu"},       {"ξ", "xi"},         {"π", "pi"},
    {"ϖ", "varpi"},   {"ρ", "rho"},     {"ϱ", "varrho"}, {"σ", "sigma"},    {"ς", "varsigma"},   {"τ", "tau"},
    {"υ", "upsilon"}, {"φ", "varphi"},  {"ϕ", "phi"},    {"χ", "chi"},      {"ψ", "psi"},        {"ω", "omega"},
    {"Γ", "Gamma"},   {"Δ", "Delta"},   {"Θ", "Theta"},  {"Λ", "Lambda"},   {"Ξ", "Xi"},         {"Π", "Pi"},
    {"Σ", "Sigma"},   {"Υ", "Upsilon"}, {"Φ", "Phi"},    {"Ψ", "Psi"},      {"Ω", "Omega"},      {"ℓ", "ell"},
    {"ℏ", "hbar"}};

static const char *FindSymbol(const char *text) {
  for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++)
    if (strncmp(text, symbols[i][0], strlen(symbols[i][0])) == 0) return symbols[i][1];
  return NULL;
}

// The default fonts have the letters of Latin-1, but for eth and thorn in either case.
static bool IsAccented(unsigned code) {
  return code >= 0xC0 && code <= 0xFF && (code | 0x20) != 0xF0 && (code | 0x20) != 0xFE;
}

void HjLatexWriteName(FILE *file, const char *name) {
  unsigned code;
  for (int length; *name && (length = HjScanCharacter(name, &code)) > 0; name += length) {
    const char *symbol = FindSymbol(name);
    if (symbol) (void)fprintf(file, "{\\%s}", symbol);
    else if (code == '_') (void)fputs("\\_", file);
    else if (length == 1 && isalnum(*name)) (void)fputc(*name, file);
    else if (code >= 0x2080 && code <= 0x2089) (void)fprintf(file, "{}_%u", code - 0x2080); // A lowered digit.
    else if (IsAccented(code)) (void)fprintf(file, "\\mbox{\\scriptsize %.2s}", name);
    else (void)fprintf(file, "{U{+}%04X}", code);
  }
}
