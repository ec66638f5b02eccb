// Rows whose columns the user chose, so that none may be left out. Long text is shortened to fit. If that is not
// enough, each row is a block with a line for each column.
#include <stdlib.h>

#include "base/utf8.h"
#include "result/screen.h"

enum { NARROWEST_TEXT = 16 };

static size_t natural_width(Screen *screen, const ws_table *table, size_t column, size_t rows) {
    const Column *about = &table->kind->columns[column];
    size_t width = utf8_width(text_of(about->title));
    for (size_t row = 0; row < rows; row++) {
        size_t cell_width = utf8_width(screen_cell(screen, about->type, table_row(table, row) + column));
        width = MAX(width, cell_width);
    }
    return width;
}

static size_t width_within(const Column *about, size_t width, size_t text_limit) {
    return about->hints & COLUMN_FLEXIBLE ? MIN(width, text_limit) : width;
}

static size_t line_width(const TableKind *kind, const size_t *widths, size_t text_limit) {
    size_t total = INDENT - GUTTER;
    for (size_t column = 0; column < kind->column_count; column++)
        total += GUTTER + width_within(&kind->columns[column], widths[column], text_limit);
    return total;
}

// The titles, if `cells` is NULL.
static void add_line(Screen *screen, const TableKind *kind, const Cell *cells, const size_t *widths, size_t limit) {
    for (size_t column = 0; column < kind->column_count; column++) {
        const Column *about = &kind->columns[column];
        screen_spaces(screen, column ? GUTTER : INDENT);
        screen_field(screen, cells ? screen_cell(screen, about->type, &cells[column]) : text_of(about->title),
                     width_within(about, widths[column], limit), !(about->hints & COLUMN_FLEXIBLE));
    }
}

static void add_lines(Screen *screen, const ws_table *table, size_t rows, const size_t *widths) {
    size_t limit = screen->width;
    while (line_width(table->kind, widths, limit) > screen->width)
        limit--;
    screen_style(screen, STYLE_DIM);
    add_line(screen, table->kind, NULL, widths, limit);
    screen_style(screen, STYLE_PLAIN);
    screen_end_line(screen);
    for (size_t row = 0; row < rows; row++) {
        add_line(screen, table->kind, table_row(table, row), widths, limit);
        screen_end_line(screen);
    }
}

static void add_blocks(Screen *screen, const ws_table *table, size_t rows) {
    const TableKind *kind = table->kind;
    size_t titles = 0;
    for (size_t column = 0; column < kind->column_count; column++)
        titles = MAX(titles, MIN(utf8_width(text_of(kind->columns[column].title)), screen->width / 3));
    for (size_t row = 0; row < rows; row++) {
        if (row) screen_end_line(screen);
        for (size_t column = 0; column < kind->column_count; column++) {
            screen_spaces(screen, INDENT);
            screen_style(screen, STYLE_DIM);
            screen_field(screen, text_of(kind->columns[column].title), titles, false);
            screen_style(screen, STYLE_PLAIN);
            screen_spaces(screen, GUTTER);
            screen_wrap(screen, screen_cell(screen, kind->columns[column].type, table_row(table, row) + column),
                        INDENT + titles + GUTTER, INDENT + titles + GUTTER);
            screen_end_line(screen);
        }
    }
}

void layout_answer(Screen *screen, const ws_table *table, size_t rows) {
    size_t *widths = calloc(table->kind->column_count, sizeof *widths);
    screen->out->failed |= !widths;
    if (!widths) return;
    for (size_t column = 0; column < table->kind->column_count; column++)
        widths[column] = natural_width(screen, table, column, rows);
    // A lone row has room to be shown whole.
    if (line_width(table->kind, widths, rows > 1 ? NARROWEST_TEXT : SIZE_MAX) > screen->width)
        add_blocks(screen, table, rows);
    else
        add_lines(screen, table, rows, widths);
    free(widths);
}
