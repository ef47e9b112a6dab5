// --browse on a terminal: reads keys, draws the browser's text, and leaves the terminal as it was.
#include "../commands.h"
#include "../terminal.h"
#include "browser.h"
#include "io/scratch.h"
#include "output/wrapping.h"

#undef LINES // ours is a feature of reports
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

// From term.h, which defines hundreds of macros with names like `lines`.
int setupterm(const char *name, int fd, int *status);
struct term *set_curterm(struct term *terminal);
int del_curterm(struct term *terminal);

// What a signal handler needs to do what endwin() does, which it may not call.
static struct {
	volatile sig_atomic_t is_due;
	struct termios modes;
	char codes[256];
} restoring;

static void restore_terminal(void)
{
	if (!restoring.is_due)
		return;
	restoring.is_due = false;
	// Another thread may still be drawing, and must not reach the terminal from now on.
	int terminal = dup(STDOUT_FILENO);
	close(STDOUT_FILENO);
	// A job that was stopped is in the background, and endwin() has been called for it.
	pid_t foreground = tcgetpgrp(terminal);
	if ((foreground < 0 || foreground == getpgrp()) &&
	    write(terminal, restoring.codes, strlen(restoring.codes)) >= 0)
		tcsetattr(terminal, TCSANOW, &restoring.modes);
}

static volatile sig_atomic_t was_continued;

static void on_continuing(int number)
{
	// The main thread must be woken from its wait for a key.
	if (gettid() == getpid())
		was_continued = true;
	else
		tgkill(getpid(), getpid(), number);
}

// NULL if the terminal lacks it.
static const char *capability(const char *name)
{
	const char *code = tigetstr(name);
	return (intptr_t)code == -1 ? NULL : code;
}

// Fails unless standard output is a terminal that can move its cursor.
static bool prepare_terminal(GError **error)
{
	if (tcgetattr(STDOUT_FILENO, &restoring.modes))
		return fail(error,
			    "--browse needs a terminal as its output; -c prints the same as text");
	int status;
	bool is_known = setupterm(NULL, STDOUT_FILENO, &status) == OK,
	     moves = is_known && capability("cup");
	static const char *const names[] = { "sgr0", "op", "cnorm", "rmkx", "rmcup" };
	g_strlcpy(restoring.codes, "\r\n", sizeof restoring.codes);
	for (size_t i = 0; moves && i < G_N_ELEMENTS(names); i++) {
		// "$<2>" asks for a delay, and is not to be sent.
		const char *code = capability(names[i]) ?: "";
		g_autofree char *bare = g_strndup(
			code, (size_t)((strstr(code, "$<") ?: strchr(code, '\0')) - code));
		g_strlcat(restoring.codes, bare, sizeof restoring.codes);
	}
	if (is_known)
		del_curterm(set_curterm(NULL));
	return moves ||
	       fail(error,
		    "--browse cannot draw on a terminal of type \"%s\"; set TERM, as in TERM=xterm",
		    g_getenv("TERM") ?: "");
}

// By the name of the user's locale, which over ssh is often not installed here.
static bool shows_utf8(void)
{
	static const char *const settings[] = { "LC_ALL", "LC_CTYPE", "LANG" };
	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
		const char *name = g_getenv(settings[i]);
		if (name && *name)
			return MB_CUR_MAX > 1 &&
			       (strcasestr(name, "utf-8") || strcasestr(name, "utf8"));
	}
	return false;
}

static void add_in_ascii(const char *text)
{
	static const char ours[] = "…·▁▂▃▄▅▆▇█", plain[] = "~ ._:-=+*#";
	for (; *text; text = g_utf8_next_char(text)) {
		gunichar letter = g_utf8_get_char(text);
		const char *known = g_utf8_strchr(ours, -1, letter);
		if (letter < 0x80 || known)
			addch(known ? (chtype)plain[g_utf8_pointer_to_offset(ours, known)]
				    : letter);
		else
			printw("%.*s",
			       g_unichar_iszerowidth(letter) ? 0 : 1 + g_unichar_iswide(letter),
			       "??");
	}
}

// Takes the numbers of an "ESC [ ... m", and returns what follows it.
static const char *set_attributes(const char *at)
{
	enum { PLAIN, BOLD, FAINT, REVERSED_VIDEO = 7, FIRST_COLOUR = 30, LAST_COLOUR = 37 };
	for (char *end; *at && *at != 'm'; at = end) {
		long number = strtol(at + 1, &end, 10);
		if (number >= FIRST_COLOUR && number <= LAST_COLOUR)
			color_set((short)(1 + number - FIRST_COLOUR), NULL);
		else if (number == PLAIN)
			attrset(A_NORMAL);
		else
			attron(number == BOLD ? A_BOLD : number == FAINT ? A_DIM : A_REVERSE);
	}
	return at + (*at == 'm');
}

static void draw_line(const char *at, bool is_utf8)
{
	attrset(A_NORMAL);
	for (long room = COLS; *at && room > 0;) {
		if (*at == '\033') {
			at = set_attributes(at + 1);
			continue;
		}
		size_t size = strcspn(at, "\033");
		g_autofree char *piece = g_utf8_make_valid(at, (gssize)size);
		long width = text_width(piece);
		*(char *)past_columns(piece, room) = '\0';
		if (is_utf8)
			addstr(piece);
		else
			add_in_ascii(piece);
		room -= width;
		at += size;
	}
}

