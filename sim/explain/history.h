// The timeline of a run, warp by warp. Each of these does nothing unless the engine keeps one.
#pragma once

#include "sim/sync/sync.h"

History *history_new(Arena *arena);

void history_start(Engine *engine, Squad *squad);
void history_block(Engine *engine, Squad *squad, const Mask *lanes, Wait wait);
void history_wake(Engine *engine, Squad *squad, const Mask *lanes);
// Before the active lanes end.
void history_retire(Engine *engine, Squad *squad);
// The lanes make the current call without waiting. `object` may be NULL.
void history_signal(Engine *engine, const Squad *squad, const Mask *lanes, const Object *object);
void history_copy(Engine *engine, const Cta *block, const Stmt *stmt, Time issued,
                  const Object *through);
void history_fault(Engine *engine, Agent agent, const Finding *finding);
// Closes the stretches of the warps that never end.
void history_stop(Engine *engine);
