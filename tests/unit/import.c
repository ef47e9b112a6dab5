#include "unit.h"

#include "../../src/import/oprofile/session.h"
#include "../../src/import/perf/history/address_spaces.h"
#include "../../src/import/script/lines.h"

TEST(import, a_sample_files_name)
{
	struct sample_name name;
	g_assert_true(sample_name_parse("/{root}/bin/a b/{dep}/{anon:[heap]}/7.0x1000.0x2000/{cg}"
					"/{kern}/ext4/EV.100.3.7.8.all",
					&name));
	g_autofree char *image = named_image_text(&name.image);
	assert_span(name.app.path, "/bin/a b");
	assert_span(name.event, "EV");
	g_assert_cmpstr(image, ==, "[heap] (tgid:7 range:0x1000-0x2000)");
	g_assert_true(name.has_arcs && name.count == 100 && name.unit_mask == 3 && name.tgid == 7 &&
		      name.tid == 8 && name.cpu == ANY);
	g_assert_false(sample_name_parse("/{root}/bin/a/{dep}/{root}/bin/a/EV.100", &name));
}

// Against an array that says who owns each address, in every space that there ever was.
TEST(import, old_address_spaces_stay_as_they_were)
{
	enum { SIZE = 64, STEPS = 300 };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GArray) maps = maps_new();
	static uint32_t owners[STEPS][SIZE];
	space_id spaces[STEPS] = { EMPTY_SPACE };
	for (int step = 1; step < STEPS; step++) {
		int parent = g_rand_int_range(random, MAX(0, step - 5), step);
		int start = g_rand_int_range(random, 0, SIZE);
		int end = g_rand_int_range(random, start, MIN(start + 20, SIZE)) + 1;
		spaces[step] =
			maps_add(maps, spaces[parent], &(struct mapping){ start, end, 0, step });
		for (int at = 0; at < SIZE; at++)
			owners[step][at] =
				at >= start && at < end ? (uint32_t)step : owners[parent][at];
	}
	for (int i = 0; i < STEPS * SIZE; i++) {
		const struct mapping *found = maps_find(maps, spaces[i / SIZE], i % SIZE);
		g_assert_cmpuint(found ? found->module : 0, ==, owners[i / SIZE][i % SIZE]);
	}
}

TEST(import, a_script_header_with_a_command_of_words_and_numbers)
{
	struct script_header header;
	script_split_header(span_of("Web Worker 2 10/11 [003] 4.25: 77 cycles:u: "), ALL_FIELDS,
			    &header);
	assert_span(header.command, "Web Worker 2");
	assert_span(header.event, "cycles:u");
	g_assert_true(header.pid == 10 && header.tid == 11 && header.cpu == 3 &&
		      header.period == 77 && header.time == 4250000000);
}

TEST(import, a_script_frame_with_brackets_in_both_names)
{
	struct script_frame frame;
	g_assert_true(script_parse_frame(span_of("\t  7f10 f(int (*)())+0x1a (/a (deleted))"), true,
					 &frame));
	g_assert_cmphex(frame.address, ==, 0x7f10);
	assert_span(frame.symbol, "f(int (*)())");
	assert_span(frame.image, "/a (deleted)");
}

// Only a sanitizer sees the byte past the end.
TEST(import, blanks_at_the_end_of_a_script_are_no_address)
{
	enum { BLANKS = 40 };
	g_autofree char *blanks = memset(g_malloc(BLANKS), ' ', BLANKS);
	g_assert_false(script_is_aligned_address(blanks, (struct span){ blanks + BLANKS, 0 }));
}

TEST(import, a_script_layout_has_the_fields_that_all_headers_share)
{
	struct script_layout layout;
	g_assert_true(script_find_layout(span_of("pool 12345 4.25: cycles:\n\t10 f (/a)\n\n"
						 "main 4.26: cycles:\n\t10 f (/a)\n"),
					 &layout));
	g_assert_cmphex(layout.fields, ==, FIELD_COMMAND | FIELD_TIME | FIELD_EVENT);
	assert_span(layout.first.command, "pool 12345");
	g_assert_true(layout.has_chains && layout.has_images);
}
