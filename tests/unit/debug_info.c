// Lines and inlined frames that are added to a profile after it was loaded.
#include "compiled.h"
#include "profile_check.h"
#include "unit.h"

#include "import/import.h"
#include "io/scratch.h"

static const char source[] = "static inline __attribute__((always_inline)) int square(int n)\n"
			     "{\n"
			     "	return n * n + 7;\n"
			     "}\n"
			     "int main(int n, char **v)\n"
			     "{\n"
			     "	return square(n) ^ square(n + 3);\n"
			     "}\n";

// Builds the program, and returns the path of a gperftools profile that has a sample at each byte
// of its main(), called from the byte after. The caller frees it.
static char *record_every_address(BinaryCache *binaries)
{
	const char *directory = scratch_directory(NULL);
	g_autofree char *file = g_strconcat(directory, "/app.c", NULL);
	g_autofree char *app = g_strconcat(directory, "/app", NULL);
	g_assert_true(g_file_set_contents(file, source, -1, NULL));
	g_assert_true(shell(directory, "cc -O1 -g -fPIE -pie -o app app.c"));
	g_autoptr(Finder) finder = finder_new(binaries, &(struct search_places){ 0 }, NULL);
	const struct code_symbol *function = symbol_named(finder_open_elf(finder, app), "main");

	enum { BASE = 0x10000000 };
	const uint64_t header[] = { 0, 3, 0, 1000, 0 }, trailer[] = { 0, 1, 0 };
	g_autoptr(GString) bytes = g_string_new_len((const char *)header, sizeof header);
	for (uint64_t at = 0; at + 1 < function->size; at++) {
		uint64_t address = BASE + function->address + at;
		uint64_t stack[] = { at + 1, 2, address, address + 2 };
		g_string_append_len(bytes, (const char *)stack, sizeof stack);
	}
	g_string_append_len(bytes, (const char *)trailer, sizeof trailer);
	g_string_append_printf(bytes, "%x-%x r-xp 00000000 00:00 0 %s\n", BASE, 2 * BASE, app);
	char *path = g_strconcat(directory, "/cpu.prof", NULL);
	g_assert_true(g_file_set_contents(path, bytes->str, (gssize)bytes->len, NULL));
	return path;
}

static Profile *load(const char *path, const struct import_options *options, GPtrArray *notices)
{
	g_autoptr(Spec) spec = spec_new();
	spec_add_value(spec, TAG_INPUT, path);
	Profile *profile = profile_new();
	g_assert_true(import_side(profile, SIDE_MAIN, spec, options, notices, NULL));
	g_assert_true(import_finish(profile, options, notices, NULL));
	return profile;
}

// One line for each record. The caller frees the text.
static char *stacks_of(const Profile *profile)
{
	GString *text = g_string_new(NULL);
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		for (uint32_t i = 0; i < record.depth; i++) {
			const struct location *location =
				profile_location(profile, record.frames[i]);
			const struct symbol *symbol = profile_symbol(profile, location->symbol);
			g_string_append_printf(text, "%s(%" PRIu64 ") %s:%u ", symbol->shown,
					       symbol->line.number,
					       base_name(location->file ?: "?"), location->line);
		}
		g_string_append_printf(text, "%" PRId64 "\n", record.amount.samples);
	}
	return g_string_free(text, false);
}

TEST(debug_info, asking_later_gives_what_a_direct_run_gives)
{
	g_autoptr(BinaryCache) binaries = binary_cache_new();
	g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Concerns) concerns = concerns_new(notices);
	g_autofree char *path = record_every_address(binaries);
	struct import_options options = {
		.needs = { .symbols = true, .calls = true, .addresses = true },
		.jobs = 2,
		.binaries = binaries,
		.concerns = concerns
	};
	g_autoptr(Profile) later = load(path, &options, notices);
	g_autofree char *bare = stacks_of(later);
	g_assert_null(strstr(bare, "app.c"));

	static const struct {
		bool inlines;
		const char *expected;
	} questions[] = {
		{ false, ") app.c:3 main(" },
		{ true, "square(1) app.c:3 main(" },
		{ true, ") app.c:7 " }, // Asking twice adds nothing.
	};
	for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
		options.needs.lines = true;
		options.needs.inlines = questions[i].inlines;
		g_assert_true(import_add_lines(later, &options, notices, NULL));
		g_assert_true(profile_check(later, NULL));
		g_autoptr(Profile) direct = load(path, &options, notices);
		g_autofree char *got = stacks_of(later), *wanted = stacks_of(direct);
		g_assert_cmpstr(got, ==, wanted);
		g_assert_nonnull(strstr(got, questions[i].expected));
		g_assert_cmpuint(later->strings->count, ==, direct->strings->count);
	}
	scratch_remove_all();
}
