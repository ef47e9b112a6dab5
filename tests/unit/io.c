#include "unit.h"

#include "io/compressor.h"
#include "io/files.h"
#include "io/scratch.h"
#include "io/stream.h"

#include <fcntl.h>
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

static GBytes *compress_to(const char *path, enum compression compression, unsigned jobs,
			   struct span bytes)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	g_autoptr(Compressor) out = compressor_new(fd, compression, jobs);
	g_assert_false(compressor_put(out, (struct span){ bytes.at, 7 }) ||
		       compressor_put(out, span_skip(bytes, 7)) || compressor_finish(out));
	close(fd);
	return file_read(path, NULL);
}

TEST(io, pieces_of_noise_and_of_zeros_read_back_whatever_the_threads)
{
	enum { SIZE = (17 << 20) + 5, NOISE = 1 << 20 };
	g_autofree char *path = g_build_filename(scratch_directory(NULL), "out", NULL);
	g_autoptr(GRand) chance = g_rand_new_with_seed(1);
	g_autofree char *bytes = g_malloc0(SIZE);
	for (size_t i = 0; i < NOISE; i++)
		bytes[NOISE + i] = (char)g_rand_int(chance);
	bytes[SIZE - 1] = 'z';
	for (enum compression each = COMPRESSION_NONE; each <= COMPRESSION_ZSTD; each++) {
		g_autoptr(GBytes) alone = compress_to(path, each, 1, (struct span){ bytes, SIZE });
		g_autoptr(GBytes) shared = compress_to(path, each, 3, (struct span){ bytes, SIZE });
		g_assert_true(g_bytes_equal(alone, shared));
		g_assert_true(each == COMPRESSION_NONE ||
			      g_bytes_get_size(alone) < (size_t)2 * NOISE);
		g_autoptr(Stream) stream = stream_open(path, NULL, NULL);
		g_autoptr(GBytes) all = stream_read_all(stream, NULL);
		g_assert_cmpmem(span_of_bytes(all).at, span_of_bytes(all).size, bytes, SIZE);
		g_assert_null(stream_damage(stream));
	}
	scratch_remove_all();
}

TEST(io, a_device_is_not_read)
{
	g_autoptr(GError) error = NULL;
	g_assert_null(file_read("/dev/zero", &error));
	g_assert_cmpstr(error->message, ==, "/dev/zero: not a regular file");
}
