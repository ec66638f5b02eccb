// Uses each kind of NVTX call, on several threads and in a fork. It fails if a call gives a wrong answer.
#include <errno.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 5000 };

static nvtxEventAttributes_t message(const char *text) {
    return (nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = text};
}

static void expect(int got, int wanted) {
    if (got != wanted) _exit(1);
}

static void *work(void *handed_over) {
    nvtxNameOsThreadA((uint32_t)gettid(), "worker");
    errno = EDOM;
    for (int i = 0; i < ROUNDS; i++) {
        expect(nvtxRangePushA("outer"), 0);
        expect(nvtxRangePushA("inner"), 1);
        expect(nvtxRangePop(), 1);
        expect(nvtxRangePop(), 0);
    }
    expect(errno, EDOM);
    if (handed_over) nvtxRangeEnd(*(nvtxRangeId_t *)handed_over);
    nvtxRangePushA("left open");
    return NULL;
}

static void use_domain(nvtxDomainHandle_t domain, const char *name) {
    nvtxEventAttributes_t registered = message(NULL), plain = message("crossing");
    registered.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    registered.message.registered = nvtxDomainRegisterStringA(domain, name);
    expect(nvtxDomainRangePushEx(domain, &registered), 0);
    expect(nvtxDomainRangePushEx(NULL, &plain), 0);
    expect(nvtxDomainRangePop(nvtxDomainCreateW(L"library")), 0);
    expect(nvtxDomainRangePop(NULL), 0);
}

int main(void) {
    pthread_t threads[THREADS];
    nvtxRangeId_t handed_over = nvtxRangeStartA("handed over");
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, i ? NULL : &handed_over);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    expect(nvtxRangePop() < 0, 1);
    nvtxMarkW(L"wide \u00e9\U0001F600");
    nvtxMarkA("\"quoted\"\n\xff");
    nvtxMarkA(NULL);
    nvtxRangePushA("aten::mul, seq = 7, op_id = 1");
    nvtxRangePop();
    nvtxRangePushA("MulBackward0, seq = 7, op_id = 2");
    nvtxRangePop();
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    use_domain(domain, "in parent");
    if (!fork()) {
        use_domain(domain, "in fork");
        _exit(0);
    }
    int status;
    wait(&status);
    return status != 0;
}
