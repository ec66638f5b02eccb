# The C library for others' programs. Its files find one another by relative paths, so the tree can be moved.
include(CMakePackageConfigHelpers)

set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_link_options(library PRIVATE LINKER:--version-script=${exports})
set_target_properties(library PROPERTIES LINK_DEPENDS ${exports} EXPORT_NAME warpsight
                      INTERFACE_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
add_library(warpsight::warpsight ALIAS library)
install(TARGETS library EXPORT warpsight INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/warpsight TYPE INCLUDE)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/warpsight)
install(EXPORT warpsight NAMESPACE warpsight:: FILE warpsightConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${generated}/warpsightConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/warpsightConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH INCLUDEDIR_FROM_LIBDIR ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/warpsight.pc.in ${generated}/warpsight.pc @ONLY)
install(FILES ${generated}/warpsight.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
