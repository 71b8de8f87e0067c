// A kernel at one point, with its arguments in one form for every kind of source.
#pragma once

#include "sim/sim.h"

typedef struct Call {
    const Point *point;
    ARRAY(KernelArgument) arguments;
} Call;

typedef ARRAY(const char *) Differences;

Call call_at(Arena *arena, const Spec *spec, const Case *at);
Value call_value(const Call *call, const Expr *expr);
int64_t call_buffer_bytes(const Call *call, BufferId id);
// A recording knows a struct only as words, so this gathers the bytes. `pointer` is set instead if
// one starts there.
uint64_t call_bits(const Call *call, const KernelArgument *argument, uint32_t offset, unsigned size,
                   const Expr **pointer);
// Each is a clause, such as "n is 4, and was 5".
Differences call_compare(Arena *arena, const Call *call, const Call *recorded);
