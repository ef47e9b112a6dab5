#include "unit.h"

#include "io/files.h"
#include "io/scratch.h"
#include "io/stream.h"

#include <unistd.h>
#include <zlib.h>

TEST(io, no_path_leaves_its_root)
{
	g_autofree char *root = realpath(scratch_directory(NULL), NULL);
	g_autofree char *file = g_build_filename(root, "file", NULL);
	g_autofree char *before = g_get_current_dir();
	g_assert_true(!chdir(root) && g_file_set_contents("file", "", 0, NULL));
	g_assert_true(!symlink("/file", "absolute") && !symlink("../../..", "up") &&
		      !symlink("loop", "loop"));
	const char *inside[] = { "/absolute", "/../file", "/up/file" };
	for (size_t i = 0; i < G_N_ELEMENTS(inside); i++) {
		g_autofree char *found = path_resolve(root, inside[i]);
		g_assert_cmpstr(found, ==, file);
	}
	g_assert_null(path_resolve(root, "/up/etc"));
	g_assert_null(path_resolve(root, "/loop"));
	g_assert_false(chdir(before));
	scratch_remove_all();
	g_assert_false(is_directory(root));
}

TEST(io, a_stream_inflates_and_its_head_consumes_nothing)
{
	g_autofree char *path = g_build_filename(scratch_directory(NULL), "in", NULL);
	gzFile file = gzopen(path, "w");
	gzputs(file, "one\ntwo\n");
	gzclose(file);
	g_autoptr(Stream) stream = stream_open(path, NULL, NULL);
	assert_span(stream_head(stream), "one\ntwo\n");
	g_autoptr(GBytes) all = stream_read_all(stream, NULL);
	assert_span(span_of_bytes(all), "one\ntwo\n");
	scratch_remove_all();
}

TEST(io, a_device_is_not_read)
{
	g_autoptr(GError) error = NULL;
	g_assert_null(file_read("/dev/zero", &error));
	g_assert_cmpstr(error->message, ==, "/dev/zero: not a regular file");
}
