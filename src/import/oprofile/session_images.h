// The images of a session, and which file stands for each.
#pragma once

#include "../common/modules.h"
#include "session.h"

struct session_image {
	struct module module;
	char *jit_object; // the real path of its .jo file, or NULL
	bool is_kernel;   // offsets count from .text
};

typedef struct {
	struct import *import;
	Modules *modules;
	Interner *by_name; // -> struct session_image *
	Interner *builds;  // (image by name, time) -> struct session_image *
	Interner *stated;  // (image by name, session) -> the build that the session first stated
	const char *archive;
	time_t recorded; // when the oldest sample file was written
} SessionImages;

SessionImages *session_images_new(struct import *import, const char *archive, GError **error);
void session_images_free(SessionImages *images);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SessionImages, session_images_free)

// The image that part of a sample file's name stands for. Its offsets are the file's keys plus
// *base.
struct session_image *session_image(SessionImages *images, const char *session,
				    const struct sample_name *name, const struct named_image *named,
				    uint64_t *base);
// The build of such an image whose file had the time `mtime`. If that is 0, the build that was
// first stated for the session with this index.
struct session_image *session_image_built_at(SessionImages *images, unsigned session,
					     struct session_image *image, uint64_t mtime);
// Whether the image tags take samples of `image` in `app`.
bool session_images_selected(SessionImages *images, struct session_image *app,
			     struct session_image *image);
