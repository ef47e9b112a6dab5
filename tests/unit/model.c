#include "unit.h"

#include "model/spec.h"

TEST(model, equal_things_are_one)
{
	g_autoptr(Profile) profile = profile_new();
	g_assert_true(profile_text(profile, "a") ==
		      profile_span(profile, (struct span){ "ab", 1 }));
	image_id image = profile_add_image(profile, "/a", NULL, "12");
	g_assert_cmpuint(profile_add_image(profile, "/a", NULL, "12"), ==, image);
	g_assert_cmpuint(profile_add_image(profile, "/a", NULL, "34"), !=, image);
}

TEST(model, the_check_finds_a_stray_frame)
{
	g_autoptr(Profile) profile = profile_new();
	struct event event = { .name = profile_text(profile, "e") };
	struct context context = { profile_add_event(profile, &event), NO_ID, ANY, ANY, ANY };
	struct record record = { .head.context = profile_add_context(profile, &context),
				 .frames = (location_id[]){ 7 },
				 .amount = { 1, 1 } };
	profile_add_record(profile, &record);
	g_assert_true(profile_check(profile, NULL));
	record.depth = 1;
	profile_add_record(profile, &record);
	g_assert_false(profile_check(profile, NULL));
}

TEST(model, tags_select)
{
	g_autoptr(Spec) spec = spec_new();
	g_assert_true(spec_add_tag(spec, "tid:1,2", NULL) && spec_add_tag(spec, "tid:3,4", NULL) &&
		      spec_add_tag(spec, "comm:a\\,b,c*", NULL) &&
		      spec_add_tag(spec, "time:0.5-2", NULL));
	g_assert_true(spec_takes_thread(spec, 1, 4, ANY));
	g_assert_false(spec_takes_thread(spec, 1, 1, ANY) || spec_takes_thread(spec, 1, ANY, 0));
	g_assert_true(spec_takes_command(spec, "a,b") && spec_takes_command(spec, "cc1"));
	g_assert_false(spec_takes_command(spec, "a"));
	g_assert_true(spec->start == 500000000 && spec->end == 2000000000);
	g_assert_false(spec_add_tag(spec, "time:2-1", NULL));
	g_assert_cmpint(spec_tag_of("std::sort"), ==, TAGS);
}
