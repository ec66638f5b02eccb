// What producers mean by their names. Analyses know only the traits that come of this.
#pragma once

#include "timeline/builder.h"

#define STEP_PREFIX "ProfilerStep#"
// The category of slices with LABEL_IS_DERIVED.
#define DERIVED_CATEGORY "derived_step"

// Gives names their traits, and ranges that are steps their kind, and then finishes the builder.
bool finish_with_vocabulary(Builder *builder) MUST_CHECK;
bool is_backward_root(Text name);
