// Profiles name an image by its real path. Users may name it by any path that leads there.
#pragma once

#include "model/spec.h"

// Adds to each tag that lists images the real paths of its values, as a process whose root
// directory is `root` sees them. `root` is canonical, or "" for this host and working directory.
void image_tags_resolve(Spec *spec, const char *root);
