#include "linker.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
enum { BOUND_AT_CALL = R_X86_64_JUMP_SLOT, BOUND_AT_LOAD = R_X86_64_GLOB_DAT };
#else
enum { BOUND_AT_CALL = R_AARCH64_JUMP_SLOT, BOUND_AT_LOAD = R_AARCH64_GLOB_DAT };
#endif

typedef struct Page {
    uintptr_t start, size;
    bool is_data, is_sealed; // the linker has made it read-only
} Page;

static void *at(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr): ELF keeps addresses as numbers
}

static int classify(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    Page *page = context;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (page->start + page->size <= start || end <= page->start) continue;
        page->is_data |= segment->p_type == PT_LOAD && segment->p_flags & PF_W;
        page->is_sealed |= segment->p_type == PT_GNU_RELRO && page->start + page->size <= end;
    }
    return page->is_data;
}

static bool store(uintptr_t address, uintptr_t value) {
    uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE);
    Page page = {address & ~(size - 1), size};
    dl_iterate_phdr(classify, &page);
    if (!page.is_data || (page.is_sealed && mprotect(at(page.start), size, PROT_READ | PROT_WRITE))) return false;
    __atomic_store_n((uintptr_t *)at(address), value, __ATOMIC_RELEASE);
    if (page.is_sealed) mprotect(at(page.start), size, PROT_READ);
    return true;
}

static const struct link_map *map_of(void *library) {
    struct link_map *map = NULL;
    return library && !dlinfo(library, RTLD_DI_LINKMAP, &map) ? map : NULL;
}

static const ElfW(Dyn) * entry_of(const struct link_map *map, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = map ? map->l_ld : NULL; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) return entry;
    return NULL;
}

// The linker adds the library's base to these only where it can write them.
static const void *table_of(const struct link_map *map, ElfW(Sxword) tag) {
    const ElfW(Dyn) *entry = entry_of(map, tag);
    return entry ? at(entry->d_un.d_ptr + (entry->d_un.d_ptr < map->l_addr ? map->l_addr : 0)) : NULL;
}

static bool redirect_in(const struct link_map *map, ElfW(Sxword) table, ElfW(Sxword) size, const char *name,
                        AnyFunction *replacement) {
    const ElfW(Rela) *relocations = table_of(map, table);
    const ElfW(Sym) *symbols = table_of(map, DT_SYMTAB);
    const char *names = table_of(map, DT_STRTAB);
    const ElfW(Dyn) *bytes = entry_of(map, size);
    bool has_changed = false;
    for (size_t i = 0; relocations && symbols && names && bytes && i < bytes->d_un.d_val / sizeof *relocations; i++) {
        uint64_t type = ELF64_R_TYPE(relocations[i].r_info);
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if ((type != BOUND_AT_CALL && type != BOUND_AT_LOAD) || strcmp(names + symbol->st_name, name) != 0) continue;
        // An executable's stub may stand for the function everywhere, and the replacement would then call itself.
        if (symbol->st_shndx == SHN_UNDEF && symbol->st_value) continue;
        has_changed |= store(map->l_addr + relocations[i].r_offset, (uintptr_t)replacement);
    }
    return has_changed;
}

bool linker_redirect(void *library, const char *name, AnyFunction *replacement) {
    const struct link_map *map = map_of(library);
    bool has_changed = redirect_in(map, DT_JMPREL, DT_PLTRELSZ, name, replacement);
    return redirect_in(map, DT_RELA, DT_RELASZ, name, replacement) || has_changed;
}

// The name loses its first letter. The linker still knows the file itself, so it is never loaded twice.
bool linker_hide_name(void *library) {
    const ElfW(Dyn) *name = entry_of(map_of(library), DT_SONAME);
    return name && store((uintptr_t)&name->d_un.d_val, name->d_un.d_val + 1);
}
