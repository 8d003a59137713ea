#include "kernel/targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

/// Linux lists them on one line, whose label depends on the architecture. NULL if there is none. Release with free().
static char *ReadCpuFeatures(void) {
  FILE *file = fopen("/proc/cpuinfo", "r");
  if (!file) return NULL;
  char *line = NULL;
  size_t capacity = 0;
  bool is_found = false;
  while (!is_found && getline(&line, &capacity, file) > 0)
    is_found = strstr(line, "flags") == line || strstr(line, "Features") == line || strstr(line, "cpu\t") == line;
  (void)fclose(file);
  if (is_found) return line;
  free(line);
  return NULL;
}

int HjTargetsList(HjTarget targets[HJ_MAX_TARGETS]) {
  int count = 0;
#if defined(__x86_64__)
  // Single features, since older compilers know no -march=x86-64-v3, and these are all that the stencils gain from.
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
  targets[count++] = (HjTarget){"native", {"-march=native", "-mprefer-vector-width=512"}, true, true};
  targets[count++] = (HjTarget){"avx512", {"-march=x86-64", "-mfma", "-mavx512dq"}, false, has_avx512};
  targets[count++] = (HjTarget){"avx2", {"-march=x86-64", "-mfma", "-mavx2"}, false, has_avx2};
  targets[count++] = (HjTarget){"generic", {"-march=x86-64"}, false, true};
#else
#if defined(__aarch64__) || defined(__powerpc64__)
  targets[count++] = (HjTarget){"native", {"-mcpu=native"}, true, true};
#endif
  targets[count++] = (HjTarget){"generic", {NULL}, false, true};
#endif
  return count;
}

HjDigest HjTargetAppendTo(const HjTarget *target, HjDigest digest) {
  struct utsname system;
  if (uname(&system) == 0) digest = HjDigestAppendText(digest, system.machine);
  for (const char *const *flag = target->flags; *flag; flag++) digest = HjDigestAppendText(digest, *flag);
  char *features = target->is_native ? ReadCpuFeatures() : NULL;
  if (features) digest = HjDigestAppendText(digest, features);
  free(features);
  return digest;
}
