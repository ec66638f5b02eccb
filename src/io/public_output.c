#include "io/output.h"
#include "warpsight/output.h"

ws_file *ws_file_create(const char *path, ws_error *error) {
    if (error) error->status = WS_OK;
    return (ws_file *)output_open(path, (OutputOptions){0}, error);
}

bool ws_file_write(ws_file *file, const void *bytes, size_t length) {
    return output_write((Output *)file, (Text){bytes, length});
}

bool ws_file_commit(ws_file *file, ws_error *error) {
    if (error) error->status = WS_OK;
    return output_commit((Output *)file, error);
}

void ws_file_close(ws_file *file) {
    output_close((Output *)file);
}
