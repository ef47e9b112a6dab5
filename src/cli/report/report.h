// The part of a report between reading and printing.
#pragma once

#include "request.h"

// Gives a task that has its profile the view that was requested, and adds the view's notices.
bool make_report_view(Task *task, Request *request, GError **error);
