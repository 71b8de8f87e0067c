// The commands that print something and check nothing.
#pragma once

#include "cli/report/screen.h"

bool tool_run(Arena *arena, const Options *options, Error *error);

// The overview for COMMAND_NONE.
void show_help(Screen *screen, Command command);
void show_targets(Screen *screen, bool as_json);
// Lists all checks if `name` is NULL.
bool show_check(Screen *screen, const char *name, Error *error);
