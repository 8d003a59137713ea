#include "kernel/cache.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/compiler.h"
#include "kernel/digest.h"

#define REMEDY "set HAMJAC_CACHE to a folder of your own that has free space and allows programs to run"

typedef struct {
  char source[PATH_MAX], library[PATH_MAX], log[PATH_MAX];
} Files;

/// Empty, so that every use of it fails, if it is too long.
static void JoinPath(const char *folder, const char *name, const char *suffix, char path[PATH_MAX]) {
  if (snprintf(path, PATH_MAX, "%s/%s%s", folder, name, suffix) >= PATH_MAX) path[0] = '\0';
}

static Files NameFiles(const char *folder, const char *stem) {
  Files files;
  JoinPath(folder, stem, ".c", files.source);
  JoinPath(folder, stem, ".so", files.library);
  JoinPath(folder, stem, ".log", files.log);
  return files;
}

static HjDigest AppendText(HjDigest digest, const char *text) { return HjDigestAppend(digest, strlen(text) + 1, text); }

/// Linux lists them on one line, whose label depends on the architecture.
static HjDigest AppendCpuFeatures(HjDigest digest) {
  FILE *file = fopen("/proc/cpuinfo", "r");
  if (!file) return digest;
  char *line = NULL;
  size_t capacity = 0;
  while (getline(&line, &capacity, file) > 0) {
    if (strstr(line, "flags") != line && strstr(line, "Features") != line && strstr(line, "cpu\t") != line) continue;
    digest = AppendText(digest, line);
    break;
  }
  free(line);
  (void)fclose(file);
  return digest;
}

static HjDigest ComputeKey(const char *source) {
  HjDigest key = AppendText(AppendText(HJ_EMPTY_DIGEST, source), HjCompilerGetName());
  for (const char *const *flag = HjCompilerGetFlags(); *flag; flag++) key = AppendText(key, *flag);
  return AppendCpuFeatures(key);
}

/// NULL if the variable is unset or empty.
static const char *GetSetting(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

static bool IsPrivate(const struct stat *status) { return status->st_uid == geteuid() && !(status->st_mode & S_IWOTH); }

/// Name the cache's folder and create it if it is missing. Return whether it exists and is private.
static bool PrepareFolder(char folder[PATH_MAX]) {
  const char *chosen = GetSetting("HAMJAC_CACHE"), *caches = GetSetting("XDG_CACHE_HOME"), *home = GetSetting("HOME");
  if (chosen) JoinPath(chosen, "", "", folder);
  else if (caches) JoinPath(caches, "hamjac", "/", folder);
  else if (home) JoinPath(home, ".cache/hamjac", "/", folder);
  else return false;
  for (char *slash = strchr(folder, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(folder, 0700);
    *slash = '/';
  }
  struct stat status;
  return stat(folder, &status) == 0 && S_ISDIR(status.st_mode) && IsPrivate(&status);
}

/// The digest of the key and of the next `size` bytes of the file.
static HjDigest ComputeSeal(HjDigest key, FILE *file, off_t size) {
  char block[4096];
  for (size_t length = 1; size > 0 && length > 0; size -= (off_t)length) {
    length = fread(block, 1, PetscMin((size_t)size, sizeof block), file);
    key = HjDigestAppend(key, length, block);
  }
  return key;
}

// The loader ignores what follows the end of a library.
static bool Seal(const char *library, HjDigest key) {
  FILE *file = fopen(library, "r+b");
  if (!file) return false;
  struct stat status;
  bool is_sealed = fstat(fileno(file), &status) == 0 && fchmod(fileno(file), 0700) == 0;
  const HjDigest seal = ComputeSeal(key, file, is_sealed ? status.st_size : 0);
  is_sealed = is_sealed && fseek(file, 0, SEEK_END) == 0 && fwrite(&seal, sizeof seal, 1, file) == 1;
  return fclose(file) == 0 && is_sealed;
}

static bool IsSound(const char *library, HjDigest key) {
  FILE *file = fopen(library, "rb");
  if (!file) return false;
  struct stat status;
  HjDigest seal;
  bool is_sound = fstat(fileno(file), &status) == 0 && IsPrivate(&status);
  const HjDigest expected = ComputeSeal(key, file, is_sound ? status.st_size - (off_t)sizeof seal : 0);
  is_sound = is_sound && fread(&seal, sizeof seal, 1, file) == 1 && seal == expected;
  (void)fclose(file);
  return is_sound;
}

static bool WriteText(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  if (!file) return false;
  const bool is_written = fputs(text, file) >= 0;
  return fclose(file) == 0 && is_written;
}

static Files NameWorkshopFiles(const HjCacheEntry *entry) { return NameFiles(entry->workshop, "kernel"); }

/// Make a new private folder within `parent` and write the source there.
static bool OpenWorkshop(const char *parent, const char *source, HjCacheEntry *entry) {
  HjCacheRelease(entry);
  JoinPath(parent, "hamjac-XXXXXX", "", entry->workshop);
  if (!mkdtemp(entry->workshop)) {
    entry->workshop[0] = '\0';
    return false;
  }
  const Files files = NameWorkshopFiles(entry);
  return WriteText(files.source, source);
}

void *HjCacheOpen(const char *source, HjCacheEntry *entry, char message[HJ_MESSAGE_SIZE]) {
  *entry = (HjCacheEntry){0};
  const HjDigest key = ComputeKey(source);
  char folder[PATH_MAX] = "", stem[2 * sizeof key + 1];
  (void)snprintf(stem, sizeof stem, "%016llx%016llx", (unsigned long long)(key >> 64), (unsigned long long)key);
  const bool has_cache = PrepareFolder(folder);
  const Files cached = NameFiles(folder, stem);
  memcpy(entry->path, cached.library, PATH_MAX);
  void *library = has_cache && IsSound(cached.library, key) ? HjCacheLoad(entry, message) : NULL;
  if (library) return library;
  message[0] = '\0';

  const bool is_in_cache = has_cache && OpenWorkshop(folder, source, entry);
  const char *temporary = GetSetting("TMPDIR") ? GetSetting("TMPDIR") : "/tmp";
  if (!is_in_cache && !OpenWorkshop(temporary, source, entry)) {
    (void)snprintf(message, HJ_MESSAGE_SIZE, "Cannot write a kernel to the cache or to %s (%s); " REMEDY, temporary,
                   strerror(errno));
    return NULL;
  }
  const Files built = NameWorkshopFiles(entry);
  if (!HjCompile(built.source, built.library, built.log, message)) return NULL;
  const bool is_published = is_in_cache && Seal(built.library, key) && rename(built.source, cached.source) == 0 &&
                            rename(built.library, cached.library) == 0;
  if (!is_published) memcpy(entry->path, built.library, PATH_MAX);
  return HjCacheLoad(entry, message);
}

void *HjCacheLoad(const HjCacheEntry *entry, char message[HJ_MESSAGE_SIZE]) {
  void *library = dlopen(entry->path, RTLD_NOW | RTLD_LOCAL);
  if (!library) (void)snprintf(message, HJ_MESSAGE_SIZE, "Cannot load a compiled kernel (%s); " REMEDY, dlerror());
  return library;
}

void HjCacheRelease(const HjCacheEntry *entry) {
  if (!entry->workshop[0]) return;
  const Files files = NameWorkshopFiles(entry);
  unlink(files.source);
  unlink(files.library);
  unlink(files.log);
  rmdir(entry->workshop);
}
