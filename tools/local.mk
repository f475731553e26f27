bin_PROGRAMS += tools/warpfold-info
tools_warpfold_info_SOURCES = tools/warpfold-info.c tools/self_check.c tools/self_check.h
tools_warpfold_info_LDADD = libwarpfold.la
dist_man_MANS += tools/warpfold-info.1

## Preloaded by the test, to show that --check notices a wrong result.
check_LTLIBRARIES += tests/programs/wrong_bit.la
tests_programs_wrong_bit_la_LDFLAGS = -module -shared -avoid-version -rpath /nowhere
tests_programs_wrong_bit_la_SOURCES = tests/programs/wrong_bit.c
tests_programs_wrong_bit_la_LIBADD = -ldl
TESTS += tests/programs/info.sh
