#include "compat/aggregate.h"

#include "cli/inputs.h"

// torchtracer's own, for a database that cannot be read.
enum { EXIT_DATABASE = 255 };

static bool open_database(const char *path, const char *wanted, Database *database, ws_error *error) {
    Source *source = source_open(path, error);
    const Format *format = source ? format_detect(source, path, database, error) : NULL;
    source_close(source);
    if (!format_is(format, wanted))
        error_set(error, WS_ERROR_FORMAT, "expected the %s here", format_named(wanted)->title);
    error_name_file(error, path);
    return error->status == WS_OK;
}

static int aggregate(const Inputs *inputs, const char *const *paths) {
    ws_error error = {WS_OK};
    Database databases[2] = {0};
    Damage damage[2];
    Buffer json = {0};
    size_t failed;
    bool ok = open_database(paths[0], "torchtracer", &databases[0], &error) &&
              open_database(paths[1], "nvprof", &databases[1], &error);
    if (ok && !aggregate_write(databases, damage, &json, &failed, &error)) {
        error_name_file(&error, paths[failed]);
        ok = false;
    }
    int status = ok ? EXIT_RAN : EXIT_DATABASE;
    if (!ok) console_error(&error);
    for (size_t i = 0; i < 2; i++) {
        if (status == EXIT_RAN) status = report_damage(inputs, paths[i], &damage[i]);
        database_close(&databases[i]);
    }
    if (status == EXIT_RAN) status = write_output(inputs, paths[2], &json);
    buffer_free(&json);
    return status;
}

static int run(const Arguments *arguments) {
    Inputs inputs = inputs_from_options(arguments);
    int status = inputs_add_file(&inputs, arguments->operands.items[0], EXIT_DATABASE);
    if (status == EXIT_RAN) status = inputs_add_file(&inputs, arguments->operands.items[1], EXIT_DATABASE);
    if (status == EXIT_RAN) status = aggregate(&inputs, arguments->operands.items);
    inputs_free(&inputs);
    return status;
}

const Command AGGREGATE_COMMAND = {
    "aggregate",
    "CPU_DB CUDA_DB OUT",
    3,
    3,
    "Join torchtracer's two databases into its JSON call tree",
    {READING_OPTIONS},
    run,
    .example = "cpu.db cuda.db tree.json",
};
