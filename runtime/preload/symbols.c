/* Finds functions by name: a loaded object's imports in memory, and its symbol tables in its file. */
#include "ocelot/fatbin/elf.h"
#include "ocelot/support/linking.h"
#include "runtime/preload/target.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const Elf64_Phdr *oc_segment_at(const struct dl_phdr_info *object, const void *address)
{
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

const Elf64_Phdr *oc_segment_of_type(const struct dl_phdr_info *object, uint32_t type)
{
    for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

bool oc_may_hold_runtime(const struct dl_phdr_info *object)
{
    const Elf64_Phdr *dynamic = oc_segment_of_type(object, PT_DYNAMIC);
    if (!dynamic)
        return false;
    struct link_map map = {.l_addr = object->dlpi_addr,
                           .l_ld = (Elf64_Dyn *)oc_loaded_address(object, dynamic->p_vaddr)};
    const Elf64_Sym *symbols = oc_dynamic_table(&map, DT_SYMTAB);
    const char *names = oc_dynamic_table(&map, DT_STRTAB);
    const uint32_t *gnu_hash = oc_dynamic_table(&map, DT_GNU_HASH), *hash = oc_dynamic_table(&map, DT_HASH);
    if (!symbols || !names || (!gnu_hash && !hash))
        return false;
    /* A GNU hash table leaves the imports out, and they come first; but one that is empty says nothing. */
    size_t count = gnu_hash ? gnu_hash[1] : hash[1];
    if (count <= 1 && (const char *)symbols < names)
        count = OC_MIN((size_t)(names - (const char *)symbols) / sizeof *symbols, 4096);

    /* Every release of the runtime imports these, and few other things do. */
    static const char *const telltales[] = {"mkfifo", "shm_open", "dlopen"};
    size_t found = 0, names_bytes = oc_dynamic_value(&map, DT_STRSZ);
    for (size_t i = 1; i < count; i++)
        for (size_t j = 0; symbols[i].st_name < names_bytes && j < OC_COUNT(telltales); j++)
            found += names[symbols[i].st_name] == telltales[j][0] &&
                     strcmp(names + symbols[i].st_name, telltales[j]) == 0;
    return found >= OC_COUNT(telltales);
}

static oc_routine_span *slot_for(oc_target *target, const char *name)
{
    static const char *const nvrtc_names[OC_NVRTC_COUNT] = {"nvrtcGetCUBIN", "nvrtcGetCUBINSize",
                                                            "nvrtcGetPTX", "nvrtcGetPTXSize"};
    for (size_t i = 0; name[0] == 'n' && i < OC_NVRTC_COUNT; i++)
        if (strcmp(name, nvrtc_names[i]) == 0)
            return &target->nvrtc[i];
    if (strncmp(name, "cuda", 4) != 0 && strncmp(name, "__cuda", 6) != 0)
        return NULL;
    bool per_thread;
    const oc_api_entry *entry = oc_api_find(name, true, &per_thread);
    return entry ? &target->entries[entry - oc_api_entries][per_thread] : NULL;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the name is the linker's */
extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

/* Searches this library's GNU hash table, since dlsym would take the loader's locks in the wrong order. */
static const void *own_export(const char *name)
{
    const struct link_map self = {.l_addr = (uintptr_t)&__ehdr_start, .l_ld = _DYNAMIC};
    const struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
        uint64_t filter[];
    } *table = oc_dynamic_table(&self, DT_GNU_HASH);
    const Elf64_Sym *symbols = oc_dynamic_table(&self, DT_SYMTAB);
    const char *names = oc_dynamic_table(&self, DT_STRTAB);
    if (!table || !symbols || !names)
        return NULL;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = 33 * hash + (uint8_t)*letter;
    const uint32_t *buckets = (const uint32_t *)&table->filter[table->filter_words];
    const uint32_t *chains = buckets + table->bucket_count;
    for (uint32_t i = buckets[hash % table->bucket_count]; i;
         i = chains[i - table->first_symbol] & 1 ? 0 : i + 1)
        if (strcmp(names + symbols[i].st_name, name) == 0)
            return (const uint8_t *)&__ehdr_start + symbols[i].st_value;
    return NULL;
}

/* Ours, if the name is of a replaced library's function. */
static const void *replacement_for(const char *name)
{
    bool is_of_library = name[0] == 'c' && name[1] == 'u' && islower((uint8_t)name[2]);
    return (is_of_library && strncmp(name, "cuda", 4) != 0) || strncmp(name, "nccl", 4) == 0
               ? own_export(name)
               : NULL;
}

static void read_table(oc_target *target, const oc_elf *elf, uint32_t type)
{
    oc_elf_symbols symbols = oc_elf_find_symbols(elf, type);
    for (size_t i = 0; i < symbols.count; i++) {
        oc_elf_symbol symbol = oc_elf_symbol_at(&symbols, i);
        if (symbol.type != STT_FUNC || symbol.section == SHN_UNDEF)
            continue;
        oc_routine_span *slot = slot_for(target, symbol.name);
        const void *replacement = type == SHT_SYMTAB ? replacement_for(symbol.name) : NULL;
        oc_routine_span routine = {oc_loaded_address(target->object, symbol.value), symbol.size_bytes};
        const Elf64_Phdr *segment = slot || replacement ? oc_segment_at(target->object, routine.start) : NULL;
        if (!segment || !(segment->p_flags & PF_X) || replacement == routine.start)
            continue;
        if (slot)
            *slot = routine;
        else if (target->libraries || (target->libraries = calloc(symbols.count, sizeof(oc_patch))))
            target->libraries[target->library_count++] = (oc_patch){routine, replacement};
    }
}

/* The path may have come to mean another file. */
static bool is_same_file(const struct dl_phdr_info *object, const oc_elf *elf)
{
    size_t offset = elf->header.e_phoff, size_bytes = object->dlpi_phnum * sizeof(Elf64_Phdr);
    return offset <= elf->size_bytes && size_bytes <= elf->size_bytes - offset &&
           memcmp(elf->data + offset, object->dlpi_phdr, size_bytes) == 0;
}

void oc_target_find_by_symbols(oc_target *target)
{
    const char *path = target->object->dlpi_name;
    int file = open(path[0] ? path : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    struct stat facts;
    void *data = fstat(file, &facts) == 0 ? mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                                          : MAP_FAILED;
    close(file);
    if (data == MAP_FAILED)
        return;
    oc_elf elf;
    if (oc_elf_open(data, (size_t)facts.st_size, &elf) && is_same_file(target->object, &elf)) {
        read_table(target, &elf, SHT_DYNSYM);
        read_table(target, &elf, SHT_SYMTAB);
    }
    munmap(data, (size_t)facts.st_size);
}
