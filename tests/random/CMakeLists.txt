# The steps are a library, since tests/spark runs them on a cluster too.
file(GLOB step_sources CONFIGURE_DEPENDS *_steps.cpp)
add_library(sluice_random_steps OBJECT ${step_sources})
target_link_libraries(sluice_random_steps PUBLIC sluice_test_support)
target_precompile_headers(sluice_random_steps REUSE_FROM sluice_test_headers)

add_library(sluice_random_check OBJECT check.cpp)
target_link_libraries(sluice_random_check PUBLIC sluice_test_support)
target_precompile_headers(sluice_random_check REUSE_FROM sluice_test_headers)

sluice_add_test_folder(random)
target_link_libraries(random_tests PRIVATE sluice_random_steps sluice_random_check)
