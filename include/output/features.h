// What a report may have. Each option's row says which of these it asks for, each view and format
// says which it has no place for, and each column says with which it is due.
#pragma once

#include <stdint.h>

typedef uint64_t features;

#define FEATURE(number) ((features)1 << (number))

// Views.
#define CALLS FEATURE(0)
#define DETAILS FEATURE(1)
#define TOP_DOWN FEATURE(2)
#define ROW_TREES FEATURE(3) // a tree under each row
#define TREE_ORDER FEATURE(4)
#define BRANCHES FEATURE(5)
#define BASIC_BLOCKS FEATURE(6)
#define OTHER_KEYS FEATURE(7) // --by
// Figures and names.
#define ACCUMULATED FEATURE(8)
#define ABSOLUTE FEATURE(9)
#define CHILDREN FEATURE(10)
#define ADDRESSES FEATURE(11)
#define LINES FEATURE(12)
#define CALL_SITES FEATURE(13)
#define INLINED FEATURE(14)
#define OFF_CPU FEATURE(15)
#define GLOBAL_SHARES FEATURE(16)
#define SOURCES FEATURE(17)
// Which rows, and in what order.
#define CHOSEN_SYMBOLS FEATURE(18)
#define SORTED FEATURE(19)
#define SORTED_BY_ADDRESS FEATURE(20)
#define REVERSED FEATURE(21)
#define PLAIN_TABLE FEATURE(22) // an option that shapes opreport's table
// Comparisons.
#define BRACES FEATURE(23)
#define BASELINE FEATURE(24)
#define COMPUTATION FEATURE(25) // any --compute
#define COMPUTED FEATURE(26)    // a ratio or a weighted difference
#define GATE FEATURE(27)

// Columns have further conditions from here on.
enum { FEATURE_COUNT = 28 };

#define TREES (TOP_DOWN | ROW_TREES)
#define BRANCH_VIEWS (BRANCHES | BASIC_BLOCKS)
// What only tables have a place for.
#define OF_TABLES (ACCUMULATED | BRANCH_VIEWS | TREES | COMPUTED)
// What pictures and stacks have no place for either.
#define OF_LISTS (OF_TABLES | DETAILS | ADDRESSES | SORTED | REVERSED)
