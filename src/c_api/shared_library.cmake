# The shared library: the C API and nothing else, with its own C++ runtime inside.
gpuscope_find_sources(sources "${CMAKE_CURRENT_LIST_DIR}")
add_library(gpuscope_c SHARED)
add_library(gpuscope::c ALIAS gpuscope_c)
gpuscope_configure_target(gpuscope_c)
gpuscope_link_portably(gpuscope_c)
gpuscope_add_sources(gpuscope_c ${sources})
target_include_directories(gpuscope_c INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_libraries(gpuscope_c PRIVATE gpuscope_internals)
set_target_properties(
  gpuscope_c
  PROPERTIES EXPORT_NAME c
             SOVERSION 0
             EXCLUDE_FROM_ALL $<NOT:$<BOOL:${GPUSCOPE_INSTALL}>>
             LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
             RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
             ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# The header is the one list of what is exported.
set(header "${PROJECT_SOURCE_DIR}/include/gpuscope/gpuscope.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
file(READ "${header}" declarations)
string(REGEX MATCHALL "gpuscope_[A-Za-z0-9_]+\\(" exports "${declarations}")
string(REPLACE "(" "" exports "${exports}")

gpuscope_export_only(gpuscope_c gpuscope_c.dll ${exports})
if(WIN32)
  # Named as MSVC expects. MinGW finds it under this name too.
  set_target_properties(gpuscope_c PROPERTIES PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX ".lib")
endif()
