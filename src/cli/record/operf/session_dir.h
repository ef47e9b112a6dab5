// OProfile's session directory, as operf changes it. A recording is made in a hidden directory
// among the sessions, and joins them by renaming only when it is complete.
#pragma once

#include "import/operf.h"

typedef struct {
	char *path, *samples;
	bool appends;
	const char *workplace; // a scratch directory that only we may read
	char *recording;       // an empty directory in that, for session_dir_commit()
	SessionsLock lock;
	bool made_path, made_samples;
} SessionDir;

// `named` must exist. If it is NULL, the default is made. Fails if a commit would lack permission.
SessionDir *session_dir_open(const char *named, bool appends, GError **error);
// Unless there was a commit, this takes back the directories that were made.
void session_dir_free(SessionDir *directory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SessionDir, session_dir_free)

// From now on, reports of the sessions and other operfs wait for us.
void session_dir_lock(SessionDir *directory);
// Follows that. Adds the recording to `current`, which unless we append first becomes `previous`.
bool session_dir_commit(SessionDir *directory, int64_t samples, GError **error);
