// Any bytes as a spec.
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Arena *arena = arena_new();
    load_and_print(arena, source_from_text(arena, "spec.yaml", (const char *)bytes, size));
    arena_free(arena);
    return 0;
}
