add_library(machine STATIC machine.c)
target_include_directories(machine PUBLIC .)
target_link_libraries(machine PUBLIC host_probes)

add_executable(host_gpu host_gpu.c)
target_link_libraries(host_gpu PRIVATE machine)
set(PROGRAMS WARPSIGHT=$<TARGET_FILE:warpsight> HOST_GPU=$<TARGET_FILE:host_gpu>)

# Python cannot load a library that was built with a sanitizer.
if(NOT WARPSIGHT_SANITIZE)
  add_library(host_gpu_library MODULE host_gpu.c)
  target_link_libraries(host_gpu_library PRIVATE machine)
  set_target_properties(host_gpu_library PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
  list(APPEND PROGRAMS HOST_GPU_LIBRARY=$<TARGET_FILE:host_gpu_library>)
endif()

file(GLOB CAPTURE_TESTS CONFIGURE_DEPENDS test_*.py)
foreach(source ${CAPTURE_TESTS})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME capture_${name} COMMAND ${PYTHON} -B -m pytest ${source} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(capture_${name} PROPERTIES ENVIRONMENT "${PROGRAMS}")
endforeach()
set_tests_properties(capture_test_ring capture_test_hangs PROPERTIES LABELS threads)
set_tests_properties(capture_test_replay PROPERTIES SKIP_REGULAR_EXPRESSION "WARPSIGHT_CORPUS is not set")
