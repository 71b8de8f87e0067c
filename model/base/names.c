#include "model/base/names.h"

#include <stdint.h>
#include <string.h>

static NameSlot *find_slot(const Names *names, const char *name) {
    uint64_t hash = 0xCBF29CE484222325; // FNV-1a
    for (const char *byte = name; *byte; byte++)
        hash = (hash ^ (unsigned char)*byte) * 0x100000001B3;
    for (;; hash++) {
        NameSlot *slot = &names->slots[hash & (names->capacity - 1)];
        if (!slot->name || strcmp(slot->name, name) == 0)
            return slot;
    }
}

void *names_get(const Names *names, const char *name) {
    return names->count ? find_slot(names, name)->value : NULL;
}

void names_set(Arena *arena, Names *names, const char *name, void *value) {
    if (2 * names->count >= names->capacity) {
        Names old = *names;
        names->capacity = old.capacity ? 4 * old.capacity : 16;
        names->slots = arena_array(arena, NameSlot, names->capacity);
        for (size_t at = 0; at < old.capacity; at++)
            if (old.slots[at].name)
                *find_slot(names, old.slots[at].name) = old.slots[at];
    }
    NameSlot *slot = find_slot(names, name);
    names->count += !slot->name;
    *slot = (NameSlot){name, value};
}
