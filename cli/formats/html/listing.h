// The files that a spec was read from, with each finding under its line.
#pragma once

#include "cli/work/outcome.h"

// `number` keeps one spec's anchors apart from another's.
void add_listings(Text *out, const Outcome *outcome, size_t number);
