#include "io/database.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/rows_ahead.h"

enum { PAGE_SIZE = 16, WRITE_VERSION = 18, READ_VERSION = 19, JOURNAL = 1, WRITE_AHEAD_LOG = 2, LOCK_WAIT_MS = 300 };

bool is_database(Text start) {
    return start.length > READ_VERSION && text_starts(start, "SQLite format 3");
}

static bool fail_database(sqlite3 *handle, ws_error *error) {
    int code = sqlite3_errcode(handle);
    if (code == SQLITE_NOMEM) return fail_memory(error);
    if (code == SQLITE_INTERRUPT) return FAIL(error, WS_ERROR_CANCELLED, "cancelled");
    if (code == SQLITE_BUSY || code == SQLITE_LOCKED)
        return FAIL(error, WS_ERROR_IO,
                    "the database is locked; wait for the program that is writing it, or read a copy");
    if (sqlite3_extended_errcode(handle) == SQLITE_READONLY_ROLLBACK)
        return FAIL(error, WS_ERROR_IO,
                    "a program was stopped while it wrote the database; export it again, or have sqlite3 undo the "
                    "change by running a query on it");
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return FAIL(error, WS_ERROR_IO, "the database is corrupt or cut short (%s); export it again",
                    sqlite3_errmsg(handle));
    return FAIL(error, WS_ERROR_IO, "cannot read the database: %s", sqlite3_errmsg(handle));
}

// Even a read-only connection makes files beside a database in write-ahead mode, unless it is told that nobody writes.
static void write_uri(Buffer *uri, const char *path, bool has_log_mode) {
    buffer_format(uri, "%s-wal", path);
    bool is_at_rest = has_log_mode && buffer_seal(uri) && access(uri->data, F_OK);
    uri->length = 0;
    buffer_string(uri, *path == '/' ? "file://" : "file:./");
    for (; *path; path++)
        buffer_format(uri, strchr("%?#", *path) ? "%%%02x" : "%c", *path);
    buffer_string(uri, is_at_rest ? "?immutable=1" : "?mode=ro");
}

static size_t page_bytes(Text start) {
    return (size_t)(uint8_t)start.data[PAGE_SIZE] << 8 | (size_t)(uint8_t)start.data[PAGE_SIZE + 1] << 16;
}

// SQLite fills a cut last page with zeros, and then misreads its rows.
static bool check_whole_pages(Text start, size_t size, ws_error *error) {
    size_t page = page_bytes(start);
    return !page || size % page == 0 ||
           FAIL(error, WS_ERROR_IO,
                "the database is corrupt or cut short (its last page is not whole); export it again");
}

static bool open_file(Database *database, Source *source, const char *path, ws_error *error) {
    Buffer uri = {0};
    struct stat about;
    if (!stat(path, &about) && !check_whole_pages(source_start(source), (size_t)about.st_size, error)) return false;
    char *target = realpath(path, NULL); // the log lies beside the file, not beside a link to it
    write_uri(&uri, target ? target : path, source_start(source).data[READ_VERSION] == WRITE_AHEAD_LOG);
    free(target);
    int code = buffer_seal(&uri) ? sqlite3_open_v2(uri.data, &database->handle,
                                                   SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL)
                                 : SQLITE_NOMEM;
    buffer_free(&uri);
    return code == SQLITE_OK || fail_database(database->handle, error);
}

static bool open_bytes(Database *database, char *bytes, size_t length, ws_error *error) {
    if (!check_whole_pages((Text){bytes, length}, length, error)) return false;
    bytes[WRITE_VERSION] = bytes[READ_VERSION] = JOURNAL;
    sqlite3_int64 size = (sqlite3_int64)length;
    return (sqlite3_open_v2(":memory:", &database->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) ==
                SQLITE_OK &&
            sqlite3_deserialize(database->handle, "main", (unsigned char *)bytes, size, size,
                                SQLITE_DESERIALIZE_READONLY) == SQLITE_OK) ||
           fail_database(database->handle, error);
}

// SQLite cannot open a file that has no name. Nor can anyone shorten it, so it is safe to map.
static bool is_nameless(const Source *source) {
    struct stat about;
    return source->is_direct && !source->file->start && !source->offset && !fstat(source->file->descriptor, &about) &&
           !about.st_nlink;
}

static bool open_mapping(Database *database, const FileStream *file, ws_error *error) {
    char *bytes = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file->descriptor, 0);
    if (bytes == MAP_FAILED) return errno == ENOMEM ? fail_memory(error) : fail_system(error, errno, "cannot read");
    database->mapping = (Text){bytes, file->size};
    return open_bytes(database, bytes, file->size, error);
}

