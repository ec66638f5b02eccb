# Compiles the report's page into the library.
file(GLOB PAGE_FILES CONFIGURE_DEPENDS web/page.html web/styles/*.css web/src/*.js)
add_custom_command(
  OUTPUT ${PROJECT_BINARY_DIR}/page_files.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${PROJECT_BINARY_DIR}/page_files.c -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  DEPENDS ${PAGE_FILES} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake)
target_sources(core PRIVATE ${PROJECT_BINARY_DIR}/page_files.c)
