# libwarpsight_trace.so. It is built only when WARPSIGHT_NVBIT names a release of NVBit.
set(WARPSIGHT_NVBIT "" CACHE PATH "The folder of an NVBit release, for the tracing library")
set(WARPSIGHT_CUDA_ARCH all CACHE STRING "The GPUs to build the tracing library for, as nvcc's -arch takes them")
option(WARPSIGHT_MADE_UP_NVBIT "Without NVBit, build the adapter's tests on made-up headers" OFF)
set(STAND_IN ${PROJECT_SOURCE_DIR}/tests/capture/stand_in)
if(NOT WARPSIGHT_NVBIT AND NOT (WARPSIGHT_MADE_UP_NVBIT AND WARPSIGHT_TESTS))
  return()
endif()

# The folder is forgotten, so that the rest of the project still builds.
function(give_up reason)
  unset(WARPSIGHT_NVBIT CACHE)
  unset(WARPSIGHT_MADE_UP_NVBIT CACHE)
  message(FATAL_ERROR "${reason}")
endfunction()

set(NVBIT_CORE ${WARPSIGHT_NVBIT})
if(NOT WARPSIGHT_NVBIT)
  set(NVBIT_CORE ${STAND_IN}/made_up_nvbit)
elseif(EXISTS ${WARPSIGHT_NVBIT}/core/nvbit.h)
  set(NVBIT_CORE ${WARPSIGHT_NVBIT}/core)
endif()
if(WARPSIGHT_NVBIT AND (NOT EXISTS ${NVBIT_CORE}/nvbit.h OR NOT EXISTS ${NVBIT_CORE}/libnvbit.a))
  give_up("${WARPSIGHT_NVBIT} has no core/nvbit.h and core/libnvbit.a. See docs/capture.md.")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${NVBIT_CORE}/nvbit.h)
file(READ ${NVBIT_CORE}/nvbit.h NVBIT_HEADER)
if(NOT NVBIT_HEADER MATCHES "nvbit_dump_cubin")
  give_up("The tracing library needs NVBit 1.7.6 or later.")
endif()

enable_language(CXX)
find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_NVCC_EXECUTABLE
   OR (WARPSIGHT_NVBIT AND (NOT TARGET CUDA::cuda_driver OR NOT TARGET CUDA::cudart_static)))
  give_up("The tracing library needs the CUDA toolkit, 12 or later, with nvcc on the PATH. See docs/capture.md.")
endif()

# The project's warnings are for C, and some mean nothing in C++.
get_directory_property(CXX_OPTIONS COMPILE_OPTIONS)
list(REMOVE_ITEM CXX_OPTIONS -Wstrict-prototypes -Wmissing-prototypes)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${CXX_OPTIONS}")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g")
if(NOT WARPSIGHT_NVBIT)
  set(CMAKE_CXX_FLAGS_RELEASE "-O0") # it is only for tests, and builds in half the time
endif()
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

add_library(nvbit_adapter OBJECT EXCLUDE_FROM_ALL callbacks.cpp calls.cpp code.cpp context.cpp driver.cpp
                                                  probe_switch.cpp tma.cpp unloading.cpp)
target_compile_features(nvbit_adapter PUBLIC cxx_std_17)
target_include_directories(nvbit_adapter SYSTEM PUBLIC ${NVBIT_CORE})
target_link_libraries(nvbit_adapter PUBLIC tracer)
set_target_properties(nvbit_adapter PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
if(NVBIT_HEADER MATCHES "nvbit_parse_tma_transfer_info")
  target_compile_definitions(nvbit_adapter PUBLIC NVBIT_HAS_TMA)
endif()
if(NVBIT_HEADER MATCHES "nvbit_set_tool_thread *\\(")
  target_compile_definitions(nvbit_adapter PUBLIC NVBIT_HAS_THREAD_KEYS)
endif()
if(WARPSIGHT_TESTS)
  add_subdirectory(${STAND_IN} stand_in)
endif()
if(NOT WARPSIGHT_NVBIT)
  target_include_directories(nvbit_adapter SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  return()
endif()

# The flags are those that NVBit asks for. Without the probes' flags, nvcc silently drops them.
set(NVCC ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -arch=${WARPSIGHT_CUDA_ARCH} -Wno-deprecated-gpu-targets --threads 0
         -Xcompiler -fPIC)
file(STRINGS probe_flags.txt PROBE_FLAGS)
if(CUDAToolkit_VERSION VERSION_LESS 12.3)
  list(APPEND PROBE_FLAGS -maxrregcount=24)
endif()
set(PROBES ${PROJECT_SOURCE_DIR}/capture/instr)
file(CONFIGURE OUTPUT nvcc_command.txt CONTENT "${NVCC} ${PROBE_FLAGS} ${NVBIT_CORE}\n") # changes when they do
set(COMMAND_FILE ${CMAKE_CURRENT_BINARY_DIR}/nvcc_command.txt)
add_custom_command(OUTPUT probes.o COMMAND ${NVCC} ${PROBE_FLAGS} -x cu -c ${PROBES}/probes.c -o probes.o
                   DEPENDS ${PROBES}/probes.c ${PROBES}/probes.h ${PROBES}/ring.h ${PROBES}/warp_device.h ${COMMAND_FILE})
add_custom_command(OUTPUT tool.o device_link.o
                   COMMAND ${NVCC} -dc -Xptxas -cloning=no -I${NVBIT_CORE} ${CMAKE_CURRENT_SOURCE_DIR}/tool.cu -o tool.o
                   COMMAND ${NVCC} -dlink tool.o ${NVBIT_CORE}/libnvbit.a -o device_link.o DEPENDS tool.cu ${COMMAND_FILE})

add_library(warpsight_trace MODULE probes.o tool.o device_link.o)
target_link_libraries(warpsight_trace PRIVATE nvbit_adapter ${NVBIT_CORE}/libnvbit.a CUDA::cudart_static CUDA::cuda_driver)
target_link_options(warpsight_trace PRIVATE LINKER:--as-needed LINKER:-z,defs LINKER:-z,nodelete)
# With a run path, it would load the toolkit's stub in place of the driver.
set_target_properties(warpsight_trace PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINKER_LANGUAGE CXX
                                                 SKIP_BUILD_RPATH ON)
install(TARGETS warpsight_trace LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/warpsight COMPONENT capture OPTIONAL)
