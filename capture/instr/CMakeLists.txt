# The tracer's core. As an archive, it brings into the traced process only the objects of `core` that it uses.
file(GLOB TRACER_SOURCES CONFIGURE_DEPENDS *.c)
list(FILTER TRACER_SOURCES EXCLUDE REGEX "/probes\\.c$")
add_library(tracer STATIC EXCLUDE_FROM_ALL ${TRACER_SOURCES})
target_include_directories(tracer PUBLIC .)
target_link_libraries(tracer PUBLIC core ${CMAKE_DL_LIBS})

# The probes for host threads, which stand in for warps in the tests and the benchmark.
add_library(host_probes STATIC EXCLUDE_FROM_ALL probes.c)
target_link_libraries(host_probes PUBLIC tracer)

add_executable(bench_ring EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/ring.c)
target_link_libraries(bench_ring PRIVATE host_probes)
