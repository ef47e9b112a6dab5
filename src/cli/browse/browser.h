// The browser without a terminal: keys go in, and the text of a window comes out.
#pragma once

#include "../task.h"
#include "words.h"

// Keys that are no characters.
enum {
	UP = -100,
	DOWN,
	LEFT,
	RIGHT,
	PAGE_UP,
	PAGE_DOWN,
	HOME,
	END,
	ENTER = '\n',
	ESCAPE = 27,
	BACKSPACE = 127,
};

typedef struct Browser Browser;

// Reads the inputs, and opens the list or the tree. `tell_reading` is called whenever a key has
// them read again, and may be NULL.
Browser *browser_new(const Words *given, bool as_tree, BinaryCache *binaries,
		     void (*tell_reading)(void), GError **error);
void browser_free(Browser *browser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Browser, browser_free)

// Returns false if the key quits.
bool browser_press(Browser *browser, int key);
// Writes `height` lines, which may hold colours and be too long. Returns which is selected, or
// NO_ID.
uint32_t browser_draw(Browser *browser, Writer *out, unsigned width, unsigned height, bool colour);

// The command that gives the current page as text. The caller frees it.
char *browser_command(const Browser *browser);
const GPtrArray *browser_notices(const Browser *browser);
