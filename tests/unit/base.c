#include "unit.h"

#include "base/catalog.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "base/notices.h"
#include "base/parallel.h"
#include "base/work_queue.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

TEST(base, cursor_yields_zeros_past_the_end)
{
	struct cursor in = cursor_over("\1\2\3\4\5", 5, G_BYTE_ORDER == G_LITTLE_ENDIAN);
	g_assert_cmphex(cursor_u32(&in), ==, 0x01020304);
	g_assert_false(in.overrun);
	g_assert_cmphex(cursor_u16(&in), ==, 0);
	g_assert_true(in.overrun);
}

TEST(base, cursor_refuses_a_size_that_wraps)
{
	struct cursor in = cursor_over("12345678", 8, false);
	struct cursor part = cursor_take(&in, 1ULL << 61, 8);
	g_assert_true(in.overrun && !cursor_left(&part));
}

TEST(base, numbers_must_fit)
{
	uint64_t value;
	g_assert_true(span_to_number(span_of("18446744073709551615"), 10, &value));
	g_assert_cmpuint(value, ==, UINT64_MAX);
	g_assert_true(span_to_number(span_of("0xfF"), 16, &value));
	g_assert_cmpuint(value, ==, 255);
	const char *bad[] = { "18446744073709551616", "", "-1", "1x", "a" };
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		g_assert_false(span_to_number(span_of(bad[i]), 10, &value));
}

TEST(base, only_what_moves_the_cursor_is_escaped)
{
	g_assert_null(span_escape_unprintable(span_of("größe<T>")));
	g_autofree char *escaped = span_escape_unprintable(span_of("a\x1b\xff\xc2\x9b"));
	g_assert_cmpstr(escaped, ==, "a\\x1b\\xff\\xc2\\x9b");
}

TEST(base, interned_keys_keep_their_ids_and_places)
{
	g_autoptr(Interner) table = interner_new(sizeof(uint64_t));
	uint64_t *first = interner_put(table, &(uint32_t){ 0 }, 4);
	for (uint32_t i = 0; i < 200000; i++)
		g_assert_cmpuint(interner_add(table, &(uint32_t){ i % 70000 }, 4), ==, i % 70000);
	g_assert_true(first == interner_value(table, 0) && !*first);
	g_assert_cmpuint(interner_find(table, "none", 4), ==, NO_ID);
}

TEST(base, a_batch_may_repeat_a_key)
{
	g_autoptr(Interner) table = interner_new(sizeof(uint64_t));
	void *values[3];
	interner_put_many(table, (struct span[]){ span_of("a"), span_of("b"), span_of("a") }, 3,
			  values);
	g_assert_true(values[0] == values[2] && values[0] != values[1] && table->count == 2);
}

struct item {
	uint32_t key[3];
	uint32_t uses;
};

TEST(base, catalogued_structs_keep_their_ids_and_places)
{
	enum { DISTINCT = 70000 };
	g_autoptr(Catalog) catalog = catalog_of(struct item);
	const struct item *first = catalog_put(catalog, (uint32_t[]){ 0, 0, 0 });
	for (uint32_t i = 0; i < 3 * DISTINCT; i++) {
		uint32_t id = catalog_add(catalog, (uint32_t[]){ 0, 0, i % DISTINCT });
		g_assert_cmpuint(id, ==, i % DISTINCT);
		g_assert_cmpuint(((struct item *)catalog_at(catalog, id))->uses++, ==,
				 i / DISTINCT);
	}
	g_assert_true(first == catalog_at(catalog, 0));
	g_assert_cmpuint(catalog_find(catalog, (uint32_t[]){ 0, 0, 9 }), ==, 9);
	g_assert_cmpuint(catalog_find(catalog, (uint32_t[]){ 0, 9, 0 }), ==, NO_ID);
}

TEST(base, a_catalog_does_not_find_what_was_appended)
{
	g_autoptr(Catalog) catalog = catalog_of(struct item);
	const uint32_t keys[][3] = { { 1, 2, 3 }, { 4, 5, 6 }, { 1, 2, 3 } },
		       expected[] = { 1, 2, 1 };
	uint32_t ids[3];
	g_assert_cmpuint(catalog_append(catalog, keys[0]), ==, 0);
	catalog_add_many(catalog, keys, 3, ids);
	g_assert_cmpmem(ids, sizeof ids, expected, sizeof expected);
	catalog_seal(catalog);
	g_assert_cmpmem(catalog_at(catalog, catalog_append(catalog, keys[1])), sizeof *keys,
			keys[1], sizeof *keys);
}

