# What `cmake --install` and the Debian package hold.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(staging ${PROJECT_BINARY_DIR}/installed)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/temper)

install(TARGETS temper EXPORT temperTargets)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES tools/spark_merge.py DESTINATION ${CMAKE_INSTALL_DATADIR}/temper)

# The stand-ins' links are relative, so that an installation can be moved.
file(RELATIVE_PATH program ${CMAKE_INSTALL_FULL_LIBEXECDIR}/temper
  ${CMAKE_INSTALL_FULL_BINDIR}/temper)
file(GLOB stand_ins RELATIVE ${PROJECT_BINARY_DIR}/libexec ${PROJECT_BINARY_DIR}/libexec/temper/*)
file(MAKE_DIRECTORY ${staging}/temper)
foreach(link IN LISTS stand_ins)
  file(CREATE_LINK ${program} ${staging}/${link} SYMBOLIC)
endforeach()
install(DIRECTORY ${staging}/temper DESTINATION ${CMAKE_INSTALL_LIBEXECDIR})

function(temper_install_generated kind name destination)
  add_custom_command(OUTPUT ${staging}/${name}
    COMMAND temper generate ${kind} -o ${staging}/${name} DEPENDS temper VERBATIM)
  target_sources(temper_pages PRIVATE ${staging}/${name})
  install(FILES ${staging}/${name} DESTINATION ${destination})
endfunction()

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_target(temper_pages ALL)
  temper_install_generated(man temper.1 ${CMAKE_INSTALL_MANDIR}/man1)
  temper_install_generated(bash temper.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  temper_install_generated(zsh _temper ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
  temper_install_generated(fish temper.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endif()

install(EXPORT temperTargets NAMESPACE temper:: DESTINATION ${package_folder})
write_basic_package_version_file(${staging}/temperConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES cmake/package/temperConfig.cmake ${staging}/temperConfigVersion.cmake
  DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The temper maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "makes Linux programs faster from how they really run")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "temper records branch profiles, with or without a hardware branch recorder.
From them it rewrites ELF binaries into a faster layout, feeds GCC's and
Clang's AutoFDO, and shows where code is hot.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/package/DebianLayout.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
