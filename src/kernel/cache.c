#include "kernel/cache.h"

#include <dlfcn.h>
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/file.h"
#include "kernel/compiler.h"
#include "kernel/digest.h"

#define REMEDY                                                                                                         \
  "set HAMJAC_CACHE to a folder that only you can write to, and that has free space and allows programs to run"

// One library, where the cache keeps it and where it is built.
typedef struct {
  HjTarget target;
  HjDigest key;
  HjKernelFiles cached, built;
} Build;

/// Empty, so that every use of it fails, if it is too long.
static void JoinPath(const char *folder, const char *name, const char *suffix, char path[PATH_MAX]) {
  if (snprintf(path, PATH_MAX, "%s/%s%s", folder, name, suffix) >= PATH_MAX) path[0] = '\0';
}

static HjKernelFiles NameFiles(const char *folder, const char *stem) {
  HjKernelFiles files;
  JoinPath(folder, stem, ".c", files.source);
  JoinPath(folder, stem, ".so", files.library);
  JoinPath(folder, stem, ".log", files.log);
  return files;
}

/// One for each target, in their order. Returns their number.
static int ListBuilds(const char *folder, const char *source, Build builds[HJ_MAX_TARGETS]) {
  HjTarget targets[HJ_MAX_TARGETS];
  const int count = HjTargetsList(targets);
  const HjDigest digest = HjDigestAppendText(HJ_EMPTY_DIGEST, source);
  for (int i = 0; i < count; i++) {
    const HjDigest key = HjCompilerAppendTo(&targets[i], digest);
    char stem[64];
    (void)snprintf(stem, sizeof stem, "%016llx%016llx-%s", (unsigned long long)(key >> 64), (unsigned long long)key,
                   targets[i].name);
    builds[i] = (Build){.target = targets[i], .key = key, .cached = NameFiles(folder, stem)};
  }
  return count;
}

