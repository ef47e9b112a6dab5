#include "unit.h"

static GPtrArray *paths, *tests;

void add_test(const char *path, GTestFunc test)
{
	if (!paths) {
		paths = g_ptr_array_new();
		tests = g_ptr_array_new();
	}
	g_ptr_array_add(paths, (void *)path);
	g_ptr_array_add(tests, test);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	for (unsigned i = 0; i < paths->len; i++)
		g_test_add_func(paths->pdata[i], tests->pdata[i]);
	return g_test_run();
}
