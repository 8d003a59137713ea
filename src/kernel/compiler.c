#include "kernel/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/sources.h"

#define REMEDY "set HAMJAC_CC to the name or path of GCC or Clang, without options"

extern char **environ; // NOLINT(readability-redundant-declaration): only some feature macros declare it.

// Never -ffast-math, which would lose the NaNs that reveal bad input.
static const char *const flags[] = {
    "-std=gnu11",
    "-O2",
    "-fno-math-errno",
    "-ffp-contract=fast",
    "-fPIC",
    "-shared",
    "-pipe",
#if defined(__x86_64__)
    "-march=native",
    "-mprefer-vector-width=512",
#elif defined(__aarch64__) || defined(__powerpc64__)
    "-mcpu=native",
#endif
    NULL,
};

enum { NUM_FLAGS = sizeof flags / sizeof *flags - 1 };

const char *const *HjCompilerGetFlags(void) { return flags; }

const char *HjCompilerGetName(void) {
  const char *chosen = getenv("HAMJAC_CC");
  return chosen && *chosen ? chosen : hj_build_compiler;
}

/// Run the compiler to its end. Return 0 and give its wait status, or return why it could not be started.
static int Run(const char *compiler, const char *source, const char *library, const char *log, int *status) {
  const char *arguments[] = {compiler, [1 + NUM_FLAGS] = source, "-o", library, "-lm", NULL};
  memcpy(&arguments[1], flags, NUM_FLAGS * sizeof *flags);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child;
  const int error = posix_spawnp(&child, compiler, &actions, NULL, (char *const *)arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error) return error;
  while (waitpid(child, status, 0) < 0)
    if (errno != EINTR) return errno;
  return 0;
}

/// Copy the first line of the log that speaks of an error, or else its last line. An empty log leaves `line` alone.
static void FindComplaint(const char *log, int size, char line[]) {
  FILE *file = fopen(log, "r");
  if (!file) return;
  while (fgets(line, size, file) && !strstr(line, "error")) continue;
  line[strcspn(line, "\r\n")] = '\0';
  (void)fclose(file);
}

bool HjCompile(const char *source, const char *library, const char *log, char message[HJ_MESSAGE_SIZE]) {
  const char *compiler = HjCompilerGetName();
  int status = 0, error = Run(compiler, source, library, log, &status);
  if (error == ENOENT && compiler == hj_build_compiler) {
    compiler = "cc";
    error = Run(compiler, source, library, log, &status);
  }
  if (error) {
    (void)snprintf(message, HJ_MESSAGE_SIZE, "Cannot run the C compiler '%s' (%s); " REMEDY, compiler, strerror(error));
    return false;
  }
  if (status == 0 && access(library, F_OK) == 0) return true;
  char complaint[HJ_MESSAGE_SIZE / 2] = "it gave no reason";
  FindComplaint(log, sizeof complaint, complaint);
  (void)snprintf(message, HJ_MESSAGE_SIZE, "'%s' could not compile the kernel (%s); " REMEDY, compiler, complaint);
  return false;
}
