#include "std_names.h"

#include "base/span.h"

// Returns the end of the template argument that `at` is in: its "," or the closing ">".
static const char *end_of_argument(const char *at)
{
	for (int depth = 0; *at; at++) {
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
		if (depth < 0 || (!depth && *at == ','))
			break;
	}
	return at;
}

static bool starts_default_argument(const char *at)
{
	static const char *const defaults[] = {
		", std::allocator<", ", std::char_traits<", ", std::less<",
		", std::hash<",      ", std::equal_to<",    ", std::default_delete<",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
		if (!strncmp(at, defaults[i], strlen(defaults[i])))
			return true;
	}
	return false;
}

static bool starts_word(const char *text, const char *at)
{
	return at == text || !(g_ascii_isalnum(at[-1]) || at[-1] == '_' || at[-1] == ':');
}

// Only the defaults at the end of a template's arguments can be left out.
static GString *without_std_and_defaults(const char *name)
{
	GString *out = g_string_new(NULL);
	// Where in `out` the latest run of defaults starts, or 0 if another argument has followed.
	size_t defaults = 0;
	g_autoptr(GArray) outer = array_of(size_t); // the same, for each list around this one
	for (const char *at = name; *at; at++) {
		if (starts_word(name, at) && !strncmp(at, "std::", strlen("std::"))) {
			at += strlen("std::") - 1;
			continue;
		}
		if (*at == ',') {
			defaults = starts_default_argument(at) ? defaults ?: out->len : 0;
		} else if (*at == '<' || *at == '(') {
			g_array_append_val(outer, defaults);
			defaults = 0;
		} else if ((*at == '>' || *at == ')') && outer->len) {
			if (*at == '>' && defaults)
				g_string_truncate(out, defaults);
			defaults = g_array_index(outer, size_t, outer->len - 1);
			g_array_set_size(outer, outer->len - 1);
		}
		g_string_append_c(out, *at);
	}
	return out;
}

#define CHARACTER_ALIASES(name)                                                                    \
	{ "basic_" name "<char>", name },                                                          \
	{                                                                                          \
		"basic_" name "<wchar_t>", "w" name                                                \
	}

// Types that source code knows by a shorter name. $1 and $2 each stand for a template argument,
// or for the start of one. The first form that fits is used.
static const struct {
	const char *form, *alias;
} aliases[] = {
	CHARACTER_ALIASES("string"),
	CHARACTER_ALIASES("string_view"),
	CHARACTER_ALIASES("ios"),
	CHARACTER_ALIASES("streambuf"),
	CHARACTER_ALIASES("filebuf"),
	CHARACTER_ALIASES("stringbuf"),
	CHARACTER_ALIASES("istream"),
	CHARACTER_ALIASES("ostream"),
	CHARACTER_ALIASES("iostream"),
	CHARACTER_ALIASES("fstream"),
	CHARACTER_ALIASES("ifstream"),
	CHARACTER_ALIASES("ofstream"),
	CHARACTER_ALIASES("stringstream"),
	CHARACTER_ALIASES("istringstream"),
	CHARACTER_ALIASES("ostringstream"),
	{ "__gnu_cxx::__normal_iterator<char const*, string>", "string::const_iterator" },
	{ "__gnu_cxx::__normal_iterator<char*, string>", "string::iterator" },
	{ "__gnu_cxx::__normal_iterator<wchar_t const*, wstring>", "wstring::const_iterator" },
	{ "__gnu_cxx::__normal_iterator<wchar_t*, wstring>", "wstring::iterator" },
	{ "__gnu_cxx::__normal_iterator<$1 const*, vector<$1>>", "vector<$1>::const_iterator" },
	{ "__gnu_cxx::__normal_iterator<$1*, vector<$1>>", "vector<$1>::iterator" },
	{ "_List_iterator<$1, $1 const&, $1 const*>", "list<$1>::const_iterator" },
	{ "_List_iterator<$1, $1&, $1*>", "list<$1>::iterator" },
	{ "_Rb_tree_iterator<$1, $1 const&, $1 const*>", "_Rb_tree<$1>::const_iterator" },
	{ "_Rb_tree_iterator<$1, $1&, $1*>", "_Rb_tree<$1>::iterator" },
	{ "istream_iterator<$1, char, char_traits<char>, long>", "istream_iterator<$1>" },
	{ "istream_iterator<$1, char, char_traits<char>, int>", "istream_iterator<$1>" },
	{ "iterator<$1, $2, long, $2*, $2&>", "iterator<$1, $2>" },
	{ "iterator<$1, $2, int, $2*, $2&>", "iterator<$1, $2>" },
	{ "stack<$1, deque<$1>>", "stack<$1>" },
	{ "queue<$1, deque<$1>>", "queue<$1>" },
	{ "priority_queue<$1, vector<$1>>", "priority_queue<$1>" },
	{ "fpos<__mbstate_t>", "streampos" },
};

enum { PLACEHOLDERS = 2 };

// Returns how many bytes at the start of the text have the form, or 0. Fills in the placeholders.
static size_t match_form(const char *form, const char *text, struct span *values)
{
	const char *at = text;
	while (*form) {
		if (*form != '$') {
			if (*form++ != *at++)
				return 0;
			continue;
		}
		struct span *value = &values[form[1] - '1'];
		form += strlen("$1");
		if (!value->size) {
			// It takes the argument but for what the form has after it, such as "*".
			size_t argument = (size_t)(end_of_argument(at) - at);
			*value = (struct span){ at, argument - MIN(argument, strcspn(form, ",>")) };
		}
		if (strncmp(at, value->at, value->size) != 0)
			return 0;
		at += value->size;
	}
	return (size_t)(at - text);
}

static void apply_alias_at(GString *name, size_t position)
{
	const char *at = name->str + position;
	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
		struct span values[PLACEHOLDERS] = { 0 };
		size_t length = match_form(aliases[i].form, at, values);
		if (!length)
			continue;
		g_autoptr(GString) alias = g_string_new(NULL);
		for (const char *from = aliases[i].alias; *from; from++) {
			struct span part =
				*from == '$' ? values[*++from - '1'] : (struct span){ from, 1 };
			g_string_append_len(alias, part.at, (gssize)part.size);
		}
		g_string_erase(name, (gssize)position, (gssize)length);
		g_string_insert(name, (gssize)position, alias->str);
		return;
	}
}

char *shorten_library_names(const char *name)
{
	g_autoptr(GString) plain = g_string_new(name);
	g_string_replace(plain, "std::__cxx11::", "std::", 0);
	g_string_replace(plain, "std::__1::", "std::", 0);
	g_string_replace(plain, "[abi:cxx11]", "", 0);
	g_string_replace(plain, "(anonymous namespace)::", "", 0);
	g_string_replace(plain, " >", ">", 0);
	GString *out = without_std_and_defaults(plain->str);
	// Going backwards shortens a template's arguments before the template itself.
	for (size_t position = strstr(name, "std::") ? out->len : 0; position--;) {
		if (starts_word(out->str, out->str + position))
			apply_alias_at(out, position);
	}
	return g_string_free(out, false);
}
