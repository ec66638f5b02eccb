# Runs on the staged files. Debian's zsh looks in a folder of its own, and its manuals are compressed.
if(CPACK_GENERATOR STREQUAL DEB)
  set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
  file(RENAME ${share}/doc/warpsight/LICENSE ${share}/doc/warpsight/copyright)
  if(EXISTS ${share}/zsh)
    file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
    execute_process(COMMAND gzip -9n ${share}/man/man1/warpsight.1)
  endif()
endif()
