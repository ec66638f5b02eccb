#include "sql/plan.h"

// How many times fewer rows a condition is taken to leave.
enum { BY_EQUALITY = 50, BY_TIME = 30, BY_OTHER_BOUND = 2, REFERRING_ROWS = 4, COST_OF_STARTING = 10 };

// NULL for one that tables leave to SQLite.
static const char *sign_of(unsigned comparison) {
    switch (comparison) {
    case SQLITE_INDEX_CONSTRAINT_EQ: return "=";
    case SQLITE_INDEX_CONSTRAINT_GT: return ">";
    case SQLITE_INDEX_CONSTRAINT_GE: return ">=";
    case SQLITE_INDEX_CONSTRAINT_LT: return "<";
    case SQLITE_INDEX_CONSTRAINT_LE: return "<=";
    case SQLITE_INDEX_CONSTRAINT_LIKE: return " LIKE";
    case SQLITE_INDEX_CONSTRAINT_GLOB: return " GLOB";
    default: return NULL;
    }
}

static bool can_use(const SqlTable *table, const SqlColumn *column, unsigned comparison) {
    if (!sign_of(comparison) || column->traits & IS_WRITTEN || column->type == SQL_REAL) return false;
    if (!table->count && !(column->traits & IS_RANK)) return false;
    if (comparison == SQLITE_INDEX_CONSTRAINT_EQ) return true;
    if (comparison == SQLITE_INDEX_CONSTRAINT_LIKE || comparison == SQLITE_INDEX_CONSTRAINT_GLOB)
        return column->type == SQL_TEXT && column->traits & OF_LABEL;
    return column->type != SQL_TEXT && !(column->traits & IS_ARGUMENT);
}

static bool is_list(sqlite3_index_info *request, int constraint) {
#if SQLITE_VERSION_NUMBER >= 3038000
    return sqlite3_vtab_in(request, constraint, -1);
#else
    (void)request, (void)constraint;
    return false;
#endif
}

static double rows_left(double rows, const SqlColumn *column, unsigned comparison) {
    if (column->traits & (IS_RANK | IS_ARGUMENT)) return rows * 0.9;
    if (comparison != SQLITE_INDEX_CONSTRAINT_EQ) return rows / (column->traits & IS_START ? BY_TIME : BY_OTHER_BOUND);
    if (column->traits & IS_KEY) return MIN(rows, 1);
    return column->traits & (REFERS | IS_START) ? MIN(rows, REFERRING_ROWS) : rows / BY_EQUALITY;
}

// A pass takes those with one of `traits`, or all the rest if that is 0.
static void add_terms(Plan *plan, const SqlTable *table, sqlite3_index_info *request, unsigned traits, bool *has_list) {
    for (int i = 0; i < request->nConstraint && plan->term_count < MOST_TERMS; i++) {
        const struct sqlite3_index_constraint *constraint = &request->aConstraint[i];
        if (!constraint->usable || constraint->iColumn < 0 || request->aConstraintUsage[i].argvIndex) continue;
        const SqlColumn *column = sql_column(table, (size_t)constraint->iColumn);
        if ((traits && !(column->traits & traits)) || !can_use(table, column, constraint->op) ||
            sqlite3_stricmp(sqlite3_vtab_collation(request, i), "BINARY") != 0)
            continue;
        // Each value of a list is a scan of its own. Several lists would multiply.
        if (is_list(request, i) && !(column->traits & IS_ARGUMENT)) {
            if (*has_list) continue;
            *has_list = true;
        }
        plan->terms[plan->term_count++] = (Term){(size_t)constraint->iColumn, constraint->op};
        // SQLite checks each row again, so a condition only has to keep all that it should.
        request->aConstraintUsage[i].argvIndex = (int)plan->term_count;
        request->aConstraintUsage[i].omit = (column->traits & IS_ARGUMENT) != 0;
    }
}

static bool lacks_an_argument(const SqlTable *table, const sqlite3_index_info *request) {
    for (int i = 0; i < request->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &request->aConstraint[i];
        if (!constraint->usable && constraint->iColumn >= 0 &&
            sql_column(table, (size_t)constraint->iColumn)->traits & IS_ARGUMENT)
            return true;
    }
    return false;
}

// Sorting labels spares SQLite from sorting a long name for each row.
static void add_order(Plan *plan, const SqlTable *table, sqlite3_index_info *request) {
    if (!table->label || table->call || request->nOrderBy > MOST_ORDER_COLUMNS) return;
    for (int i = 0; i < request->nOrderBy; i++) {
        const struct sqlite3_index_orderby *term = &request->aOrderBy[i];
        if (term->desc || term->iColumn < 0 ||
            !(sql_column(table, (size_t)term->iColumn)->traits & (OF_LABEL | IS_RANK)))
            return;
        plan->order[i] = (size_t)term->iColumn;
    }
    plan->order_count = (size_t)request->nOrderBy;
    request->orderByConsumed = plan->order_count > 0;
}

bool plan_make(Plan *plan, const SqlTable *table, sqlite3_index_info *request) {
    *plan = (Plan){.needs = table->needs};
    for (size_t i = 0; i < table->column_count; i++)
        if (request->colUsed & BIT(MIN(i, 63U))) plan->needs |= table->columns[i].needs;
    if (lacks_an_argument(table, request)) return false;
    bool has_list = false;
    add_terms(plan, table, request, IS_ARGUMENT, &has_list);
    add_terms(plan, table, request, IS_KEY, &has_list);
    add_terms(plan, table, request, 0, &has_list);
    double rows = table->usual_rows;
    for (const Term *term = plan->terms; term < plan->terms + plan->term_count; term++)
        rows = rows_left(rows, sql_column(table, term->column), term->comparison);
    // Arguments are packed in blocks, so they must be read near the order of the input.
    if (rows > REFERRING_ROWS && !(plan->needs & NEEDS_ARGUMENTS)) add_order(plan, table, request);
    request->estimatedRows = (sqlite3_int64)MAX(rows, 1);
    // A streamed table must be the outer one of any join.
    request->estimatedCost = table->count ? rows + COST_OF_STARTING : rows * 1e6;
    return true;
}

void plan_describe(const Plan *plan, const SqlTable *table, Buffer *out) {
    for (size_t i = 0; i < plan->term_count; i++)
        buffer_format(out, "%s%s%s", i ? " " : "", sql_column(table, plan->terms[i].column)->name,
                      sign_of(plan->terms[i].comparison));
    for (size_t i = 0; i < plan->order_count; i++)
        buffer_format(out, "%s%s",
                      i                  ? ","
                      : plan->term_count ? " by "
                                         : "by ",
                      sql_column(table, plan->order[i])->name);
}