static bool open_image(Database *database, Source *source, ws_error *error) {
    Buffer *image = &database->image;
    Damage damage = {0};
    if (!source_read_all(source, image, &damage, error)) return false;
    if (damage.kinds) return FAIL(error, WS_ERROR_IO, "the compressed database is corrupt or cut short");
    return open_bytes(database, image->data, image->length, error);
}

// Names go into statements, so only plain ones are known.
static bool list_tables(Database *database, ws_error *error) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(database->handle, "SELECT name FROM sqlite_master WHERE type = 'table'", -1, &statement,
                           NULL) != SQLITE_OK)
        return fail_database(database->handle, error);
    for (Rows rows = {statement, error}; rows_next(&rows);) {
        Text name = row_text(&rows, 0);
        size_t plain = 0;
        while (plain < name.length &&
               (is_letter(name.data[plain]) || is_digit(name.data[plain]) || name.data[plain] == '_'))
            plain++;
        if (plain && plain == name.length && !symbols_intern(&database->tables, name)) fail_memory(error);
    }
    return error->status == WS_OK;
}

bool database_open(Database *database, Source *source, const char *path, ws_error *error) {
    *database = (Database){.page_bytes = page_bytes(source_start(source))};
    if (!(is_nameless(source)                           ? open_mapping(database, source->file, error)
          : source->is_direct && strcmp(path, "-") != 0 ? open_file(database, source, path, error)
                                                        : open_image(database, source, error)))
        return false;
    if (!rows_ahead_register(database->handle)) return fail_memory(error);
    sqlite3_busy_timeout(database->handle, LOCK_WAIT_MS);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    // Unchecked, a damaged row can reach past its page, and is then read from whatever lies there. One transaction
    // serves all reads, so that they see one state and no later one can meet a lock.
    return sqlite3_exec(database->handle, "PRAGMA cell_size_check = ON; BEGIN", NULL, NULL, NULL) == SQLITE_OK
               ? list_tables(database, error)
               : fail_database(database->handle, error);
}

uint64_t database_bytes_read(const Database *database) {
    int pages = 0, most;
    sqlite3_db_status(database->handle, SQLITE_DBSTATUS_CACHE_MISS, &pages, &most, false);
    return (unsigned)pages * database->page_bytes;
}

static int tell_progress(void *context) {
    const Database *database = context;
    return pthread_equal(database->watcher, pthread_self()) &&
           !database->progress(database->progress_context, database_bytes_read(database), 0);
}

void database_watch(Database *database, ws_progress_fn *progress, void *context) {
    enum { STEPS_BETWEEN_CALLS = 50000 };
    database->progress = progress;
    database->progress_context = context;
    database->watcher = pthread_self();
    if (database->handle)
        sqlite3_progress_handler(database->handle, STEPS_BETWEEN_CALLS, progress ? tell_progress : NULL, database);
}

void database_close(Database *database) {
    sqlite3_close(database->handle);
    buffer_free(&database->image);
    if (database->mapping.data) munmap((void *)database->mapping.data, database->mapping.length);
    symbols_free(&database->tables);
    *database = (Database){0};
}

const char *database_table_name(const Database *database, const char *table) {
    const char *latest = table;
    uint64_t highest = 0, version;
    for (uint32_t i = 0; i < database->tables.by_id.count; i++) {
        Text rest = symbols_text(&database->tables, i);
        if (!text_skip(&rest, table) || !(text_skip(&rest, "_V") || text_skip(&rest, "_v")) ||
            !text_to_uint(rest, 10, &version) || version <= highest)
            continue;
        highest = version;
        latest = symbols_text(&database->tables, i).data;
    }
    return latest;
}

bool database_has_column(const Database *database, const char *table, const char *column) {
    return sqlite3_table_column_metadata(database->handle, "main", database_table_name(database, table), column, NULL,
                                         NULL, NULL, NULL, NULL) == SQLITE_OK;
}

bool database_has_table(const Database *database, const char *table) {
    return database_has_column(database, table, NULL);
}

uint64_t database_count_rows(const Database *database, const char *table, ws_error *error) {
    Rows rows = {NULL, error};
    uint64_t count = 0;
    char *query = sqlite3_mprintf("SELECT count(*) FROM [%s]", table);
    if (!query)
        fail_memory(error);
    else if (sqlite3_prepare_v2(database->handle, query, -1, &rows.statement, NULL) != SQLITE_OK)
        fail_database(database->handle, error);
    sqlite3_free(query);
    while (rows_next(&rows))
        count = (uint64_t)row_integer_or(&rows, 0, 0);
    return count;
}

