// Profiles name an image by its real path. Users may name it by any path that leads there.
#pragma once

#include "model/spec.h"

// Both add to each tag that lists images the real paths of its values.
// This one takes relative paths, and bare names as opreport does, from the working directory.
void image_tags_resolve_here(Spec *spec);
// This one takes absolute paths from `root`, which is canonical, or "" for this host.
void image_tags_resolve_in(Spec *spec, const char *root);
