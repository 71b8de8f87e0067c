#include "gpu/record/image.h"

#include <dlfcn.h>
#include <elf.h>
#include <inttypes.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define WRAPPER_MAGIC UINT32_C(0x466243b1)
#define FATBIN_MAGIC UINT32_C(0xba55ed50)

enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2, FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000 };
enum { LARGEST_ENTRY_BYTES = 1 << 30 };

typedef struct FatbinHeader {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} FatbinHeader;

typedef struct FatbinEntry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t packed_size, unused[2], architecture, name[2];
    uint64_t flags, unused_too, unpacked_size;
} FatbinEntry;

// Copies out a header, unless it leaves the image.
static bool read_at(Image image, uint64_t offset, void *to, size_t size) {
    return offset <= image.size && size <= image.size - offset &&
           memcpy(to, image.bytes + offset, size);
}

static bool starts_with(const void *start, uint32_t magic) {
    return strncmp(start, (const char *)&magic, sizeof magic) == 0;
}

bool image_is_cubin(Image image) {
    return image.size >= sizeof(Elf64_Ehdr) && memcmp(image.bytes, ELFMAG, SELFMAG) == 0;
}

Image image_at(const void *start, bool *stays) {
    *stays = starts_with(start, WRAPPER_MAGIC);
    if (*stays)
        start = ((const void *const *)start)[1];
    if (starts_with(start, FATBIN_MAGIC)) {
        FatbinHeader header;
        memcpy(&header, start, sizeof header);
        return (Image){start, header.header_size + header.size};
    }
    if (strncmp(start, ELFMAG, SELFMAG) != 0)
        return (Image){start, strlen(start)};
    Elf64_Ehdr header;
    memcpy(&header, start, sizeof header);
    size_t sections_end = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
    size_t segments_end = header.e_phoff + (size_t)header.e_phnum * header.e_phentsize;
    return (Image){start, sections_end > segments_end ? sections_end : segments_end};
}

// With -lineinfo a cubin keeps its PTX, with a NUL for each line break.
static char *cubin_ptx(Image cubin) {
    static const char wanted[] = ".nv_debug_ptx_txt";
    Elf64_Ehdr header;
    Elf64_Shdr names, section;
    char name[sizeof wanted];
    if (!read_at(cubin, 0, &header, sizeof header) ||
        !read_at(cubin, header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names))
        return NULL;
    for (unsigned at = 0; at < header.e_shnum; at++) {
        if (!read_at(cubin, header.e_shoff + at * sizeof section, &section, sizeof section) ||
            !read_at(cubin, names.sh_offset + section.sh_name, name, sizeof name) ||
            memcmp(name, wanted, sizeof name) != 0 || section.sh_size > cubin.size)
            continue;
        char *text = calloc(section.sh_size + 1, 1);
        if (!text || !read_at(cubin, section.sh_offset, text, section.sh_size)) {
            free(text);
            return NULL;
        }
        for (size_t byte = 0; byte < section.sh_size; byte++)
            text[byte] = (char)(text[byte] ? text[byte] : '\n');
        return text;
    }
    return NULL;
}

// Both libraries are part of every common Linux, but not their headers.
static bool decompress(const FatbinEntry *entry, const char *from, char *to) {
    bool is_zstd = entry->flags & FLAG_ZSTD;
    void *library = dlopen(is_zstd ? "libzstd.so.1" : "liblz4.so.1", RTLD_NOW);
    size_t (*zstd)(char *, size_t, const char *, size_t);
    int (*lz4)(const char *, char *, int, int);
    if (!library || entry->packed_size > entry->size)
        return false;
    *(void **)&zstd = *(void **)&lz4 =
        dlsym(library, is_zstd ? "ZSTD_decompress" : "LZ4_decompress_safe");
    size_t size = is_zstd
                      ? zstd(to, entry->unpacked_size, from, entry->packed_size)
                      : (size_t)lz4(from, to, (int)entry->packed_size, (int)entry->unpacked_size);
    return size == entry->unpacked_size;
}

static char *entry_ptx(const FatbinEntry *entry, const char *payload) {
    bool is_packed = entry->flags & (FLAG_LZ4 | FLAG_ZSTD);
    size_t size = is_packed ? entry->unpacked_size : entry->size;
    char *bytes = size <= LARGEST_ENTRY_BYTES ? calloc(size + 1, 1) : NULL;
    bool is_read =
        bytes && (is_packed ? decompress(entry, payload, bytes) : !!memcpy(bytes, payload, size));
    if (is_read && entry->kind == ENTRY_PTX)
        return bytes;
    char *ptx = is_read ? cubin_ptx((Image){bytes, size}) : NULL;
    free(bytes);
    return ptx;
}

