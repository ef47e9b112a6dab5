// Answers commands from the profiles that are loaded, and reads the inputs again only for a command
// that needs something else of them.
#pragma once

#include "../annotate/request.h"
#include "../report/request.h"
#include "words.h"

typedef struct Answers Answers;

typedef struct {
	char *command, *in_force; // see words_text() and words_in_force()
	Task *task; // with its view, and with the notices of both that and its profile
	// The one that goes with the command is set.
	Request report;
	AnnotateRequest listing;
} Answer;

Answers *answers_new(BinaryCache *binaries);
void answers_free(Answers *answers);
// From now on `tell` is called before the inputs are read, in place of showing a progress bar.
void answers_announce_reading(Answers *answers, void (*tell)(void));

// The command is one of words_command()'s. If it was answered before, that answer is returned.
Answer *answers_ask(Answers *answers, const Words *command, GError **error);
// Only loads the profile that it needs. NULL if that fails.
const Profile *answers_read(Answers *answers, const Words *command);
// Starts on the answer to a report in another thread. What needs it waits, as the second does.
void answers_prepare(Answers *answers, const Words *command);
void answers_wait(Answers *answers);

// Answers live until all but the first so many are dropped.
unsigned answers_count(const Answers *answers);
void answers_keep(Answers *answers, unsigned count);
