#include "profile_check.h"
#include "unit.h"

#include "model/names.h"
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
	struct context context = { .event = profile_add_event(profile, &event),
				   .application = NO_ID };
	struct record record = { .head.context = profile_add_context(profile, &context, 0),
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
	struct label room[KEYS];
	const int32_t threads[] = { 4, 1, ANY };
	for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
		struct labels labels =
			labels_of_thread((struct thread){ NULL, 1, threads[i], .cpu = 0 }, room);
		g_assert_cmpint(spec_takes_labels(spec, labels, NULL), ==, i == 0);
	}
	g_assert_true(spec_takes_labels(spec, labels_of_thread((struct thread){ .tid = 4 }, room),
					"a,b") &&
		      spec_takes_labels(spec, labels_of_thread((struct thread){ .tid = 4 }, room),
					"cc1"));
	g_assert_false(
		spec_takes_labels(spec, labels_of_thread((struct thread){ .tid = 4 }, room), "a"));
	g_assert_true(spec->times.from.value == 500000000 && spec->times.to.value == 2000000000);
	g_assert_false(spec_add_tag(spec, "time:2-1", NULL));
	g_assert_cmpint(spec_tag_of("std::sort"), ==, TAGS);
}

TEST(model, names_that_last_from_build_to_build)
{
	g_autofree char *old = image_name_of_any_build("/lib/libc-2.5.so");
	g_autofree char *new = image_name_of_any_build("/usr/lib64/libc.so.6");
	g_autofree char *other = image_name_of_any_build("/lib/libm.so.6");
	g_assert_cmpstr(old, ==, new);
	g_assert_cmpstr(old, !=, other);
	assert_span(symbol_name_of_any_build("f.constprop.0.isra.12"), "f");
	assert_span(symbol_name_of_any_build("main.run"), "main.run");
}

TEST(model, kinds_of_image)
{
	static const struct {
		const char *path;
		enum image_kind kind;
	} cases[] = {
		{ "/boot/vmlinux-2.6.22", IS_KERNEL },
		{ "[kernel.kallsyms]_text", IS_KERNEL },
		{ "/usr/bin/vmlinux-to-elf", IS_PROGRAM },
		{ "/lib/modules/ext4.ko.xz", IS_MODULE },
		{ "[ext4]", IS_MODULE },
		{ "/lib/libx.kotlin.so", IS_LIBRARY },
		{ "[vdso] (tgid:7 range:0x1000-0x2000)", IS_VDSO },
		{ "anon (tgid:7 range:0x1000-0x2000)", IS_ANONYMOUS },
		{ "/tmp/perf-7.map", IS_CODE_MAP },
		{ "[unknown]", IS_UNKNOWN },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		g_assert_cmpint(image_kind_of(span_of(cases[i].path)), ==, cases[i].kind);
}

TEST(model, short_names)
{
	static const char *const cases[][2] = {
		{ "geo::Box::area() const", "geo::Box::area" },
		{ "void std::sort<int*, std::less<int> >(int*, int*, std::less<int>)",
		  "std::sort" },
		{ "std::vector<int, std::allocator<int> >::push_back(int&&)",
		  "std::vector::push_back" },
		{ "(anonymous namespace)::run(int) [clone .cold]",
		  "(anonymous namespace)::run [clone .cold]" },
		{ "main::{lambda(int, std::pair<int, int>)#2}::operator()(int) const",
		  "main::{lambda#2}::operator()" },
		{ "f(int)::Local::g()", "f::Local::g" },
		{ "std::ostream& std::operator<< <std::char_traits<char> >(std::ostream&, char "
		  "const*)",
		  "std::operator<<" },
		{ "bool operator< <int>(A<int> const&, A<int> const&)", "operator<" },
		{ "A<int>::operator->() const", "A::operator->" },
		{ "operator new(unsigned long)@plt", "operator new@plt" },
		{ "A::operator unsigned long() const", "A::operator unsigned long" },
		{ "decltype (({parm#1}.begin)()) std::begin<V>(V&)", "std::begin" },
		{ "name[abi:cxx11](int)", "name" },
		{ "non-virtual thunk to A::f(int)", "non-virtual thunk to A::f" },
		{ "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop",
		  "alloc::vec::Vec::drop" },
		{ "core::ptr::drop_in_place::<alloc::string::String>", "core::ptr::drop_in_place" },
		{ "core::slice::<impl [T]>::sort::{{closure}}",
		  "core::slice::[T]::sort::{{closure}}" },
		{ "java.math.BigInteger java.math.BigInteger.pow(int)~1",
		  "java.math.BigInteger.pow~1" },
		{ "void java.lang.String.<init>(char[])", "java.lang.String.<init>" },
		{ "a::b::<impl a::b::node::Ref<K,V>>::find", "a::b::node::Ref::find" },
		{ "a::b::<impl core::fmt::Debug for a::T>::fmt", "a::T::fmt" },
		{ "<A as core::slice::cmp::SliceOrd>::compare",
		  "core::slice::cmp::SliceOrd::compare" },
		{ "<&mut a::T as core::fmt::Write>::write", "a::T::write" },
		{ "<dyn a::Any + b::Send>::is::<u8>", "a::Any::is" },
		{ "core::ptr::<impl *mut T>::add", "core::ptr::add" },
		{ "<*mut a::T<u8>>::add", "<*mut a::T>::add" },
		{ "main.(*Tree[go.shape.struct { c chan<- []int }]).Add", "main.(*Tree[...]).Add" },
		{ "operator\"\" _km(long double)", "operator\"\" _km" },
		{ "void f<&(A::operator>), &A::operator< >()", "f" },
		{ "transaction clone for A::f(int)", "transaction clone for A::f" },
		{ "main.(*Server).serve", NULL },
		{ "JS:*run /app/main.js:3:7", NULL },
		{ "work (server.py:12)", NULL },
		{ "py::<module>:/a/b.py", NULL },
		{ "py::f.<locals>.<lambda>:<frozen os>", NULL },
		{ "<listcomp> (my app.py)", NULL },
		{ "b.py:3(work)", NULL },
		{ "LazyCompile:*(anonymous) /a/b.js:3", NULL },
		{ "RegExp:(a|b) c", NULL },
		{ "Set::Tree#<=>", NULL },
		{ "Ljava/lang/String;::<init>", NULL },
		{ "run::<u8>::{shim:vtable#0}", "run::{shim:vtable#0}" },
		{ "void f<(true)?(1) : (2)>()", "f" },
		{ "never<closed", NULL },
		{ "main", NULL },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *brief = short_name(cases[i][0]);
		g_assert_cmpstr(brief, ==, cases[i][1]);
	}
}
