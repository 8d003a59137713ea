// From the text of a YAML file to its items, with aliases and merge keys resolved and repeated keys refused.
#pragma once

#include "problem/document.h"

#define HJ_MAX_FILE_BYTES (4 << 20)

/// Read `document->text`, which is replaced by a cleaned copy. The items live in the document's arena.
PetscErrorCode HjDocumentLoad(HjDocument *document, const HjItem **root);
