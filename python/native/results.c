// Reading results. One never changes, so any thread may.
#include "native.h"

#include "warpsight/result.h"

#define RESULT_CAPSULE "warpsight.result"

static void free_result(PyObject *capsule) {
    ws_result_free(PyCapsule_GetPointer(capsule, RESULT_CAPSULE));
}

PyObject *return_result(ws_result *result, const ws_error *error) {
    PyObject *capsule =
        result && !PyErr_Occurred() ? PyCapsule_New(result, RESULT_CAPSULE, free_result) : raise_error(error);
    if (!capsule) ws_result_free(result);
    return capsule;
}

int to_result(PyObject *capsule, ws_result **result) {
    return (*result = PyCapsule_GetPointer(capsule, RESULT_CAPSULE)) != NULL;
}

const ws_table *table_at(const ws_result *result, Py_ssize_t index) {
    const ws_table *table = ws_result_table(result, (size_t)index);
    if (!table) PyErr_SetString(PyExc_IndexError, "there is no such table");
    return table;
}

// For "O&".
static PyObject *text(void *string) {
    return string ? PyUnicode_DecodeUTF8(string, (Py_ssize_t)strlen(string), "replace") : Py_NewRef(Py_None);
}

static PyObject *list_of(const void *owner, size_t count, PyObject *(*make)(const void *owner, size_t index)) {
    PyObject *list = PyErr_Occurred() ? NULL : PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = make(owner, i);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item)) Py_CLEAR(list);
    }
    return list;
}

static PyObject *describe_input(const void *result, size_t index) {
    return Py_BuildValue("O&O&K", PyUnicode_DecodeFSDefault, ws_result_input_path(result, index), text,
                         ws_result_input_format(result, index), ws_result_input_records(result, index));
}

static PyObject *describe_column(const void *table, size_t index) {
    static const char *const TYPES[] = {
        [WS_TYPE_ID] = "id",       [WS_TYPE_COUNT] = "count",       [WS_TYPE_TIME] = "time",
        [WS_TYPE_BYTES] = "bytes", [WS_TYPE_SHARE] = "share",       [WS_TYPE_ADDRESS] = "address",
        [WS_TYPE_TEXT] = "text",   [WS_TYPE_QUANTITY] = "quantity", [WS_TYPE_REAL] = "real",
        [WS_TYPE_ANY] = "any"};
    return Py_BuildValue("ss", ws_table_column_name(table, index), TYPES[ws_table_column_type(table, index)]);
}

static PyObject *describe_note(const void *table, size_t index) {
    return Py_BuildValue("O&", text, ws_table_note(table, index));
}

static PyObject *describe_table(const void *result, size_t index) {
    const ws_table *table = ws_result_table(result, index);
    return Py_BuildValue("snNN", ws_table_name(table), (Py_ssize_t)ws_table_row_count(table),
                         list_of(table, ws_table_column_count(table), describe_column),
                         list_of(table, ws_table_note_count(table), describe_note));
}

static PyObject *describe_finding(const void *result, size_t index) {
    static const char *const SEVERITIES[] = {"info", "warning", "error"};
    size_t row;
    const ws_table *table = ws_result_finding_evidence(result, index, &row);
    return Py_BuildValue("ssO&O&zN", ws_result_finding_code(result, index),
                         SEVERITIES[ws_result_finding_severity(result, index)], text,
                         ws_result_finding_message(result, index), text, ws_result_finding_advice(result, index),
                         table ? ws_table_name(table) : NULL, table ? PyLong_FromSize_t(row) : Py_NewRef(Py_None));
}

static PyObject *describe_warning(const void *result, size_t index) {
    return Py_BuildValue("O&O&KO&", text, ws_result_warning_code(result, index), text,
                         ws_result_warning_message(result, index), ws_result_warning_occurrences(result, index),
                         PyUnicode_DecodeFSDefault, ws_result_warning_path(result, index));
}

PyObject *result_describe(PyObject *module, PyObject *arguments) {
    ws_result *result;
    if (!PyArg_ParseTuple(arguments, "O&", to_result, &result)) return NULL;
    return Py_BuildValue("NNNN", list_of(result, ws_result_input_count(result), describe_input),
                         list_of(result, ws_result_table_count(result), describe_table),
                         list_of(result, ws_result_finding_count(result), describe_finding),
                         list_of(result, ws_result_warning_count(result), describe_warning));
}

PyObject *result_render(PyObject *module, PyObject *arguments) {
    ws_result *result;
    int output, has_color;
    Py_ssize_t top, width;
    ws_render_options options = {sizeof options};
    if (!PyArg_ParseTuple(arguments, "O&iznnp", to_result, &result, &output, &options.table, &top, &width, &has_color))
        return NULL;
    options.top = (size_t)top;
    options.width = (size_t)width;
    options.flags = has_color ? WS_RENDER_COLOR : 0;
    ws_error error;
    size_t length;
    char *rendered;
    WITHOUT_GIL(rendered = ws_result_render(result, (ws_output)output, &options, &length, &error));
    PyObject *string = rendered ? PyUnicode_DecodeUTF8(rendered, (Py_ssize_t)length, "replace") : raise_error(&error);
    free(rendered);
    return string;
}

typedef struct ColumnPart {
    const ws_table *table;
    size_t column, first_row;
} ColumnPart;

static PyObject *cell_value(const void *owner, size_t index) {
    const ColumnPart *part = owner;
    size_t row = part->first_row + index, length;
    int64_t integer;
    double share;
    if (ws_table_integer(part->table, row, part->column, &integer))
        return ws_table_column_type(part->table, part->column) == WS_TYPE_ADDRESS
                   ? PyLong_FromUnsignedLongLong((uint64_t)integer)
                   : PyLong_FromLongLong(integer);
    if (ws_table_share(part->table, row, part->column, &share)) return PyFloat_FromDouble(share);
    const char *string = ws_table_text(part->table, row, part->column, &length);
    return string ? PyUnicode_DecodeUTF8(string, (Py_ssize_t)length, "replace") : Py_NewRef(Py_None);
}

PyObject *table_column(PyObject *module, PyObject *arguments) {
    ws_result *result;
    Py_ssize_t index, column, first_row, count;
    if (!PyArg_ParseTuple(arguments, "O&nnnn", to_result, &result, &index, &column, &first_row, &count)) return NULL;
    ColumnPart part = {table_at(result, index), (size_t)column, (size_t)first_row};
    return list_of(&part, (size_t)count, cell_value);
}
