#include "source_code.h"

// Shell scripts and the formats of data and settings are left out: they often hold secrets, and
// seldom have samples.
static const char endings[] =
	// C, C++ and their kin
	" c h i cc cp cpp cxx c++ ii hh hp hpp hxx h++ inl ipp tcc tpp txx icc inc def ixx cppm ccm"
	" cxxm m mm cu cuh hip cl ispc ino moc"
	// assemblers, and what generates C
	" s sx asm nasm ll y yy ypp yxx l lpp lex re rl gperf vala"
	// other compiled languages
	" go rs zig d di nim cr swift odin v sv vhd vhdl mojo pas pp dpr adb ads ada cob cbl"
	" f for ftn fpp f77 f90 f95 f03 f08 f18 hs lhs hsc cmm ml mli mll mly"
	// Java's and .NET's virtual machines
	" java kt kts scala sc groovy clj cljc cljs cs fs fsx vb"
	// languages that are interpreted or compiled as they run
	" js mjs cjs jsx ts mts cts tsx coffee vue svelte wat dart py pyw pyx pxd pxi rb erb rake"
	" php pl pm xs lua tcl r jl erl hrl ex exs lisp el scm rkt ";

static bool has_source_ending(const char *name)
{
	const char *dot = strrchr(name, '.');
	if (!dot || strchr(dot, ' '))
		return false;
	g_autofree char *lower = g_ascii_strdown(dot + 1, -1);
	g_autofree char *word = g_strconcat(" ", lower, " ", NULL);
	return strstr(endings, word);
}

// Scripts and C++ headers often have no ending.
#define SCRIPT "#!.*\\b(python|pypy|node|deno|bun|ruby|perl|php|lua|julia)"
#define COMMENTS "(\\s|//.*|/\\*[\\s\\S]*?\\*/)*+"
#define DIRECTIVE                                                                                  \
	"# *include *[<\"]|#(pragma |(ifn?def|define|undef) +[A-Z_]|if +(!? *defined|[A-Z_]{2}))"
#define DECLARATION                                                                                \
	"(template|namespace|inline|static|extern|typedef|using|struct|class|void|int)\\b"         \
	".*[>){};] *\\r?\\n"

static bool begins_like_code(struct span text)
{
	enum { ROOM_FOR_A_LICENCE = 1 << 14 };
	span_take(&text, "\xef\xbb\xbf");
	g_autofree char *head = g_strndup(text.at, MIN(text.size, ROOM_FOR_A_LICENCE));
	return g_regex_match_simple(SCRIPT "|" COMMENTS "(" DIRECTIVE "|" DECLARATION ")", head,
				    G_REGEX_RAW | G_REGEX_ANCHORED, 0);
}

bool is_source_code(const char *path, struct span text)
{
	const char *name = base_name(path);
	return *name != '.' && (has_source_ending(name) || begins_like_code(text));
}
