// The order of work for one spec.
#pragma once

#include "cli/work/outcome.h"
#include "gpu/gpu.h"

// Loads the outcome's spec, puts it to the engines that the command names, and settles the answers.
// `gpu` is NULL unless the options use one. The control's deadline is set here.
void examine(Outcome *outcome, const Options *options, Gpu *gpu, Control control);
