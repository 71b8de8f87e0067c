// Whether a spec's kernel is the instance that was recorded.
#pragma once

#include "gpu/record/call.h"

// Adds what differs for certain. Returns a clause that says what may differ besides, or NULL.
const char *instance_compare(Arena *arena, const Call *call, const Call *recorded,
                             Differences *differences);