static Rows select_rows(const Database *database, const char *table, const char *columns, bool is_whole,
                        ws_error *error) {
    Rows rows = {NULL, error, {AT_ROW, 0, table}};
    if (!database_has_table(database, table)) return rows;
    Buffer query = {0}, name = {0};
    for (Text rest = text_of(columns), column; text_split(&rest, ' ', &column); name.length = 0) {
        buffer_text(&name, column);
        bool is_there = buffer_seal(&name) && database_has_column(database, table, name.data);
        buffer_format(&query, is_there ? "%s [%.*s]" : "%s NULL AS [%.*s]", query.length ? "," : "SELECT",
                      TEXT_ARGS(column));
        rows.first_whole += is_whole;
    }
    buffer_format(&query, "%s FROM [%s] NOT INDEXED", is_whole ? ", *" : "", database_table_name(database, table));
    if (!buffer_seal(&query) || name.failed)
        fail_memory(error);
    else if (sqlite3_prepare_v2(database->handle, query.data, -1, &rows.statement, NULL) != SQLITE_OK)
        fail_database(database->handle, error);
    buffer_free(&query);
    buffer_free(&name);
    return rows;
}

Rows rows_open(const Database *database, const char *table, const char *columns, ws_error *error) {
    return select_rows(database, table, columns, false, error);
}

Rows rows_open_whole(const Database *database, const char *table, const char *columns, ws_error *error) {
    return select_rows(database, table, columns, true, error);
}

Rows rows_open_ahead(const Database *database, const char *table, const char *columns, size_t threads,
                     ws_error *error) {
    Rows rows = {NULL, error, {AT_ROW, 0, table}};
    if (!database_has_table(database, table)) return rows;
    Buffer query = {0}, name = {0};
    uint64_t present = 0;
    size_t count = 0;
    buffer_format(&query, "SELECT 1 FROM [%s] NOT INDEXED WHERE " TAKE_ROW "(?", database_table_name(database, table));
    for (Text rest = text_of(columns), column; text_split(&rest, ' ', &column); name.length = 0, count++) {
        buffer_text(&name, column);
        if (!buffer_seal(&name) || !database_has_column(database, table, name.data)) continue;
        buffer_format(&query, ", [%s]", name.data);
        present |= BIT(count);
    }
    buffer_char(&query, ')');
    if (!buffer_seal(&query) || name.failed)
        fail_memory(error);
    else if (sqlite3_prepare_v2(database->handle, query.data, -1, &rows.statement, NULL) != SQLITE_OK)
        fail_database(database->handle, error);
    rows.cell_count = (int)count;
    if (rows.statement && !(rows.ahead = rows_ahead_open(database, rows.statement, present, count, threads)))
        fail_memory(error);
    buffer_free(&query);
    buffer_free(&name);
    return rows;
}

bool rows_next(Rows *rows) {
    int code = SQLITE_DONE;
    rows->place.value++;
    if (rows->statement && rows->error->status == WS_OK &&
        (rows->ahead ? (rows->cells = rows_ahead_next(rows->ahead, &code)) != NULL
                     : (code = sqlite3_step(rows->statement)) == SQLITE_ROW))
        return true;
    if (rows->ahead) rows_ahead_close(rows->ahead);
    if (code == SQLITE_NOMEM) fail_memory(rows->error);
    if (code == SQLITE_INTERRUPT) error_set(rows->error, WS_ERROR_CANCELLED, "cancelled");
    if (code != SQLITE_DONE) fail_database(sqlite3_db_handle(rows->statement), rows->error);
    sqlite3_finalize(rows->statement);
    rows->statement = NULL;
    rows->ahead = NULL;
    return false;
}

RowCell row_fetch(const Rows *rows, int column) {
    sqlite3_value *value = sqlite3_column_value(rows->statement, column);
    RowCell cell = {.type = sqlite3_value_type(value)};
    if (cell.type == SQLITE_INTEGER || cell.type == SQLITE_FLOAT) {
        cell.number = sqlite3_value_int64(value);
        // Tools that edit an export with pandas turn integer columns with nulls into reals.
        if (cell.type == SQLITE_FLOAT && (double)cell.number == sqlite3_value_double(value)) cell.type = SQLITE_INTEGER;
    } else if (cell.type != SQLITE_NULL) {
        const char *data = cell.type == SQLITE_TEXT ? (const char *)sqlite3_column_text(rows->statement, column)
                                                    : sqlite3_column_blob(rows->statement, column);
        cell.text = data ? data : "";
        cell.length = data ? (uint32_t)sqlite3_column_bytes(rows->statement, column) : 0;
    }
    return cell;
}