static int compare_numbers(const void *a, const void *b, void *data)
{
	(void)data;
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

TEST(base, sorting_on_threads_is_sorting)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (unsigned jobs = 1; jobs <= 9; jobs++) {
		size_t count = (size_t)g_rand_int_range(random, 20000, 40000);
		g_autofree uint32_t *numbers = g_new(uint32_t, count);
		for (size_t i = 0; i < count; i++)
			numbers[i] = jobs == 2 ? (uint32_t)(count - i) : g_rand_int(random) % 30000;
		g_autofree uint32_t *expected = g_memdup2(numbers, count * sizeof *numbers);
		qsort_r(expected, count, sizeof *numbers, compare_numbers, NULL);
		parallel_sort(jobs, numbers, count, sizeof *numbers, compare_numbers, NULL);
		g_assert_cmpmem(numbers, count * sizeof *numbers, expected,
				count * sizeof *numbers);
	}
}

enum { QUEUE_JOBS = 4, QUEUED_ITEMS = 3000 };

struct queue_log {
	unsigned runs[QUEUED_ITEMS];
	const unsigned *last[QUEUE_JOBS]; // by worker
};

static void log_item(void *data, void *item, unsigned worker)
{
	struct queue_log *log = data;
	unsigned *runs = item;
	g_assert_true(worker < QUEUE_JOBS && (!log->last[worker] || log->last[worker] < runs));
	log->last[worker] = runs;
	++*runs;
}

TEST(base, queued_work_is_done_once_and_in_order)
{
	for (unsigned jobs = 1; jobs <= QUEUE_JOBS; jobs += QUEUE_JOBS - 1) {
		struct queue_log log = { 0 };
		WorkQueue *queue = work_queue_new(jobs, log_item, &log);
		for (unsigned i = 0; i < QUEUED_ITEMS; i++) {
			work_queue_push(queue, &log.runs[i]);
			if (i % 70 == 0)
				work_queue_help(queue, 5);
			if (i % 1000 == 0) {
				work_queue_finish(queue);
				g_assert_cmpuint(log.runs[i], ==, 1);
			}
		}
		work_queue_free(queue);
		for (unsigned i = 0; i < QUEUED_ITEMS; i++)
			g_assert_cmpuint(log.runs[i], ==, 1);
	}
}

TEST(base, a_large_write_follows_what_was_buffered)
{
	int fd = memfd_create("out", 0);
	g_autoptr(Writer) out = writer_new(fd);
	g_autofree char *large = g_strnfill(100000, 'x');
	put_text(out, "a");
	put_large(out, large, strlen(large));
	put_text(out, "z");
	writer_flush(out);
	char ends[4] = { 0 };
	g_assert_true(pread(fd, ends, 2, 0) == 2 && pread(fd, ends + 2, 2, 100001) == 1);
	g_assert_cmpstr(ends, ==, "axz");
	close(fd);
}

TEST(base, a_list_names_only_the_first_few)
{
	const char *const texts[] = { "", "a", "a, a", "a, a and 1 more" };
	for (unsigned count = 0; count < G_N_ELEMENTS(texts); count++) {
		struct name_list list = name_list_new(2);
		while (list.count < count)
			name_list_add(&list, span_of("a"));
		g_autofree char *text = name_list_finish(&list);
		g_assert_cmpstr(text, ==, texts[count]);
	}
}

static void write_index(void *data, size_t index, Writer *out)
{
	(void)data;
	put_number(out, (int64_t)index - 5);
}

TEST(base, parallel_output_is_in_order)
{
	g_autoptr(Writer) out = writer_new(-1);
	g_autoptr(GString) expected = g_string_new(NULL);
	parallel_write(out, 5, 3000, write_index, NULL);
	for (int i = 0; i < 3000; i++)
		g_string_append_printf(expected, "%d", i - 5);
	g_assert_cmpmem(out->data, out->used, expected->str, expected->len);
}

TEST(base, only_nothing_has_a_share_of_zero)
{
	const double parts[] = { 0, 1, 10, 12500 };
	const char *const texts[] = { "0.00%", "under 0.01%", "0.01%", "12.50%" };
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		struct share_text share = share_text(parts[i], 100000);
		g_assert_cmpstr(share.text, ==, texts[i]);
	}
}

TEST(base, a_writer_keeps_its_first_failure)
{
	g_autoptr(Writer) out = writer_new(INT_MAX);
	put_repeated(out, 'x', 1 << 22);
	writer_flush(out);
	g_assert_cmpint(out->failure, ==, EBADF);
}
