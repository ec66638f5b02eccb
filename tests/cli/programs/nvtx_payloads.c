// Mixes NVTX's plain calls with those of its payload extension, as NCCL does.
#include <nvtx3/nvToolsExtCounters.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <stddef.h>

typedef struct Values {
    int rank;
    char embedded[8];
    const char *pointer;
    nvtxStringHandle_t registered;
} Values;

static nvtxDomainHandle_t domain;

static nvtxPayloadData_t payload(const Values *values, nvtxPayloadSchemaEntry_t second, uint64_t id) {
    nvtxPayloadSchemaEntry_t entries[] = {{0, NVTX_PAYLOAD_ENTRY_TYPE_INT, "rank"}, second};
    nvtxPayloadSchemaAttr_t schema = {
        .fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NAME | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                     NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES | (id ? NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID : 0),
        .name = "schema",
        .entries = entries,
        .numEntries = 2,
        .schemaId = id};
    uint64_t given = nvtxPayloadSchemaRegister(domain, &schema);
    return (nvtxPayloadData_t){id ? id : given, sizeof *values, values};
}

#define MESSAGE(field, kind, more, length)                                                                             \
    (nvtxPayloadSchemaEntry_t) {                                                                                       \
        NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE | (more), NVTX_PAYLOAD_ENTRY_TYPE_##kind,                                \
            .arrayOrUnionDetail = (length), .offset = offsetof(Values, field)                                          \
    }

int main(void) {
    domain = nvtxDomainCreateA("NCCL");
    Values values = {3, "embedded", "pointer", nvtxDomainRegisterStringA(domain, "registered")};
    nvtxPayloadData_t plain = payload(&values, (nvtxPayloadSchemaEntry_t){0}, NVTX_PAYLOAD_SCHEMA_ID_STATIC_START);
    nvtxPayloadData_t embedded = payload(&values, MESSAGE(embedded, CSTRING, 0, 8), 0);
    nvtxPayloadData_t pointer = payload(&values, MESSAGE(pointer, CSTRING, NVTX_PAYLOAD_ENTRY_FLAG_POINTER, 0), 0);
    nvtxPayloadData_t both[] = {plain, payload(&values, MESSAGE(registered, NVTX_REGISTERED_STRING_HANDLE, 0, 0), 0)};
    nvtxEventAttributes_t set_up = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                    .message.ascii = "ncclCommInitRank"};
    int levels = nvtxDomainRangePushEx(domain, &set_up);
    levels += nvtxRangePushPayload(domain, &embedded, 1);
    levels += nvtxDomainRangePop(domain);
    levels += nvtxRangePopPayload(domain, &plain, 1);
    nvtxRangeEndPayload(domain, nvtxRangeStartPayload(domain, &pointer, 1), &plain, 1);
    nvtxMarkPayload(domain, both, 2);
    nvtxMarkPayload(domain, &plain, 1);
    nvtxCounterSampleInt64(domain, 1, 5);
    return levels != 2 || !nvtxDomainIsEnabled(domain);
}
