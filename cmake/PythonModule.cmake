# warpsight._native. It is built for pip; otherwise the target is there only for linters and editors.
if(SKBUILD)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
elseif(WARPSIGHT_TESTS AND PYTHON_INCLUDE AND NOT CMAKE_CROSSCOMPILING)
  # The headers that the recorder found will do.
  add_library(Python::Module INTERFACE IMPORTED)
  target_include_directories(Python::Module INTERFACE ${PYTHON_INCLUDE})
else()
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS python/native/*.c)
add_library(python_module MODULE EXCLUDE_FROM_ALL ${sources})
target_link_libraries(python_module PRIVATE core Python::Module)
# One build serves every later Python. Each of the module's functions is handed the module, which none needs.
target_compile_definitions(python_module PRIVATE Py_LIMITED_API=0x030A0000)
target_compile_options(python_module PRIVATE -Wno-unused-parameter)
target_link_options(python_module PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/python/native/exports.map)
set_target_properties(python_module PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so)
if(SKBUILD)
  set_target_properties(python_module PROPERTIES EXCLUDE_FROM_ALL OFF)
  install(TARGETS python_module DESTINATION ${SKBUILD_PLATLIB_DIR}/warpsight)
endif()
