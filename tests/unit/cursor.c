#include "unit.h"

#include "base/cursor.h"

TEST(cursor, an_overrun_keeps_the_offset_of_the_read_that_failed)
{
	struct cursor whole = cursor_over("0123456789", 10, false);
	struct cursor in = cursor_ahead(whole, 4);
	cursor_u32(&in);
	cursor_u32(&in);
	g_assert_cmpuint(cursor_u16(&in), ==, 0);
	g_assert_true(in.overrun);
	g_assert_cmpuint(cursor_offset(&in, &whole), ==, 8);
}
