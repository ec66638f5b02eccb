// The list of tables, and what they have in common.
#include "sql/table.h"

#include "trace/folder.h"

const SqlTable *const SQL_TABLES[] = {&DEVICE_WORK_TABLE, &SLICES_TABLE,   &ANCESTORS_TABLE,   &TRACKS_TABLE,
                                      &ACTIVITIES_TABLE,  &COUNTERS_TABLE, &ALLOCATIONS_TABLE, &EVENTS_TABLE,
                                      &MEMBERS_TABLE,     &RECORDS_TABLE,  &INPUTS_TABLE,      NULL};

const char *sql_type_name(SqlType type) {
    static const char *const NAMES[] = {
        [SQL_INTEGER] = "INTEGER", [SQL_ADDRESS] = ADDRESS_TYPE, [SQL_REAL] = "REAL", [SQL_TEXT] = "TEXT"};
    return NAMES[type];
}

CELL_READER(rank) {
    return cell_int(row->store->rank);
}

const SqlColumn RANK_COLUMN = {"rank", SQL_INTEGER, rank, IS_RANK};

CELL_READER(path) {
    return cell_string(row->store->trace->path);
}

CELL_READER(format) {
    return cell_string(ws_trace_format(row->store->trace));
}

CELL_READER(first_time) {
    return cell_time(row->store->timeline ? row->store->timeline->facts.start : NO_TIME);
}

CELL_READER(last_time) {
    return cell_time(row->store->timeline ? row->store->timeline->facts.end : NO_TIME);
}

static size_t one_row(const Row *any) {
    (void)any;
    return 1;
}

static const SqlColumn INPUT_COLUMNS[] = {
    {"path", SQL_TEXT, path},
    {"format", SQL_TEXT, format},
    {"start_ns", SQL_INTEGER, first_time},
    {"end_ns", SQL_INTEGER, last_time},
};
const SqlTable INPUTS_TABLE = {
    "inputs", "Each trace, with its first and last time", COLUMNS(INPUT_COLUMNS), ANY_KIND, 4, 0, one_row};
