#include "unit.h"

#include "../../src/output/tables/text_parts.h"

static void assert_wrapped(const char *text, unsigned width, const char *expected, unsigned lines)
{
	g_autoptr(Writer) out = writer_new(-1);
	g_assert_cmpuint(put_wrapped(out, text, width), ==, lines);
	g_assert_cmpmem(out->data, out->used, expected, strlen(expected));
}

TEST(screen, text_wraps_at_blanks_and_else_at_the_edge)
{
	assert_wrapped("", 5, "\n", 1);
	assert_wrapped("ab cd ef", 5, "ab cd\nef\n", 2);
	assert_wrapped("a bcdefgh", 5, "a\nbcdef\ngh\n", 3);
	assert_wrapped("長い名前", 5, "長い\n名前\n", 2);
}

static void assert_node(const char *guides, long room, const char *expected)
{
	g_autofree char *text = node_fitted(guides, strlen(guides), "name", room);
	g_assert_cmpstr(text, ==, expected);
}

TEST(screen, a_deep_node_takes_narrower_steps_and_then_jumps)
{
	const char *guides = "|     |     |     |  `- ";
	assert_node(guides, 80, "|     |     |     |  `- name");
	assert_node(guides, 40, "|   |   |   | `-name");
	assert_node(guides, 28, "[+4]  |   | `-name");
}
