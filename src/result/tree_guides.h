// The lines that show a table with a COLUMN_DEPTH as a tree. For any other table they draw nothing.
#pragma once

#include "result/screen.h"

typedef struct TreeGuides {
    const ws_table *table;
    size_t depth_column;
    ARRAY(bool) has_sibling; // by row: a later one has the same parent. Empty if the table is no tree
    ARRAY(bool) goes_on;     // by depth, as of the row last drawn
} TreeGuides;

bool tree_guides_init(TreeGuides *guides, const ws_table *table, size_t rows) MUST_CHECK;
size_t tree_guides_width(const TreeGuides *guides, size_t row);
// Rows are drawn in order. Returns the columns used, which leave some of `room` for the name.
size_t tree_guides_draw(TreeGuides *guides, Screen *screen, size_t row, size_t room);
void tree_guides_free(TreeGuides *guides);
