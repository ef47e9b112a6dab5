// Each file tests one module alone. TEST(module, name) { ... } defines and registers a test.
#pragma once

#include "base/span.h"

#define TEST(module, name)                                                                         \
	static void test_##name(void);                                                             \
	__attribute__((constructor)) static void add_##name(void)                                  \
	{                                                                                          \
		add_test("/" #module "/" #name, test_##name);                                      \
	}                                                                                          \
	static void test_##name(void)

void add_test(const char *path, GTestFunc test);

#define assert_span(span, text) g_assert_cmpmem((span).at, (span).size, text, strlen(text))
