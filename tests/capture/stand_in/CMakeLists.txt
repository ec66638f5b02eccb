# The adapter, linked to a stand-in for NVBit and the driver.
add_executable(stand_in_driver EXCLUDE_FROM_ALL driver.cpp nvbit.cpp program.cpp)
target_link_libraries(stand_in_driver PRIVATE nvbit_adapter machine)
target_compile_options(stand_in_driver PRIVATE -Wno-unused-parameter)
target_link_options(stand_in_driver PRIVATE LINKER:--wrap=pthread_create)
set_target_properties(stand_in_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/capture)
