// The words by which a command chooses what is selected on a page. Each function changes `words`,
// or fails and says what the input lacks.
#pragma once

#include "page.h"

// With `whole_image`, these go by the row's image.
bool choose_focus(Words *words, struct spot spot, bool whole_image, GError **error);
bool choose_hidden(Words *words, struct spot spot, bool whole_image, GError **error);
// Keeps the samples of a row that is a thread, a slice or the like, and lists their functions.
bool choose_owner(Words *words, struct spot spot, GError **error);
// Each event in turn, and then all of them.
bool choose_next_event(Words *words, Answers *answers, GError **error);
