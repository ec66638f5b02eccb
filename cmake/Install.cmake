# What is installed, and the packages that are made of it.
option(WARPSIGHT_CUTRACER_LINK "Also install the program under the name cutracer" OFF)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

install(TARGETS warpsight)
if(WARPSIGHT_CUTRACER_LINK)
  install(FILES ${PROJECT_BINARY_DIR}/cutracer TYPE BIN)
endif()

# The program writes these itself, so a cross-build has them only if it has an emulator.
function(install_output name folder)
  add_custom_command(TARGET warpsight POST_BUILD COMMAND warpsight ${ARGN} > ${generated}/${name})
  install(FILES ${generated}/${name} DESTINATION ${folder})
endfunction()
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  install_output(warpsight.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
  install_output(warpsight ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completions bash)
  install_output(_warpsight ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completions zsh)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/PythonModule.cmake)
if(SKBUILD)
  # The module holds the library's code, so a wheel needs no more.
  set_target_properties(library PROPERTIES EXCLUDE_FROM_ALL ON)
  string(REPLACE " -g" "" CMAKE_C_FLAGS_RELEASE ${CMAKE_C_FLAGS_RELEASE}) # its files are stripped
else()
  include(${CMAKE_CURRENT_LIST_DIR}/Library.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/Debian.cmake)
endif()
