#include "unit.h"

#include "../../src/import/common/manifest.h"
#include "io/files.h"
#include "io/pack.h"
#include "io/scratch.h"

TEST(archive, a_manifest_keeps_any_bytes)
{
	const char *path = "/a\tb\n\\\xff";
	g_autoptr(GPtrArray) inputs =
		g_ptr_array_new_with_free_func((GDestroyNotify)archived_input_free);
	struct archived_input *input = archived_input_new();
	g_ptr_array_add(inputs, input);
	input->root = g_strdup("/1");
	archived_input_set_place(input, path, "new", path);
	archived_input_set_place(input, path, "old", "");
	g_autoptr(GBytes) text = manifest_write(inputs);
	g_autoptr(GPtrArray) parsed = manifest_parse(span_of_bytes(text), NULL);
	g_assert_cmpuint(parsed->len, ==, 1);
	input = parsed->pdata[0];
	g_assert_cmpstr(input->root, ==, "/1");
	g_assert_cmpstr(archived_input_place(input, path, "new"), ==, path);
	g_assert_cmpstr(archived_input_place(input, path, "old"), ==, "");
	g_assert_null(archived_input_place(input, path, "other"));
}

TEST(archive, a_packed_link_leads_to_its_place)
{
	g_autofree char *top = g_build_filename(scratch_directory(NULL), "top", NULL);
	g_autoptr(GBytes) bytes = g_bytes_new_static("text", 4);
	struct pack_entry file = { .place = "/a/b/file", .bytes = bytes };
	struct pack_entry link = { .place = "/a/c/link", .target = "/a/b/file" };
	g_autoptr(GPtrArray) entries = g_ptr_array_new();
	g_ptr_array_add(entries, &file);
	g_ptr_array_add(entries, &link);
	g_assert_true(pack_write(&(Pack){ .path = top }, entries, NULL));
	g_assert_cmpuint(file.size, ==, 4);
	g_autofree char *path = g_strconcat(top, link.place, NULL);
	g_autofree char *target = g_file_read_link(path, NULL);
	g_assert_cmpstr(target, ==, "./../b/file");
	g_autoptr(GBytes) read = file_read(path, NULL);
	assert_span(span_of_bytes(read), "text");
	scratch_remove_all();
}
