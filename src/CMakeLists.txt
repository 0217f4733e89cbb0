add_library(gpuscope STATIC)
add_library(gpuscope::gpuscope ALIAS gpuscope)
gpuscope_configure_target(gpuscope)
set_target_properties(gpuscope PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" CXX_VISIBILITY_PRESET hidden
                                          VISIBILITY_INLINES_HIDDEN ON)

gpuscope_find_sources(sources "${CMAKE_CURRENT_SOURCE_DIR}")
gpuscope_add_sources(gpuscope ${sources})
gpuscope_embed_each(gpuscope "${PROJECT_SOURCE_DIR}/data")
# It alone turns fmt's header-only mode on.
set_source_files_properties(support/format.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# In a unity file GCC stops inlining the JSON lexer, and reading a recording takes a fifth longer.
set_source_files_properties(snapshot/snapshot_parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# At -O2 the lexer makes two calls for each byte, and takes a quarter longer.
if(NOT MSVC)
  set_source_files_properties(snapshot/snapshot_parser.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
endif()
gpuscope_add_zlib(gpuscope)
# Objects of their own, so that zlib and the CSV reader stay out of the injected library, on Windows too.
set_source_files_properties(platform/gzip.cpp snapshot/reader.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The headers under src/, for the program, the tests and the benchmarks.
add_library(gpuscope_internals INTERFACE)
target_include_directories(gpuscope_internals INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(gpuscope_internals INTERFACE gpuscope_fmt_headers)

target_compile_features(gpuscope PUBLIC cxx_std_17)
target_compile_definitions(gpuscope PRIVATE GPUSCOPE_VERSION="${PROJECT_VERSION}")
target_include_directories(gpuscope PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                           PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(gpuscope PUBLIC Threads::Threads ${CMAKE_DL_LIBS}
                      PRIVATE $<BUILD_INTERFACE:gpuscope_fmt_headers> $<BUILD_INTERFACE:gpuscope_json_headers>
                              $<BUILD_INTERFACE:gpuscope_utf8cpp_headers>)

gpuscope_library_with_own_runtime(library)
target_link_libraries(gpuscope_internals INTERFACE ${library})

include(c_api/shared_library.cmake)
