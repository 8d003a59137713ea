// Files that appear whole or not at all. One rank makes these calls; for `message`, see HjFail().
#pragma once

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

#include "io/text.h"

/// A file that is written under a temporary name beside its destination.
typedef struct {
  const char *path;           ///< As the user gave it.
  char destination[PATH_MAX]; ///< Where a symbolic link at `path` leads.
  char temporary[PATH_MAX];   ///< Empty unless the file exists.
} HjDraft;

/// Create the temporary file, or return NULL. `path` must outlive the draft. Release with HjDraftDiscard().
FILE *HjDraftOpen(const char *path, HjDraft *draft, char message[]);

/// Replace the destination by the temporary file, which must be closed and on the disk.
bool HjDraftPublish(HjDraft *draft, char message[]);

/// Remove the temporary file, if there still is one.
void HjDraftDiscard(HjDraft *draft);

/// Close the draft's `file` and publish it, or remove it if that fails.
bool HjDraftFinish(HjDraft *draft, FILE *file, char message[]);

/// Whether a file could be written at `path`. This leaves nothing behind.
bool HjFileTry(const char *path, char message[]);

/// Whether a file's `name` is that of a draft for the file named `destination` in the same folder.
bool HjIsDraftOf(const char *name, const char *destination);

/// Remove the drafts for `path` that killed runs have left.
void HjRemoveDrafts(const char *path);

/// Remove the files of a folder whose names `is_unwanted` picks.
void HjRemoveFiles(const char *folder, bool (*is_unwanted)(const char *name, const void *context), const void *context);

/// Create a folder and those above it, with the permissions `mode`. A failure shows when a file is opened in it.
void HjMakeDirectories(const char *path, mode_t mode);

/// What follows the last slash.
const char *HjPathGetName(const char *path);

/// Move all of `bytes[size]` to or from a place in an open file, or leave the cause in errno.
bool HjFileWriteAt(int file, size_t offset, size_t size, const void *bytes);
bool HjFileReadAt(int file, size_t offset, size_t size, void *bytes);

/// Close a stream, and fail if any write to it did.
bool HjFileClose(FILE *file, const char *path, char message[]);

/// Wait until what this machine wrote to a file or folder is on the disk. Returns 0 or an error number.
int HjFileSync(const char *path);

/// Say that `path` cannot be written, for the reason that an error number gives.
bool HjFailToWrite(char message[], const char *path, int error_number);
