#include "problem/document.h"

#include <ctype.h>
#include <stdarg.h>

#include "formula/scan.h"

enum { MAX_NODES = 2000000, MAX_STEPS = 400000000 };

const char *HjItemDescribe(const HjItem *item, const char *format, ...) {
  char message[HJ_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  for (char *c = message; *c; c++)
    if (iscntrl((unsigned char)*c)) *c = ' ';

  HjDocument *document = item->document;
  if (document->num_limits > 0 && HjGraphIsExhausted(document->graph))
    (void)snprintf(
        message, sizeof message,
        "the formulas are too large: with their derivatives they exceed %d million operations, or %d million "
        "steps to analyse; nest fewer diff(), or give tables as fields",
        MAX_NODES / 1000000, MAX_STEPS / 1000000);
  if (item->option) return HjArenaPrint(&document->arena, "%s with %s: %s", document->path, item->option, message);
  return HjArenaPrint(&document->arena, "%s:%d:%d: %s", document->path, item->line, item->column, message);
}

void HjDocumentImposeLimits(HjDocument *document) {
  if (document->num_limits++ == 0) HjGraphSetLimits(document->graph, MAX_NODES, MAX_STEPS);
}

PetscErrorCode HjDocumentLiftLimits(const HjItem *item, PetscErrorCode status) {
  PetscFunctionBeginUser;
  HjDocument *document = item->document;
  const char *excess = HjGraphIsExhausted(document->graph) ? HjItemDescribe(item, "too large") : NULL;
  if (--document->num_limits == 0) HjGraphSetLimits(document->graph, 0, 0);
  PetscCall(status);
  PetscCheck(!excess, document->comm, HJ_ERROR_INPUT, "%s", excess);
  PetscFunctionReturn(PETSC_SUCCESS);
}

HjItem *HjItemCreate(HjDocument *document, int line, int column) {
  static HjItem spare; // For want of memory. It never gets entries, so it is harmless until the reading fails.
  HjItem *item = HjArenaAllocate(&document->arena, 1, sizeof *item);
  if (!item) item = &spare;
  *item = (HjItem){.document = document, .line = line, .column = column, .kind = HJ_ITEM_EMPTY, .text = ""};
  return item;
}

// Move past one byte of the file. Columns count characters, not the bytes of their UTF-8 encoding.
static void Advance(const char **source, HjItem *place) {
  const char passed = *(*source)++, next = **source;
  if (passed == '\n' || (passed == '\r' && next != '\n')) {
    place->line++;
    place->column = 1;
  } else if (((unsigned char)next & 0xC0) != 0x80) place->column++;
}

const HjItem *HjDocumentPointAt(HjDocument *document, size_t offset) {
  HjItem *place = HjItemCreate(document, 1, 1);
  for (const char *source = document->text; *source && source < document->text + offset;) Advance(&source, place);
  return place;
}

const char *HjItemGetSource(const HjItem *item) {
  HjItem place = {.line = 1, .column = 1};
  const char *source = item->document->text;
  while (*source && (place.line < item->line || place.column < item->column)) Advance(&source, &place);
  return source;
}

// Quotes and folded lines make the text differ from the file, but its visible characters come in the same order.
const HjItem *HjItemPointAt(const HjItem *item, size_t offset) {
  if (item->option) return item;
  HjItem *place = HjItemCreate(item->document, item->line, item->column);
  const char *source = HjItemGetSource(item);
  for (size_t i = 0; i <= offset && item->text[i]; i++) {
    if (isspace((unsigned char)item->text[i])) continue;
    while (*source && *source != item->text[i]) Advance(&source, place);
    if (!*source) return item;
    if (i < offset) Advance(&source, place);
  }
  return place;
}

const HjItem *HjItemWithText(const HjItem *item, const char *text, size_t length) {
  for (; length > 0 && isspace((unsigned char)*text); length--) text++;
  while (length > 0 && isspace((unsigned char)text[length - 1])) length--;
  HjItem *part = HjItemCreate(item->document, item->line, item->column);
  part->kind = HJ_ITEM_TEXT;
  part->option = item->option;
  part->text = HjArenaPrint(&item->document->arena, "%.*s", (int)length, text);
  return part;
}

const HjItem *HjItemFromOption(HjDocument *document, const char *option, const char *text) {
  const HjItem place = {.document = document, .option = HjArenaPrint(&document->arena, "%s", option)};
  return HjItemWithText(&place, text, strlen(text));
}

void HjItemAppend(HjItem *collection, HjEntry entry) {
  HjEntry *entries = HjArenaGrow(&collection->document->arena, collection->entries, collection->count, sizeof entry);
  if (!entries) return;
  collection->entries = entries;
  collection->entries[collection->count++] = entry;
}

PetscErrorCode HjItemSplitSettings(const HjItem *item, const HjItem **mapping) {
  PetscFunctionBeginUser;
  HjItem *settings = HjItemCreate(item->document, item->line, item->column);
  settings->kind = HJ_ITEM_MAPPING;
  *mapping = settings;
  for (const char *rest = item->text; *rest;) {
    const size_t length = HjScanItem(rest);
    const char *text = HjItemWithText(item, rest, length)->text, *equals = strchr(text, '=');
    rest += length + (rest[length] == ',');
    if (!*text) continue;
    HjRequire(equals, item, "'%s' has no '='; write settings as in a=1.5,b=2*pi", text);
    HjItemAppend(settings, (HjEntry){HjItemWithText(item, text, equals - text),
                                     HjItemWithText(item, equals + 1, strlen(equals + 1))});
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

const HjItem *HjItemAsList(const HjItem *item) {
  if (item->kind == HJ_ITEM_LIST || item->kind == HJ_ITEM_EMPTY) return item;
  HjItem *list = HjItemCreate(item->document, item->line, item->column);
  list->kind = HJ_ITEM_LIST;
  HjItemAppend(list, (HjEntry){.value = item});
  return list;
}

HjEntry HjItemFind(const HjItem *mapping, const char *key) {
  for (int i = 0; mapping->kind == HJ_ITEM_MAPPING && i < mapping->count; i++)
    if (strcmp(mapping->entries[i].key->text, key) == 0) return mapping->entries[i];
  return (HjEntry){.value = HjItemCreate(mapping->document, mapping->line, mapping->column)};
}
