#include "words.h"

#include "../commands.h"

Words *words_copy(const Words *words)
{
	Words *copy = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; words && i < words->len; i++)
		g_ptr_array_add(copy, g_strdup(words->pdata[i]));
	return copy;
}

// NULL if the word has another name.
static const char *value_in(const char *word, const char *name)
{
	if (!g_str_has_prefix(word, name))
		return NULL;
	const char *rest = word + strlen(name);
	return !*rest || rest[-1] == ':' ? rest : *rest == '=' ? rest + 1 : NULL;
}

const char *words_value(const Words *words, const char *name)
{
	const char *value = NULL;
	for_each_pointer(const char, word, words)
		value = value_in(word, name) ?: value;
	return value;
}

void words_drop(Words *words, const char *name)
{
	for (unsigned i = words->len; i--;) {
		if (value_in(words->pdata[i], name))
			g_ptr_array_remove_index(words, i);
	}
}

// The names have blanks between them.
static void drop_each(Words *words, const char *names)
{
	g_auto(GStrv) each = g_strsplit(names, " ", 0);
	for (char **name = each; *name; name++)
		words_drop(words, *name);
}

void words_add(Words *words, const char *name, const char *value)
{
	g_ptr_array_add(words, g_strconcat(name, *name == '-' && *value ? "=" : "", value, NULL));
}

void words_set(Words *words, const char *name, const char *value)
{
	words_drop(words, name);
	words_add(words, name, value);
}

char *list_item(const char *text)
{
	GString *item = g_string_new(text);
	g_string_replace(item, ",", "\\,", 0);
	return g_string_free(item, false);
}

static bool check_options(const Options *options, GError **error)
{
	static const char *const of_text[] = { "output-file", "format",  "xml",
					       "no-header",   "verbose", "row" };
	if (options->through_link)
		return fail(error, "--browse is not one of opreport's options; run opreport-like");
	for (size_t i = 0; i < G_N_ELEMENTS(of_text); i++) {
		if (option_given(options, of_text[i]))
			return fail(error, "--browse has no place for --%s", of_text[i]);
	}
	g_autofree char *option = option_asking(options, DETAILS | ROW_TREES | BRANCH_VIEWS |
								 ACCUMULATED | SOURCES | GATE);
	return !option || fail(error, "--browse has no place for %s", option);
}

Words *words_of_options(const Options *options, GError **error)
{
	if (!check_options(options, error))
		return NULL;
	Words *words = words_copy(NULL);
	for_each_in(const struct command_option, option, options->all) {
		const struct option_row *row = option->row;
		for_each_pointer(const char, value, option->values) {
			bool has_value = *value || (row->argument && !row->may_lack_value);
			g_ptr_array_add(words, g_strconcat("--", row->name, has_value ? "=" : "",
							   value, NULL));
		}
	}
	drop_each(words, "--browse --symbols --callgraph --tree");
	for_each_pointer(const char, word, options->arguments)
		g_ptr_array_add(words,
				g_strconcat(*word == '-' && word[1] ? "./" : "", word, NULL));
	return words;
}

static bool is_annotates(const char *word)
{
	for (const struct option_group *group = annotate_usage.groups; group->rows; group++) {
		for (const struct option_row *row = group->rows; row->name; row++) {
			if (value_in(word + strlen("--"), row->name))
				return true;
		}
	}
	return false;
}

// A listing has no columns to choose. Of a comparison it shows the new side.
static void narrow_to_listing(Words *words)
{
	drop_each(words, "--include-symbols --exclude-symbols");
	bool is_old = false, had_old = false;
	for (unsigned i = 0; i < words->len; i++) {
		const char *word = words->pdata[i];
		bool closes = !strcmp(word, "}") || !strcmp(word, "{}");
		bool opens = !strcmp(word, "{");
		is_old |= opens && !had_old;
		if (is_old || opens || closes ||
		    (g_str_has_prefix(word, "--") && !is_annotates(word)))
			g_ptr_array_remove_index(words, i--);
		had_old |= closes;
		is_old &= !closes;
	}
}

static bool has_filter(const Words *words)
{
	g_autoptr(Words) others = words_copy(words);
	drop_each(others, "--focus --ignore --hide --my-code --include-symbols --exclude-symbols");
	return others->len < words->len;
}

Words *words_command(const Words *words, enum page_kind kind, const char *subject)
{
	g_autoptr(Words) rest = words_copy(words);
	Words *command = words_copy(NULL);
	if (kind >= SOURCE) {
		narrow_to_listing(rest);
		words_add(command, "annotate", "");
		if (kind == ASSEMBLY)
			words_add(command, "-as", "");
		words_add(command, "--include-symbols", subject);
	} else {
		drop_each(rest, "--search-dirs --base-dirs");
		words_add(command,
			  kind == LIST    ? "-l"
			  : kind == BLOCK ? "-c"
					  : "--tree=top-down",
			  "");
		if (subject)
			words_add(command, "--row", subject);
	}
	if (kind != BLOCK)
		words_drop(rest, "--call-sites");
	// Where these choose rows and not samples, a way through the calls would soon leave them.
	const char *by = words_value(rest, "--by") ?: "symbol";
	if (kind == BLOCK && (strstr(by, "symbol") || strstr(by, "line")))
		drop_each(rest, "--include-symbols --exclude-symbols");
	if (kind == TREE)
		drop_each(rest, "--sort --reverse-sort");
	if (kind == LIST && !has_filter(rest))
		words_drop(rest, "--global-percent");
	// A terminal would get only the rows that matter most.
	if (kind == LIST && !words_value(rest, "--threshold"))
		words_add(command, "-t0", "");
	g_ptr_array_extend_and_steal(command, g_steal_pointer(&rest));
	return command;
}

Words *words_of_reading(const Words *command)
{
	// What these need is in `struct needs`.
	Words *words = words_copy(command);
	drop_each(words,
		  "-l -c -t0 --tree --by --slice --children --call-sites --threshold --sort "
		  "--reverse-sort --global-percent --include-symbols --exclude-symbols --focus "
		  "--ignore --hide --my-code --inline");
	return words;
}

Words *words_in_force(const Words *command)
{
	Words *words = words_copy(NULL);
	for_each_pointer(const char, word, command) {
		if (g_str_has_prefix(word, "--") ||
		    (spec_tag_of(word) != TAGS && spec_tag_of(word) != TAG_ARCHIVE))
			words_add(words, word, "");
	}
	words_drop(words, "--tree");
	return words;
}

char *words_text(const Words *words)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for_each_pointer(const char, word, words) {
		// An option reads better with only its value in quotes.
		const char *equals = g_str_has_prefix(word, "--") ? strchr(word, '=') : NULL;
		const char *value = equals ? equals + 1 : word;
		g_autofree char *quoted = shell_word(value);
		g_string_append_printf(text, "%s%.*s%s", text->len ? " " : "",
				       SPAN_ARG(span_between(word, value)), quoted);
	}
	return span_escape_unprintable(span_of(text->str)) ?: g_strdup(text->str);
}
