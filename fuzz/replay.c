// Usage: fuzz_replay TARGET FILE...    runs kept cases without libFuzzer, and so with any compiler
#include <stdio.h>

#include "targets.h"

enum { LONGEST_CASE = 1 << 16 };

int main(int argc, char **argv) {
    static char bytes[LONGEST_CASE];
    for (int i = 2; i < argc; i++) {
        fprintf(stderr, "== %s\n", argv[i]);
        FILE *file = fopen(argv[i], "rb");
        if (!file) return 1;
        size_t length = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        if (!target_run(target_named(argv[1]), (Text){bytes, length})) return 1;
    }
    return argc < 3;
}
