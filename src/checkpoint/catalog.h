// The head of an archive's file: its named entries, under one checksum. The format is in docs/formats.md.
#pragma once

#include <stdint.h>

#include "io/text.h"

#define HJ_CHECKPOINT_VERSION 1
#define HJ_ENTRY_NAME_SIZE 64

/// It is stored as it stands here, with its data padded to whole words.
typedef struct {
  char name[HJ_ENTRY_NAME_SIZE];
  uint64_t is_vector; ///< If set, the data are an HjBlocks.
  uint64_t size;      ///< Of the data, in bytes.
  uint64_t data[];
} HjCatalogEntry;

/// It is stored as it stands here, and its entries follow it. Release with PetscFree().
typedef struct {
  char magic[8];
  uint64_t checksum; ///< Of the words after it, to the end of the last entry.
  uint64_t version;
  uint64_t size, file_size; ///< In bytes: with the entries, and with the vectors' values too.
} HjCatalog;

PetscErrorCode HjCatalogCreate(HjCatalog **catalog);

/// Append an entry with `size` bytes of zeros. The catalog may move.
PetscErrorCode HjCatalogAdd(HjCatalog **catalog, const char *name, size_t size, HjCatalogEntry **entry);

/// The first entry for a NULL `entry`, and NULL after the last.
HjCatalogEntry *HjCatalogGetNext(HjCatalog *catalog, HjCatalogEntry *entry);

/// NULL if there is none.
HjCatalogEntry *HjCatalogFind(HjCatalog *catalog, const char *name);

/// Set the checksum of a catalog that is complete.
void HjCatalogSeal(HjCatalog *catalog);

/// Read and verify the catalog of an open file on rank 0, and give it to all ranks. Otherwise the catalog is NULL, and
/// `damage[HJ_MESSAGE_SIZE]`, which must be empty, says why. Collective.
PetscErrorCode HjCatalogRead(MPI_Comm comm, int file, HjCatalog **catalog, char damage[]);