// The newest entry of this kind is the one that the driver would choose.
static char *fatbin_ptx(Image fatbin, uint16_t kind, int architecture, uint32_t *chosen) {
    FatbinHeader header = {0};
    FatbinEntry entry, best = {0};
    const char *payload = NULL;
    read_at(fatbin, 0, &header, sizeof header);
    for (uint64_t at = header.header_size; read_at(fatbin, at, &entry, sizeof entry);
         at += entry.size) {
        at += entry.header_size;
        if (entry.header_size < sizeof entry || at > fatbin.size || entry.size > fatbin.size - at)
            break;
        if (entry.kind == kind && entry.architecture <= (uint32_t)architecture &&
            entry.architecture >= best.architecture) {
            best = entry;
            payload = fatbin.bytes + at;
        }
    }
    char *ptx = payload && best.architecture >= *chosen ? entry_ptx(&best, payload) : NULL;
    *chosen = best.architecture;
    return ptx;
}

char *image_ptx(Image image, int architecture) {
    if (image_is_cubin(image))
        return cubin_ptx(image);
    if (image.size < sizeof(FatbinHeader) || !starts_with(image.bytes, FATBIN_MAGIC))
        return strndup(image.bytes, image.size);
    // PTX for an older architecture than the machine code's may be another program.
    uint32_t ran = 0;
    char *debug_text = fatbin_ptx(image, ENTRY_CUBIN, architecture, &ran);
    char *ptx = fatbin_ptx(image, ENTRY_PTX, architecture, &ran);
    free(ptx ? debug_text : NULL);
    return ptx ? ptx : debug_text;
}

char *image_demangle(const char *symbol) {
    char *(*demangle)(const char *, char *, size_t *, int *);
    void *library = strncmp(symbol, "_Z", 2) == 0 ? dlopen("libstdc++.so.6", RTLD_NOW) : NULL;
    *(void **)&demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
    return demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
}

static void write_values(FILE *file, char kind, size_t width, bool is_array,
                         const unsigned char *bytes, size_t size) {
    const char *prefix = kind != 'f' ? "0x" : width == sizeof(float) ? "0f" : "0d";
    (void)fprintf(file, is_array ? " = {" : " = ");
    for (size_t at = 0; at + width <= size; at += width) {
        uint64_t value = 0;
        memcpy(&value, bytes + at, width);
        (void)fprintf(file, "%s%s%0*" PRIx64, at ? "," : "", prefix, 2 * (int)width, value);
    }
    (void)fprintf(file, is_array ? "};" : ";");
}

// A variable whose initializer names another is left as it is, and so is a string literal.
static const char VARIABLE[] =
    "^(\\.(visible|weak) +)?\\.(global|const) +(\\.align +[0-9]+ +)?"
    "\\.([bus](8|16|32|64)|f(32|64)) +([A-Za-z_][A-Za-z0-9_$]*)(\\[[0-9]+\\])?"
    "( *= *[{]?(-?[0-9][0-9A-Fa-fXx]*[, ]*)*[}]?)? *;";
enum { PART_TYPE = 5, PART_NAME = 8, PART_EXTENT, PART_COUNT };

bool image_write_with_values(FILE *file, const char *ptx, VariableReader *read, void *context) {
    regex_t variable;
    regmatch_t parts[PART_COUNT];
    bool is_whole = true;
    if (regcomp(&variable, VARIABLE, REG_EXTENDED))
        return false;
    for (size_t length; *ptx; ptx += length) {
        length = strcspn(ptx, "\n") + (strchr(ptx, '\n') != NULL);
        char *line = *ptx == '.' ? strndup(ptx, length) : NULL;
        unsigned char *bytes = NULL;
        size_t size = 0;
        if (line && regexec(&variable, line, PART_COUNT, parts, 0) == 0) {
            line[parts[PART_NAME].rm_eo] = 0;
            bytes = read(context, line + parts[PART_NAME].rm_so, &size);
            is_whole &= bytes != NULL;
        }
        size_t done = 0;
        if (bytes) {
            bool is_array = parts[PART_EXTENT].rm_so >= 0;
            const char *type = ptx + parts[PART_TYPE].rm_so;
            (void)fwrite(ptx, 1, (size_t)parts[is_array ? PART_EXTENT : PART_NAME].rm_eo, file);
            write_values(file, *type, strtoul(type + 1, NULL, 10) / 8, is_array, bytes, size);
            done = (size_t)parts[0].rm_eo;
        }
        (void)fwrite(ptx + done, 1, length - done, file);
        free(bytes);
        free(line);
    }
    regfree(&variable);
    return is_whole;
}
