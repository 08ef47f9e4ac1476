# sluice-submit and its driver. They are built and installed only where there are a Spark and a JDK.
set(SLUICE_SPARK_HOME "" CACHE PATH "The Spark to build sluice-submit against; empty for $SPARK_HOME")
set(spark_home "${SLUICE_SPARK_HOME}")
if(NOT spark_home)
  set(spark_home "$ENV{SPARK_HOME}")
endif()
find_package(Java 17 QUIET COMPONENTS Development)
if(NOT spark_home OR NOT EXISTS "${spark_home}/jars" OR NOT Java_FOUND)
  if(SLUICE_SPARK_HOME)
    message(FATAL_ERROR "sluice-submit needs a JDK 17 or later, and Spark's jars in ${SLUICE_SPARK_HOME}/jars")
  endif()
  return()
endif()

set(launcher ${PROJECT_BINARY_DIR}/bin/sluice-submit)
set(jar ${PROJECT_BINARY_DIR}/share/sluice/sluice-spark.jar)
file(GLOB_RECURSE java_sources CONFIGURE_DEPENDS java/*.java)
add_custom_command(OUTPUT ${launcher} ${jar}
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/build-launcher.sh ${spark_home} ${PROJECT_BINARY_DIR}
  DEPENDS build-launcher.sh sluice-submit.sh ${java_sources}
  VERBATIM)
add_custom_target(sluice_submit ALL DEPENDS ${launcher} ${jar})

if(SLUICE_INSTALL)
  # The launcher finds the jar from its own place, so neither follows GNUInstallDirs.
  install(PROGRAMS ${launcher} DESTINATION bin)
  install(FILES ${jar} DESTINATION share/sluice)
endif()
