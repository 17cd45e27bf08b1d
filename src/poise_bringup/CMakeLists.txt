cmake_minimum_required(VERSION 3.20)
project(poise_bringup NONE)

find_package(ament_cmake REQUIRED)

# By its real path, because a workspace may hold only a link to this folder.
file(REAL_PATH "${CMAKE_CURRENT_SOURCE_DIR}" here)
get_filename_component(repository "${here}/../.." ABSOLUTE)
install(
  DIRECTORY "${repository}/launch" "${repository}/urdf" "${repository}/config"
  DESTINATION share/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE
)

ament_package()
