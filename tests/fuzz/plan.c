// Any bytes as an MSCCL++ plan, under options that follow from its length.
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Arena *arena = arena_new();
    PlanOptions options = {size & 1 ? TYPE_F16 : TYPE_VOID, size & 2 ? 8 : 16, size & 4};
    Error error = {0};
    const Source *plan = source_from_text(arena, "plan.json", (const char *)bytes, size);
    const Source *spec = plan_import(arena, plan, &options, &error);
    demand_result_or_error(spec, &error);
    if (spec)
        load_and_print(arena, spec);
    arena_free(arena);
    return 0;
}
