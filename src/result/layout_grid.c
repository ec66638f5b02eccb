// Rows under column titles, made to fit: long text is shortened, then the bar and optional columns go.
#include <stdlib.h>

#include "base/utf8.h"
#include "result/screen.h"
#include "result/tree_guides.h"

enum { BAR_WIDTH = 10, COMFORTABLE_TEXT = 32, NARROWEST_TEXT = 8 };

typedef struct Grid {
    const ws_table *table;
    size_t *widths;    // 0: not shown
    size_t bar_column; // the first with a bar, or SIZE_MAX
    TreeGuides guides;
} Grid;

static bool has_hint(const Grid *grid, size_t column, unsigned hint) {
    return grid->table->kind->columns[column].hints & hint;
}

// A column with nothing known in it is left out.
static size_t natural_width(Screen *screen, const Grid *grid, size_t column, size_t rows) {
    const ws_table *table = grid->table;
    const Column *about = &table->kind->columns[column];
    size_t width = 0;
    bool any_known = false;
    for (size_t row = 0; about->title && row < rows; row++) {
        const Cell *cell = table_row(table, row) + column;
        size_t cell_width = utf8_width(screen_cell(screen, about->type, cell));
        if (about->hints & COLUMN_FLEXIBLE) cell_width += tree_guides_width(&grid->guides, row);
        width = MAX(width, cell_width);
        any_known |= cell->is_known && (!cell->is_text || cell->length);
    }
    return any_known ? MAX(width, strlen(about->title)) : 0;
}

// The width of a row if no flexible column is wider than `text_limit`.
static size_t row_width(const Grid *grid, size_t text_limit) {
    size_t total = grid->bar_column == SIZE_MAX ? 0 : BAR_WIDTH + 1;
    for (size_t column = 0; column < grid->table->kind->column_count; column++) {
        size_t width = grid->widths[column];
        if (width) total += GUTTER + (has_hint(grid, column, COLUMN_FLEXIBLE) ? MIN(width, text_limit) : width);
    }
    return total - GUTTER + INDENT;
}

static void fit(Grid *grid, size_t width) {
    size_t count = grid->table->kind->column_count;
    for (size_t column = count; column-- && row_width(grid, COMFORTABLE_TEXT) > width;)
        if (has_hint(grid, column, COLUMN_OPTIONAL) && column != grid->bar_column) grid->widths[column] = 0;
    if (row_width(grid, COMFORTABLE_TEXT) > width) grid->bar_column = SIZE_MAX;
    for (size_t column = count; --column && row_width(grid, NARROWEST_TEXT) > width;)
        if (!has_hint(grid, column, COLUMN_FLEXIBLE)) grid->widths[column] = 0;
    size_t limit = width;
    while (limit > 1 && row_width(grid, limit) > width)
        limit--;
    for (size_t column = 0; column < count; column++)
        if (has_hint(grid, column, COLUMN_FLEXIBLE)) grid->widths[column] = MIN(grid->widths[column], limit);
}

static Style heat_of(const ws_table *table, size_t row) {
    double share = 0;
    for (size_t column = 0; column < table->kind->column_count; column++)
        if (table->kind->columns[column].hints & COLUMN_HEAT) ws_table_share(table, row, column, &share);
    return share > 0.6 ? STYLE_ERROR : share > 0.2 ? STYLE_WARNING : share > 0.05 ? STYLE_NOTABLE : STYLE_PLAIN;
}

static void add_cell(Screen *screen, Grid *grid, size_t row, size_t column, bool is_first) {
    const Column *about = &grid->table->kind->columns[column];
    const Cell *cell = table_row(grid->table, row) + column;
    size_t width = grid->widths[column];
    Style heat = is_first ? heat_of(grid->table, row) : STYLE_PLAIN;
    if (about->hints & COLUMN_FLEXIBLE) width -= tree_guides_draw(&grid->guides, screen, row, width);
    if (heat) screen_style(screen, heat);
    screen_field(screen,
                 about->hints & COLUMN_CHART ? screen_chart(screen, cell, width)
                                             : screen_cell(screen, about->type, cell),
                 width, about->type != WS_TYPE_TEXT);
    if (heat) screen_style(screen, STYLE_PLAIN);
}

// The titles, if `row` is SIZE_MAX.
static void add_line(Screen *screen, Grid *grid, size_t row) {
    const ws_table *table = grid->table;
    bool is_first = true;
    for (size_t column = 0; column < table->kind->column_count; column++) {
        const Column *about = &table->kind->columns[column];
        if (!grid->widths[column]) continue;
        screen_spaces(screen, is_first ? INDENT : GUTTER);
        if (row == SIZE_MAX)
            screen_field(screen, text_of(about->title), grid->widths[column], about->type != WS_TYPE_TEXT);
        else
            add_cell(screen, grid, row, column, is_first);
        is_first = false;
        if (column != grid->bar_column) continue;
        double share;
        screen_spaces(screen, 1);
        if (bar_share(table, row, column, &share))
            screen_bar(screen, share, BAR_WIDTH);
        else
            screen_spaces(screen, BAR_WIDTH);
    }
}

void layout_grid(Screen *screen, const ws_table *table, size_t rows) {
    Grid grid = {table, calloc(table->kind->column_count, sizeof(size_t)), SIZE_MAX};
    screen->out->failed |= !grid.widths;
    if (!grid.widths) return;
    screen->out->failed |= !tree_guides_init(&grid.guides, table, rows);
    for (size_t column = table->kind->column_count; column--;) {
        grid.widths[column] = natural_width(screen, &grid, column, rows);
        if (grid.widths[column] && has_hint(&grid, column, COLUMN_BAR)) grid.bar_column = column;
    }
    fit(&grid, screen->width);
    screen_style(screen, STYLE_DIM);
    add_line(screen, &grid, SIZE_MAX);
    screen_style(screen, STYLE_PLAIN);
    screen_end_line(screen);
    for (size_t row = 0; row < rows; row++) {
        add_line(screen, &grid, row);
        screen_end_line(screen);
    }
    tree_guides_free(&grid.guides);
    free(grid.widths);
}
