# The targets for the benchmarks, which the top Makefile includes.

# These suites have a program of their own name, and the others run `jobs`.
OWN_PROGRAM = spelling windows logs decision_support decision_support_parquet parquet group_by web_analytics
SUITE_NAMES = $(SUITES:projection_parquet=decision_support_parquet) $(if $(filter slow_store,$(SUITES)),decision_support_parquet)
BENCH_PROGRAMS = $(if $(filter-out $(OWN_PROGRAM),$(SUITE_NAMES)),jobs) $(filter $(subst all,%,$(SUITE_NAMES)),$(OWN_PROGRAM))
CHECK_BENCH = python3 bench/driver --bin build/test/bench --data build/test/bench-data --out build/test/bench-results \
  --runs 1 --memory ample

# The benchmark on a sliver of data: its results are checked, and its times mean nothing.
# The queries have a scale at which none of their results is empty, null or zero.
test-bench: install-conda
	@scripts/install-deps test micro
	$(call build,test,bench_jobs bench_spelling bench_windows bench_logs bench_parquet bench_decision_support bench_micro,$(PARQUET))
	$(CHECK_BENCH) --scale 0.001 --peers duckdb --suites jobs cliffs tiny spelling windows logs parquet
	$(CHECK_BENCH) --scale 0.016 --peers --suites decision_support

bench: $(if $(filter %parquet group_by web_analytics,$(BENCH_PROGRAMS)),install-conda)
	@scripts/install-deps test
	$(call build,release,$(BENCH_PROGRAMS:%=bench_%),$(PARQUET))
	python3 bench/driver --scale $(SCALE) --suites $(SUITES) $(if $(BENCH_JOBS),--jobs $(BENCH_JOBS)) $(BENCH_FLAGS)

bench-micro:
	@scripts/install-deps test micro
	$(call build,release,bench_micro)
	build/release/bench/micro $(BENCH_FLAGS)