/// NULL if the variable is unset or empty.
static const char *GetSetting(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

// Many systems give each user a group of the same name, and let that group write to all new folders.
static bool IsOwnGroup(gid_t id) {
  const struct passwd *user = getpwuid(geteuid());
  const struct group *group = getgrgid(id);
  return user && group && strcmp(user->pw_name, group->gr_name) == 0;
}

static bool IsPrivate(const struct stat *status) {
  return status->st_uid == geteuid() && !(status->st_mode & S_IWOTH) &&
         (!(status->st_mode & S_IWGRP) || IsOwnGroup(status->st_gid));
}

/// Name the cache's folder and create it if it is missing. Return whether it exists and is private.
static bool PrepareFolder(char folder[PATH_MAX]) {
  const char *chosen = GetSetting("HAMJAC_CACHE"), *caches = GetSetting("XDG_CACHE_HOME"), *home = GetSetting("HOME");
  if (chosen) JoinPath(chosen, "", "", folder);
  else if (caches) JoinPath(caches, "hamjac", "/", folder);
  else if (home) JoinPath(home, ".cache/hamjac", "/", folder);
  else return false;
  HjMakeDirectories(folder, 0700);
  struct stat status;
  if (stat(folder, &status) != 0) return false;
  if (!IsPrivate(&status) && status.st_mode & S_ISVTX) { // Such as /tmp, where nobody can replace what is ours.
    HjAppend(folder, PATH_MAX, "hamjac-%u", (unsigned)geteuid());
    mkdir(folder, 0700);
    if (lstat(folder, &status) != 0) return false;
  }
  return S_ISDIR(status.st_mode) && IsPrivate(&status);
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
  const bool is_written = fchmod(fileno(file), 0600) == 0 && fputs(text, file) >= 0;
  return fclose(file) == 0 && is_written;
}

/// Make a new private folder within `parent`, and write the source there for each of `builds[count]`.
static bool OpenWorkshop(const char *parent, const char *source, int count, Build builds[], HjCacheEntry *entry) {
  HjCacheRelease(entry);
  JoinPath(parent, "hamjac-XXXXXX", "", entry->workshop);
  bool is_open = mkdtemp(entry->workshop);
  if (!is_open) entry->workshop[0] = '\0';
  for (int i = 0; i < count && is_open; i++) {
    builds[i].built = NameFiles(entry->workshop, builds[i].target.name);
    is_open = WriteText(builds[i].built.source, source);
  }
  return is_open;
}

// A sound entry is never replaced: on a network file system, that would kill the jobs of other machines that run it.
static bool Publish(const Build *build) {
  const char *built = build->built.library, *cached = build->cached.library;
  return Seal(built, build->key) && rename(build->built.source, build->cached.source) == 0 &&
         (link(built, cached) == 0 || IsSound(cached, build->key) || rename(built, cached) == 0);
}

static void *LoadCached(const Build *build, HjCacheEntry *entry) {
  char ignored[HJ_MESSAGE_SIZE];
  memcpy(entry->path, build->cached.library, PATH_MAX);
  return build->target.is_supported && IsSound(entry->path, build->key) ? HjCacheLoad(entry, ignored) : NULL;
}

/// `folder` is NULL if there is no cache.
static void *LoadNew(const char *folder, const char *source, Build *build, HjCacheEntry *entry,
                     char message[HJ_MESSAGE_SIZE]) {
  const bool is_in_cache = folder && OpenWorkshop(folder, source, 1, build, entry);
  const char *temporary = GetSetting("TMPDIR") ? GetSetting("TMPDIR") : "/tmp";
  if (!is_in_cache && !OpenWorkshop(temporary, source, 1, build, entry)) {
    (void)snprintf(message, HJ_MESSAGE_SIZE, "Cannot write a kernel to the cache or to %s (%s); " REMEDY, temporary,
                   strerror(errno));
    return NULL;
  }
  if (!HjCompileEnd(HjCompileBegin(&build->target, &build->built), &build->built, message)) return NULL;
  memcpy(entry->path, is_in_cache && Publish(build) ? build->cached.library : build->built.library, PATH_MAX);
  return HjCacheLoad(entry, message);
}

void *HjCacheOpen(const char *source, HjCacheEntry *entry, char message[HJ_MESSAGE_SIZE]) {
  *entry = (HjCacheEntry){0};
  char folder[PATH_MAX] = "";
  Build builds[HJ_MAX_TARGETS];
  const bool has_cache = PrepareFolder(folder);
  const int count = ListBuilds(folder, source, builds);
  void *library = has_cache ? LoadCached(&builds[0], entry) : NULL;
  if (!library) library = LoadNew(has_cache ? folder : NULL, source, &builds[0], entry, message);
  for (int i = 1; i < count && has_cache && !library; i++) library = LoadCached(&builds[i], entry);
  if (library) message[0] = '\0';
  return library;
}

static bool FailToKeep(const char *folder, const char *cause, char message[HJ_MESSAGE_SIZE]) {
  (void)snprintf(message, HJ_MESSAGE_SIZE, "Cannot keep kernels in the cache '%.500s' (%s); " REMEDY, folder, cause);
  return false;
}

static bool BuildAtOnce(const char *folder, int count, const Build builds[], char message[HJ_MESSAGE_SIZE]) {
  HjCompilation compilations[HJ_MAX_TARGETS];
  for (int i = 0; i < count; i++) compilations[i] = HjCompileBegin(&builds[i].target, &builds[i].built);
  bool is_kept = true;
  for (int i = 0; i < count; i++)
    is_kept &= HjCompileEnd(compilations[i], &builds[i].built, message) &&
               (Publish(&builds[i]) || FailToKeep(folder, strerror(errno), message));
  return is_kept;
}

bool HjCacheStock(const char *source, char message[HJ_MESSAGE_SIZE]) {
  char folder[PATH_MAX] = "";
  if (!PrepareFolder(folder))
    return FailToKeep(folder, access(folder, F_OK) == 0 ? "it is not a private folder" : "it cannot be created",
                      message);
  Build builds[HJ_MAX_TARGETS];
  const int count = ListBuilds(folder, source, builds);
  int num_missing = 0;
  for (int i = 0; i < count; i++)
    if (!IsSound(builds[i].cached.library, builds[i].key)) builds[num_missing++] = builds[i];
  if (!num_missing) return true;
  HjCacheEntry entry = {0};
  const bool is_kept = OpenWorkshop(folder, source, num_missing, builds, &entry)
                           ? BuildAtOnce(folder, num_missing, builds, message)
                           : FailToKeep(folder, strerror(errno), message);
  HjCacheRelease(&entry);
  return is_kept;
}

void *HjCacheLoad(const HjCacheEntry *entry, char message[HJ_MESSAGE_SIZE]) {
  void *library = dlopen(entry->path, RTLD_NOW | RTLD_LOCAL);
  if (!library) (void)snprintf(message, HJ_MESSAGE_SIZE, "Cannot load a compiled kernel (%s); " REMEDY, dlerror());
  return library;
}

void HjCacheRelease(const HjCacheEntry *entry) {
  if (!entry->workshop[0]) return;
  HjTarget targets[HJ_MAX_TARGETS];
  for (int i = HjTargetsList(targets) - 1; i >= 0; i--) {
    const HjKernelFiles files = NameFiles(entry->workshop, targets[i].name);
    unlink(files.source);
    unlink(files.library);
    unlink(files.log);
  }
  rmdir(entry->workshop);
}