static void draw(Browser *browser, bool colour)
{
	g_autoptr(Writer) text = writer_new(-1);
	uint32_t selected = browser_draw(browser, text, (unsigned)COLS, (unsigned)LINES, colour);
	// ncurses learns of a stop by Ctrl-Z, but not of one by SIGSTOP.
	if (was_continued) {
		was_continued = false;
		endwin();
	}
	erase();
	struct span rest = { text->data, text->used }, line;
	for (int y = 0; span_take_line(&rest, &line); y++) {
		g_autofree char *copy = span_dup(line);
		move(y, 0);
		draw_line(copy, shows_utf8());
	}
	if (selected != NO_ID)
		mvchgat((int)selected, 0, -1, A_REVERSE, 0, NULL);
	refresh();
}

static void tell_reading(void)
{
	move(LINES - 1, 0);
	draw_line("Reading the input...", false);
	clrtoeol();
	refresh();
}

// Reads the rest of an "ESC [ ..." that the terminal's description lacks, so that its letters are
// not taken for keys. Returns the key, which may be Escape itself, or 0.
static int read_sequence(void)
{
	static const char finals[] = "ABCDHF14";
	static const int keys[] = { UP, DOWN, RIGHT, LEFT, HOME, END, HOME, END };
	nodelay(stdscr, true);
	int last = getch(), first = 0;
	bool is_sequence = last == '[' || last == 'O';
	if (!is_sequence && last != ERR)
		ungetch(last);
	for (unsigned count = 0; is_sequence && (last = getch()) != ERR && last < '@'; count++)
		first = count ? 0 : last;
	nodelay(stdscr, false);
	const char *known = memchr(finals, last == '~' ? first : last, G_N_ELEMENTS(keys));
	return !is_sequence ? ESCAPE : known ? keys[known - finals] : 0;
}

// *key is 0 for what only calls for drawing again. False once the terminal is gone.
static bool read_key(int *key)
{
	static const int special[][2] = {
		{ KEY_UP, UP },       { KEY_DOWN, DOWN },     { KEY_LEFT, LEFT },
		{ KEY_RIGHT, RIGHT }, { KEY_PPAGE, PAGE_UP }, { KEY_NPAGE, PAGE_DOWN },
		{ KEY_HOME, HOME },   { KEY_END, END },       { KEY_FIND, HOME },
		{ KEY_SELECT, END },  { KEY_ENTER, ENTER },   { KEY_BACKSPACE, BACKSPACE },
	};
	enum { CONTROL_L = 12 };
	wint_t got;
	errno = 0;
	int kind = get_wch(&got);
	*key = kind != OK || got == CONTROL_L ? 0 : got == '\b' ? BACKSPACE : (int)got;
	for (size_t i = 0; kind == KEY_CODE_YES && i < G_N_ELEMENTS(special); i++)
		*key = special[i][0] == (int)got ? special[i][1] : *key;
	if (*key == ESCAPE)
		*key = read_sequence();
	if (kind == OK && got == CONTROL_L)
		clearok(stdscr, true);
	// A byte that is no UTF-8 fails too.
	return kind != ERR || errno == EINTR || isatty(STDOUT_FILENO);
}

static void converse(Browser *browser)
{
	enum { ESCAPE_MILLISECONDS = 100, COLOURS = 8 };
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(ESCAPE_MILLISECONDS);
	curs_set(0);
	sigaction(SIGCONT, &(struct sigaction){ .sa_handler = on_continuing }, NULL);
	bool colour = wants_colour(STDOUT_FILENO) && has_colors() && start_color() == OK &&
		      use_default_colors() == OK;
	for (int number = 0; colour && number < COLOURS; number++)
		init_pair((short)(number + 1), (short)number, -1);
	int key;
	do
		draw(browser, colour);
	while (read_key(&key) && (!key || browser_press(browser, key)));
}

static bool show(Browser *browser, GError **error)
{
	// Standard input may be the profile.
	FILE *keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!keys)
		return fail(error, "--browse needs a terminal to read keys from: %s",
			    g_strerror(errno));
	// ncurses would take these for a size that never changes.
	g_unsetenv("LINES");
	g_unsetenv("COLUMNS");
	restoring.is_due = true;
	SCREEN *screen = newterm(NULL, stdout, keys);
	if (screen) {
		converse(browser);
		endwin();
		delscreen(screen);
	}
	restoring.is_due = false;
	if (keys != stdin)
		fclose(keys);
	return screen || fail(error, "--browse cannot set up the terminal");
}

static void before_ending(void)
{
	progress_erase();
	restore_terminal();
}

int run_browser(Task *task, GError **error)
{
	scratch_call_before_ending(before_ending);
	g_autoptr(Words) words = words_of_options(task->options, error);
	g_autoptr(Browser) browser =
		words && prepare_terminal(error)
			? browser_new(words, option_given(task->options, "tree"),
				      task->import.binaries, tell_reading, error)
			: NULL;
	if (!browser || !show(browser, error))
		return EXIT_FAILURE;
	tell_notices(browser_notices(browser));
	g_autofree char *command = browser_command(browser);
	puts(command);
	return EXIT_SUCCESS;
}
