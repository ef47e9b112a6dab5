// Binaries that the compilers of this machine make.
#include "compiled.h"
#include "unit.h"

static char *new_directory_with_source(const char *source)
{
	char *directory = g_dir_make_tmp(NULL, NULL);
	g_autofree char *path = g_strconcat(directory, "/app.c", NULL);
	g_assert_true(g_file_set_contents(path, source, -1, NULL));
	return directory;
}

// The finder is gone by the time that the binary is used.
static Binary *open_in(BinaryCache *cache, const char *root, const char *path)
{
	g_autoptr(Finder) finder = finder_new(cache, &(struct search_places){ .root = root }, NULL);
	g_autofree char *file = finder_at_path(finder, path);
	return finder_open_elf(finder, file);
}

TEST(binary_files, parts_are_found_again_at_their_places)
{
	g_autofree char *directory =
		new_directory_with_source("static int square(int n) { return n * n; }\n"
					  "int main(int n, char **v) { return square(n); }\n");
	g_assert_true(shell(directory, "cc -O1 -g -gsplit-dwarf -o app app.c && "
				       "objcopy --only-keep-debug app app.dbg && "
				       "objcopy -S --add-gnu-debuglink=app.dbg app"));
	g_autoptr(BinaryCache) cache = binary_cache_new();
	g_autofree char *app = g_strconcat(directory, "/app", NULL);
	g_autoptr(GArray) parts = binary_parts(open_in(cache, NULL, app), "/opt/app");
	g_assert_cmpuint(parts->len, ==, 3);
	for_each_in(const struct binary_part, part, parts) {
		g_autofree char *copy =
			g_strdup_printf("install -D '%s' 'root%s'", part->file, part->place);
		g_assert_true(shell(directory, copy));
	}
	g_autofree char *root = g_strconcat(directory, "/root", NULL);
	Binary *again = open_in(cache, root, "/opt/app");
	g_assert_true(g_str_has_prefix(binary_debug_file(again), binary_root(again)));
	g_autoptr(GArray) calls = array_of(struct inlined_call);
	binary_inlined_at(again, symbol_named(again, "main")->address, calls);
	g_assert_cmpuint(calls->len, ==, 1);
	g_assert_cmpstr(g_array_index(calls, struct inlined_call, 0).name, ==, "square");
	g_assert_true(shell(directory, "rm -r \"$PWD\""));
}

TEST(binary_files, a_source_has_the_sum_that_clang_noted)
{
	const char *source = "int main(void) { return 0; }\n";
	g_autofree char *directory = new_directory_with_source(source);
	if (shell(directory, "clang -gdwarf-5 -o app app.c")) {
		g_autoptr(BinaryCache) cache = binary_cache_new();
		g_autofree char *app = g_strconcat(directory, "/app", NULL);
		Binary *binary = open_in(cache, NULL, app);
		uint8_t md5[MD5_SIZE];
		const char *file =
			binary_line_at(binary, symbol_named(binary, "main")->address).file;
		g_assert_true(binary_source_checksum(binary, file, md5));
		g_autofree char *noted = hex_digits(md5, MD5_SIZE);
		g_autofree char *actual = g_compute_checksum_for_string(G_CHECKSUM_MD5, source, -1);
		g_assert_cmpstr(noted, ==, actual);
		g_assert_false(binary_source_checksum(binary, "/other.c", md5));
	} else {
		g_test_skip("clang is not installed");
	}
	g_assert_true(shell(directory, "rm -r \"$PWD\""));
}
