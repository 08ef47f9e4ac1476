sluice_add_test_folder(dsl)
file(GLOB random_sources CONFIGURE_DEPENDS random/*.cpp)
target_sources(dsl_tests PRIVATE ${random_sources})
