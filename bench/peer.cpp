// The yardstick: the least that a program could do with each input. Each mode prints one number.
//   peer kernels TRACE.json    the summed time of the kernels, in microseconds (On-Demand; one document, one thread)
//   peer parse TRACE.ndjson    the number of lines, each parsed whole (DOM; all cores)
//   peer count TRACE.ndjson    the number of records, counted by warp (On-Demand; all cores)
//   peer scan TRACE.sqlite     the number of rows, with every value of every table fetched (SQLite)
#include <fcntl.h>
#include <sched.h>
#include <simdjson.h>
#include <sqlite3.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <atomic>
#include <cstdio>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <vector>

namespace {

constexpr size_t BATCH_BYTES = 256 << 10; // stays in the cache, as our own blocks do

// Mapped over a larger blank range, which supplies the padding that simdjson reads past the end.
std::string_view map_file(const char *path) {
    struct stat about;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &about)) return {};
    size_t size = static_cast<size_t>(about.st_size);
    void *range = mmap(nullptr, size + simdjson::SIMDJSON_PADDING, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (range == MAP_FAILED || mmap(range, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) == MAP_FAILED) return {};
    return {static_cast<const char *>(range), size};
}

double kernel_time(std::string_view text) {
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document trace =
        parser.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING);
    double sum = 0;
    for (simdjson::ondemand::object event : trace["traceEvents"]) {
        std::string_view category;
        if (!event["cat"].get(category) && category == "kernel") sum += double(event["dur"]);
    }
    return sum;
}

size_t parse_lines(std::string_view text) {
    simdjson::dom::parser parser;
    parser.threaded = false;
    size_t lines = 0;
    simdjson::dom::document_stream documents = parser.parse_many(text.data(), text.size(), BATCH_BYTES);
    for (auto line : documents)
        lines += !line.error();
    return lines;
}

size_t count_by_warp(std::string_view text) {
    simdjson::ondemand::parser parser;
    parser.threaded = false;
    std::unordered_map<uint64_t, size_t> counts;
    simdjson::ondemand::document_stream lines = parser.iterate_many(text.data(), text.size(), BATCH_BYTES);
    for (auto line : lines) {
        uint64_t warp;
        if (!line["warp"].get(warp)) counts[warp]++;
    }
    size_t records = 0;
    for (auto [warp, count] : counts)
        records += count;
    return records;
}

size_t on_all_cores(std::string_view text, size_t (*work)(std::string_view)) {
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    std::atomic<size_t> total{0};
    std::vector<std::thread> threads;
    for (int left = CPU_COUNT(&cores); left && !text.empty(); left--) {
        size_t length = std::min(text.find('\n', text.size() / left), text.size() - 1) + 1;
        threads.emplace_back([&total, work, part = text.substr(0, length)] { total += work(part); });
        text.remove_prefix(length);
    }
    for (std::thread &thread : threads)
        thread.join();
    return total;
}

size_t scan_tables(const char *path) {
    sqlite3 *database;
    sqlite3_stmt *tables, *rows;
    size_t count = 0;
    sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
    sqlite3_prepare_v2(database, "SELECT 'SELECT * FROM ' || name FROM sqlite_master WHERE name != 'StringIds'", -1,
                       &tables, nullptr);
    while (sqlite3_step(tables) == SQLITE_ROW) {
        sqlite3_prepare_v2(database, reinterpret_cast<const char *>(sqlite3_column_text(tables, 0)), -1, &rows,
                           nullptr);
        for (int columns = sqlite3_column_count(rows); sqlite3_step(rows) == SQLITE_ROW; count++)
            for (int column = 0; column < columns; column++)
                sqlite3_column_value(rows, column);
        sqlite3_finalize(rows);
    }
    return count;
}

} // namespace

int main(int argc, char **argv) {
    std::string_view mode = argc == 3 ? argv[1] : "", text = argc == 3 ? map_file(argv[2]) : "";
    if (text.empty()) return std::fputs("usage: peer kernels|parse|count|scan FILE\n", stderr), 2;
    if (mode == "kernels")
        std::printf("%.0f\n", kernel_time(text));
    else if (mode == "scan")
        std::printf("%zu\n", scan_tables(argv[2]));
    else
        std::printf("%zu\n", on_all_cores(text, mode == "parse" ? parse_lines : count_by_warp));
}
