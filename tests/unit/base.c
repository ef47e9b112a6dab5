#include "unit.h"

#include "base/cursor.h"
#include "base/interner.h"
#include "base/notices.h"
#include "base/parallel.h"

#include <errno.h>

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
