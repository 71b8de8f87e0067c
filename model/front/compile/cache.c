#include "model/front/compile/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/base/file.h"

enum { DIGEST_DIGITS = 32, DAY_SECONDS = 24 * 60 * 60, KEPT_DAYS = 30 };

// A multiplicative hash in 128 bits. It guards against accidents: whoever can write the sources can
// run code. It takes a word at a time, since each run hashes megabytes of headers.
__extension__ typedef unsigned __int128 Hash;

static const Hash HASH_START = (Hash)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d;
static const Hash HASH_FACTOR = (Hash)0x2360ed051fc65da4 << 64 | 0x4385df649fccf645;

static Hash hash_add(Hash hash, const char *bytes, size_t size) {
    uint64_t word;
    for (size_t done = 0; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, bytes + done, sizeof word);
        hash = (hash ^ word) * HASH_FACTOR;
    }
    for (size_t done = size - size % sizeof word; done < size; done++)
        hash = (hash ^ (unsigned char)bytes[done]) * HASH_FACTOR;
    return (hash ^ size) * HASH_FACTOR;
}

static const char *hash_text(Arena *arena, Hash hash) {
    return arena_format(arena, "%016jx%016jx", (uintmax_t)(hash >> 64), (uintmax_t)hash);
}

const char *cache_digest(Arena *arena, const char *bytes, size_t size) {
    return hash_text(arena, hash_add(HASH_START, bytes, size));
}

static bool names_a_header(const char *name) {
    static const char *const suffixes[] = {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl"};
    const char *suffix = strrchr(name, '.');
    for (size_t i = 0; suffix && i < COUNT_OF(suffixes); i++)
        if (strcmp(suffix, suffixes[i]) == 0)
            return true;
    return false;
}

// A new header may hide one that was read, or change what __has_include says.
static Hash hash_of_headers(DIR *folder) {
    Hash sum = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (names_a_header(entry->d_name))
            sum += hash_add(HASH_START, entry->d_name, strlen(entry->d_name));
    closedir(folder);
    return sum;
}

static const char *digest_of_path(Arena *arena, const char *path) {
    if (*path == '$') {
        const char *value = getenv(path + 1);
        return value ? cache_digest(arena, value, strlen(value)) : "absent";
    }
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return "absent";
    DIR *folder = fdopendir(file);
    if (folder)
        return hash_text(arena, hash_of_headers(folder));
    Hash hash = HASH_START;
    char piece[1 << 16];
    for (ssize_t size; (size = read(file, piece, sizeof piece)) > 0;)
        hash = hash_add(hash, piece, (size_t)size);
    close(file);
    return hash_text(arena, hash);
}

const char *cache_digest_of_path(Compilation *compilation, const char *path) {
    Arena *arena = compilation->arena;
    const char *digest = names_get(&compilation->digests, path);
    if (!digest) {
        digest = digest_of_path(arena, path);
        names_set(arena, &compilation->digests, arena_format(arena, "%s", path), (void *)digest);
    }
    return digest;
}

static const char *cache_folder(Arena *arena) {
    static const char *const places[][2] = {{"SLICEPROOF_CACHE", ""},
                                            {"XDG_CACHE_HOME", "/sliceproof"},
                                            {"HOME", "/.cache/sliceproof"}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *start = getenv(places[i][0]);
        if (start && *start)
            return arena_format(arena, "%s%s", start, places[i][1]);
    }
    return NULL;
}

static bool inputs_hold(Compilation *compilation, json_t *inputs) {
    const char *path;
    json_t *digest;
    json_object_foreach(inputs, path, digest) {
        if (!json_is_string(digest) ||
            strcmp(json_string_value(digest), cache_digest_of_path(compilation, path)) != 0)
            return false;
    }
    return json_is_object(inputs);
}

json_t *cache_find(Compilation *compilation, const char *key) {
    const char *folder = cache_folder(compilation->arena);
    if (!folder)
        return NULL;
    const char *path = arena_format(compilation->arena, "%s/%s.json", folder, key);
    json_t *entry = json_load_file(path, 0, NULL), *result = NULL;
    if (inputs_hold(compilation, json_object_get(entry, "inputs"))) {
        result = json_incref(json_object_get(entry, "result"));
        utimensat(AT_FDCWD, path, NULL, 0); // see remove_unused()
    }
    json_decref(entry);
    return result;
}

static bool is_after(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

// A time in the future comes from another machine's clock, and says nothing.
static bool has_changed_since(const char *path, struct timespec started) {
    struct stat file;
    struct timespec now;
    bool is_file = stat(path, &file) == 0 && S_ISREG(file.st_mode);
    clock_gettime(CLOCK_REALTIME, &now);
    return is_file && is_after(file.st_ctim, started) && !is_after(file.st_ctim, now);
}

json_t *cache_record_inputs(const Strings *paths, struct timespec started) {
    Arena *arena = arena_new();
    json_t *inputs = json_object();
    array_each (path, paths)
        if (!json_object_get(inputs, *path) &&
            (json_object_set_new(inputs, *path, json_string(digest_of_path(arena, *path))) != 0 ||
             has_changed_since(*path, started))) {
            json_decref(inputs);
            inputs = NULL;
            break;
        }
    arena_free(arena);
    return inputs;
}

// It touches only what is named as an entry is, since the user may point the cache at any folder.
static void remove_unused(const char *path) {
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        struct stat file;
        if (strspn(name, "0123456789abcdef") == DIGEST_DIGITS &&
            strncmp(name + DIGEST_DIGITS, ".json", strlen(".json")) == 0 &&
            fstatat(dirfd(folder), name, &file, 0) == 0 &&
            time(NULL) - file.st_mtime > (time_t)KEPT_DAYS * DAY_SECONDS)
            unlinkat(dirfd(folder), name, 0);
    }
    if (folder)
        closedir(folder);
}

void cache_store(Compilation *compilation, const char *key, json_t *inputs, json_t *result) {
    Arena *arena = compilation->arena;
    const char *folder = cache_folder(arena);
    json_t *entry = json_pack("{sOsO}", "inputs", inputs, "result", result);
    char *text = json_dumps(entry, JSON_COMPACT);
    Error error = {0};
    if (!folder)
        compilation->cache_trouble = "HOME is not set";
    else if (text && folder_make(arena, folder, &error) &&
             file_write(arena, arena_format(arena, "%s/%s.json", folder, key), text, strlen(text),
                        &error))
        remove_unused(folder);
    else
        compilation->cache_trouble = error.message;
    free(text);
    json_decref(entry);
}
