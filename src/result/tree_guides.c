#include "result/tree_guides.h"

enum { LEVEL_WIDTH = 2, NUMBER_WIDTH = 8 };

static size_t depth_of(const TreeGuides *guides, size_t row) {
    return row < guides->has_sibling.count ? (size_t)table_row(guides->table, row)[guides->depth_column].integer : 0;
}

bool tree_guides_init(TreeGuides *guides, const ws_table *table, size_t rows) {
    *guides = (TreeGuides){table};
    while (guides->depth_column < table->kind->column_count &&
           !(table->kind->columns[guides->depth_column].hints & COLUMN_DEPTH))
        guides->depth_column++;
    if (guides->depth_column == table->kind->column_count) return true;
    // A depth is below the number of rows, since each parent is a row too.
    if (!ARRAY_EXTEND(guides->goes_on, rows + 1) || !ARRAY_EXTEND(guides->has_sibling, rows)) return false;
    for (size_t row = rows; row--;) {
        size_t depth = depth_of(guides, row);
        guides->has_sibling.items[row] = guides->goes_on.items[depth];
        guides->goes_on.items[depth] = true;
        guides->goes_on.items[depth + 1] = false;
    }
    return true;
}

size_t tree_guides_width(const TreeGuides *guides, size_t row) {
    return LEVEL_WIDTH * depth_of(guides, row);
}

// A row too deep for the room gives its depth in place of the outer levels.
size_t tree_guides_draw(TreeGuides *guides, Screen *screen, size_t row, size_t room) {
    static const char *const LINES[2][2][2] = {{{"  ", "│ "}, {"└ ", "├ "}}, {{"  ", "| "}, {"` ", "+ "}}};
    size_t depth = depth_of(guides, row), shown = depth, most = room * 3 / 5, used = 0;
    if (!depth) return 0;
    guides->goes_on.items[depth] = guides->has_sibling.items[row];
    if (LEVEL_WIDTH * depth > most) {
        used = most < NUMBER_WIDTH ? 0 : NUMBER_WIDTH;
        shown = (most - used) / LEVEL_WIDTH;
        if (used) buffer_format(screen->out, "%*zu ", NUMBER_WIDTH - 1, depth % 10000000);
    }
    screen_style(screen, STYLE_DIM);
    for (size_t level = depth - shown + 1; level <= depth; level++)
        buffer_string(screen->out, LINES[screen->is_ascii][level == depth][guides->goes_on.items[level]]);
    screen_style(screen, STYLE_PLAIN);
    return used + LEVEL_WIDTH * shown;
}

void tree_guides_free(TreeGuides *guides) {
    ARRAY_FREE(guides->has_sibling);
    ARRAY_FREE(guides->goes_on);
}
