gpuscope_find_sources(sources "${CMAKE_CURRENT_SOURCE_DIR}")
gpuscope_add_stand_in(stand_in_cupti libcupti.so.13 cupti64_2025.3.1.dll ${sources})
