pkg_check_modules(TEST_LIBRARIES REQUIRED IMPORTED_TARGET cmocka jansson)

file(GLOB UNIT_TESTS CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${UNIT_TESTS})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  # The tests of the public interface see only what a user's program sees.
  if(name MATCHES "^test_api")
    target_link_libraries(${name} PRIVATE library)
  else()
    target_link_libraries(${name} PRIVATE core_archive)
  endif()
  target_link_libraries(${name} PRIVATE PkgConfig::TEST_LIBRARIES)
  target_compile_options(${name} PRIVATE -Wno-conversion -Wno-unused-parameter)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
set_tests_properties(test_pipeline test_api_any_split test_api_sql PROPERTIES LABELS threads)

# Sanitizers have allocators of their own, and need more address space than the tests of limits allow.
if(NOT WARPSIGHT_SANITIZE)
  add_library(failing_allocator MODULE unit/failing_allocator.c)
  set_target_properties(failing_allocator PROPERTIES C_VISIBILITY_PRESET default INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
endif()

add_library(core_archive STATIC)
target_link_libraries(core_archive PUBLIC core)

# The python3 that comes first on the PATH may not be the one that the system's packages are for.
foreach(candidate /usr/bin/python3 python3)
  execute_process(COMMAND ${candidate} -c "import pytest, jsonschema" RESULT_VARIABLE lacks_modules ERROR_QUIET)
  set(PYTHON ${candidate})
  if(NOT lacks_modules)
    break()
  endif()
endforeach()

file(GLOB CLI_TESTS CONFIGURE_DEPENDS cli/test_*.py)
if(WARPSIGHT_SANITIZE)
  list(FILTER CLI_TESTS EXCLUDE REGEX "test_scarcity")
endif()
foreach(source ${CLI_TESTS})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME cli_${name} COMMAND ${PYTHON} -B -m pytest ${source} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(cli_${name} PROPERTIES ENVIRONMENT WARPSIGHT=$<TARGET_FILE:warpsight>)
endforeach()
set_tests_properties(cli_test_parallel PROPERTIES LABELS threads)
set_tests_properties(cli_test_corpus PROPERTIES SKIP_REGULAR_EXPRESSION "WARPSIGHT_CORPUS is not set")

add_subdirectory(capture)
