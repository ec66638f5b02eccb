# What `warpsight record` loads into the traced program. A source whose headers are missing is left out.
option(WARPSIGHT_RECORD_PYTHON "Record Python calls and PyTorch operators" ON)
option(WARPSIGHT_RECORD_NVTX "Record NVTX ranges" ON)
option(WARPSIGHT_RECORD_CUDA "Record CUDA calls and device work" ON)

# The traced program is not built with a sanitizer, so these cannot be.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
  get_directory_property(options ${property})
  list(FILTER options EXCLUDE REGEX "sanitize")
  set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()

add_compile_options(-fno-plt) # the hooks are little more than a few calls into other libraries

find_program(NVCC_PROGRAM nvcc)
if(NVCC_PROGRAM)
  get_filename_component(toolkit ${NVCC_PROGRAM} REALPATH)
  get_filename_component(toolkit ${toolkit}/../.. ABSOLUTE)
endif()
set(roots ${CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH} ${toolkit} /usr/local/cuda)
set(suffixes include extras/CUPTI/include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
find_path(NVTX_INCLUDE nvtx3/nvToolsExt.h HINTS ${roots} PATH_SUFFIXES ${suffixes})
find_path(CUPTI_INCLUDE cupti_activity.h HINTS ${roots} PATH_SUFFIXES ${suffixes})
find_path(CUDA_INCLUDE cuda.h HINTS ${roots} PATH_SUFFIXES ${suffixes})

# The headers of any Python from 3.10 on serve all of them. The system's come first, then those of `python3`, then pip's.
execute_process(COMMAND python3 -c "import sys; print(sys.base_prefix, end='')" OUTPUT_VARIABLE prefix ERROR_QUIET)
foreach(minor RANGE 10 20)
  find_path(PYTHON_INCLUDE Python.h PATHS /usr/include /usr/local/include ${prefix}/include ${Python_INCLUDE_DIR}
            PATH_SUFFIXES python3.${minor} NO_DEFAULT_PATH)
endforeach()

set(shared ${PROJECT_SOURCE_DIR}/src)
set(installed ${CMAKE_INSTALL_LIBDIR}/warpsight)
set(base arena.c array.c buffer.c map.c pages.c symbols.c text.c)
list(TRANSFORM base PREPEND ${shared}/base/)
add_library(recorder SHARED clock.c interface.c linker.c rank.c recorder.c torch.c torch_inputs.c torch_memory.c
            ${shared}/record/session.c ${shared}/record/writer.c ${base})
target_include_directories(recorder PUBLIC . ${shared} PRIVATE ${XXHASH_INCLUDE})
target_link_libraries(recorder PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(recorder PRIVATE LINKER:-z,nodelete LINKER:-z,defs)
set_target_properties(recorder PROPERTIES OUTPUT_NAME warpsight_record LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS recorder DESTINATION ${installed})
add_dependencies(warpsight recorder)
target_link_libraries(warpsight PRIVATE ${CMAKE_DL_LIBS})

function(build_source name)
  target_compile_definitions(recorder PRIVATE WITH_${name})
  target_compile_definitions(commands PRIVATE WITH_${name})
endfunction()

if(WARPSIGHT_RECORD_NVTX AND NVTX_INCLUDE)
  build_source(NVTX)
  target_sources(recorder PRIVATE nvtx.c nvtx_payload.c)
  target_include_directories(recorder SYSTEM PRIVATE ${NVTX_INCLUDE})
endif()

# An older toolkit must not fail the build.
if(CUPTI_INCLUDE AND CUDA_INCLUDE)
  file(STRINGS ${CUDA_INCLUDE}/cuda.h is_known_cuda REGEX "^#define CUDA_VERSION +1[23][0-9][0-9][0-9]")
endif()
if(WARPSIGHT_RECORD_CUDA AND is_known_cuda)
  build_source(CUPTI)
  target_sources(recorder PRIVATE cuda.c cupti_library.c cupti_records.c sudden_exits.c)
  target_include_directories(recorder SYSTEM BEFORE PRIVATE ${CUPTI_INCLUDE} ${CUDA_INCLUDE})
endif()

if(WARPSIGHT_RECORD_PYTHON AND PYTHON_INCLUDE)
  build_source(PYTHON)
  set(folder ${PROJECT_BINARY_DIR}/record_python)
  add_library(python_recorder MODULE python/calls.c python/codes.c python/evaluation.c python/garbage.c
              python/module.c python/monitoring.c python/profile_hook.c ${base})
  target_include_directories(python_recorder PRIVATE ${XXHASH_INCLUDE})
  target_include_directories(python_recorder SYSTEM PRIVATE ${PYTHON_INCLUDE})
  target_link_libraries(python_recorder PRIVATE recorder Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(python_recorder PROPERTIES PREFIX "" OUTPUT_NAME _warpsight_recorder SUFFIX .abi3.so
                        LIBRARY_OUTPUT_DIRECTORY ${folder} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/..)
  foreach(script sitecustomize.py warpsight_recorder.py)
    configure_file(python/${script} ${folder}/${script} COPYONLY)
    install(FILES python/${script} DESTINATION ${installed}/record_python)
  endforeach()
  install(TARGETS python_recorder DESTINATION ${installed}/record_python)
  add_dependencies(warpsight python_recorder)
endif()
