#include "io/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

bool HjFailToWrite(char message[], const char *path, int error_number) {
  const char *remedy = "choose another path";
  if (error_number == ENOENT) remedy = "create its folder or choose another path";
  if (error_number == ENOSPC || error_number == EDQUOT) remedy = "free some space or choose another path";
  return HjFail(message, "cannot write %s: %s; %s", path, strerror(error_number), remedy);
}

// A rename would replace a device or a write-protected file without complaint.
static bool FindDestination(HjDraft *draft, char message[]) {
  struct stat status;
  if (!draft->path[0]) return HjFail(message, "the path of the result is empty; give the name of a file");
  const bool is_link = lstat(draft->path, &status) == 0 && S_ISLNK(status.st_mode);
  if (!is_link || !realpath(draft->path, draft->destination))
    snprintf(draft->destination, sizeof draft->destination, "%s", draft->path);
  if (stat(draft->destination, &status)) return errno == ENOENT || HjFailToWrite(message, draft->path, errno);
  if (!S_ISREG(status.st_mode))
    return HjFail(message, "cannot write %s: it is a folder or a device; give the name of a file", draft->path);
  return access(draft->destination, W_OK) == 0 || HjFailToWrite(message, draft->path, errno);
}

FILE *HjDraftOpen(const char *path, HjDraft *draft, char message[]) {
  *draft = (HjDraft){.path = path};
  if (!FindDestination(draft, message)) return NULL;

  // Not mkstemp(), whose files ignore the umask. Process numbers alone repeat between the machines of a cluster.
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  const int length =
      snprintf(draft->temporary, PATH_MAX, "%s.%d-%ld.partial", draft->destination, (int)getpid(), now.tv_nsec);
  errno = ENAMETOOLONG;
  FILE *file = length < PATH_MAX ? fopen(draft->temporary, "wbx") : NULL;
  if (!file) {
    draft->temporary[0] = '\0';
    HjFailToWrite(message, path, errno);
  }
  return file;
}

bool HjDraftPublish(HjDraft *draft, char message[]) {
  if (rename(draft->temporary, draft->destination)) return HjFailToWrite(message, draft->path, errno);
  // Some file systems cannot sync a folder. The file is whole and in place all the same.
  (void)HjFileSync(dirname(draft->temporary));
  draft->temporary[0] = '\0';
  return true;
}

void HjDraftDiscard(HjDraft *draft) {
  if (draft->temporary[0]) unlink(draft->temporary);
  draft->temporary[0] = '\0';
}

bool HjDraftFinish(HjDraft *draft, FILE *file, char message[]) {
  const bool is_published = HjFileClose(file, draft->path, message) && HjDraftPublish(draft, message);
  HjDraftDiscard(draft);
  return is_published;
}

bool HjFileTry(const char *path, char message[]) {
  HjDraft draft;
  FILE *file = HjDraftOpen(path, &draft, message);
  if (!file) return false;
  (void)fclose(file);
  HjDraftDiscard(&draft);
  return true;
}

bool HjIsDraftOf(const char *name, const char *destination) {
  const size_t length = strlen(destination);
  if (strncmp(name, destination, length) != 0) return false;
  int end = 0;
  (void)sscanf(name + length, ".%*[0-9]-%*[0-9].partial%n", &end);
  return end > 0 && !name[length + end];
}

void HjRemoveFiles(const char *folder, bool (*is_unwanted)(const char *name, const void *context),
                   const void *context) {
  DIR *listing = opendir(folder);
  if (!listing) return;
  for (const struct dirent *file; (file = readdir(listing));)
    if (is_unwanted(file->d_name, context)) unlinkat(dirfd(listing), file->d_name, 0);
  closedir(listing);
}

static bool IsDraftOf(const char *name, const void *destination) { return HjIsDraftOf(name, destination); }

void HjRemoveDrafts(const char *path) {
  HjDraft draft = {.path = path};
  char message[HJ_MESSAGE_SIZE] = "", name[PATH_MAX];
  if (!FindDestination(&draft, message)) return;
  snprintf(name, sizeof name, "%s", HjPathGetName(draft.destination));
  HjRemoveFiles(dirname(draft.destination), IsDraftOf, name);
}

void HjMakeDirectories(const char *path, mode_t mode) {
  char above[PATH_MAX];
  for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
    snprintf(above, sizeof above, "%.*s", (int)(slash - path), path);
    mkdir(above, mode);
  }
  mkdir(path, mode);
}

const char *HjPathGetName(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

bool HjFileWriteAt(int file, size_t offset, size_t size, const void *bytes) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
    if (count < 0) return false;
    done += count;
  }
  return true;
}

bool HjFileReadAt(int file, size_t offset, size_t size, void *bytes) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = pread(file, (char *)bytes + done, size - done, (off_t)(offset + done));
    if (count == 0) errno = EIO;
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

bool HjFileClose(FILE *file, const char *path, char message[]) {
  const bool has_failed = ferror(file);
  if (fclose(file) || has_failed) return HjFailToWrite(message, path, errno);
  return true;
}

int HjFileSync(const char *path) {
  const int descriptor = open(path, O_RDONLY);
  if (descriptor < 0) return errno;
  const int error_number = fsync(descriptor) ? errno : 0;
  close(descriptor);
  return error_number;
}
