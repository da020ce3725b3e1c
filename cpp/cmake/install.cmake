# The package that find_package(leaveout) loads.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/leaveout)

write_basic_package_version_file(leaveoutConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS leaveout EXPORT leaveoutTargets COMPONENT engine)
install(DIRECTORY cpp/include/ DESTINATION include COMPONENT engine)
install(EXPORT leaveoutTargets NAMESPACE leaveout:: DESTINATION ${package_folder} COMPONENT engine)
install(FILES cpp/cmake/leaveoutConfig.cmake ${PROJECT_BINARY_DIR}/leaveoutConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT engine)
