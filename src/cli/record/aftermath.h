// What `record` does with a finished recording.
#pragma once

#include "import/import.h"

// Renames `made` to `output`, and an earlier recording there to OUTPUT.old, as perf does. If that
// fails, the error tells under which other name the recording was kept.
bool keep_recording(const char *made, const char *output, GError **error);

// Has perf copy the profile's images into its cache, so that their names outlast the next build.
// It does that by itself only for a recording that is not compressed.
void cache_images(const Profile *profile, BinaryCache *binaries);

// Reads the recording, and tells of it on standard error: with `overview` by that, else in a line.
// Then caches its images.
void review_recording(const char *output, bool wall, bool overview, BinaryCache *binaries);
