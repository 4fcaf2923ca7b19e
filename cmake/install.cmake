# What `cmake --install` copies, and the Debian packages of the same files.
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME berth)

# The program prints its own manual page and completions.
add_custom_command(OUTPUT berth.1.gz berth.bash berth.zsh
                   COMMAND berth man > berth.1
                   COMMAND gzip -9nf berth.1
                   COMMAND berth completion bash > berth.bash
                   COMMAND berth completion zsh > berth.zsh
                   DEPENDS berth)
add_custom_target(manual ALL DEPENDS berth.1.gz berth.bash berth.zsh)

set(share ${CMAKE_INSTALL_DATADIR})
install(TARGETS berth)
install(FILES ${CMAKE_BINARY_DIR}/berth.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_BINARY_DIR}/berth.bash DESTINATION ${share}/bash-completion/completions RENAME berth)
# zsh looks in site-functions under /usr/local, but Debian's looks in vendor-completions under /usr.
install(CODE "
    set(zsh_folder site-functions)
    if(CMAKE_INSTALL_PREFIX MATCHES \"(^|/_CPack_Packages/.*)/usr$\")
        set(zsh_folder vendor-completions)
    endif()")
install(FILES ${CMAKE_BINARY_DIR}/berth.zsh DESTINATION ${share}/zsh/\${zsh_folder} RENAME _berth)
install(DIRECTORY deploy/systemd/ DESTINATION lib/systemd/system FILES_MATCHING PATTERN *.service)
install(FILES deploy/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME berth.conf)
install(FILES deploy/prometheus/alerts.yml deploy/grafana/berth.json DESTINATION ${share}/berth)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS)

# Slurm's commands would hide those of a Slurm on the same machine, so they come only with `--component slurm`.
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/slurm-links)
foreach(name sbatch srun salloc squeue scancel sacct sinfo scontrol sacctmgr sshare)
    file(CREATE_LINK berth ${CMAKE_BINARY_DIR}/slurm-links/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${CMAKE_BINARY_DIR}/slurm-links/ TYPE BIN COMPONENT slurm EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Berth maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "cluster scheduler for batch jobs and services")
set(CPACK_DEBIAN_BERTH_DESCRIPTION "Berth shares a fleet of machines fairly among teams. One program is its
server, the agent on each node, and the client.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)

set(CPACK_DEBIAN_BERTH_PACKAGE_NAME berth)
set(CPACK_DEBIAN_BERTH_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_BERTH_PACKAGE_DEPENDS tzdata)
# Only a server that keeps its own Redis needs one, and only a node that runs images needs the last two.
set(CPACK_DEBIAN_BERTH_PACKAGE_RECOMMENDS "redis-server (>= 5:7.0), ca-certificates, skopeo, umoci")
file(GLOB CPACK_DEBIAN_BERTH_PACKAGE_CONTROL_EXTRA deploy/debian/*)

set(CPACK_DEBIAN_SLURM_DESCRIPTION "Slurm's commands for Berth: sbatch, srun, salloc, squeue, scancel, sacct, sinfo,
scontrol, sacctmgr and sshare, as links to its one program.")
set(CPACK_DEBIAN_SLURM_PACKAGE_ARCHITECTURE all)
set(CPACK_DEBIAN_SLURM_PACKAGE_DEPENDS "berth (>= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_SLURM_PACKAGE_CONFLICTS "slurm-client, slurm-client-emulator")
include(CPack)
