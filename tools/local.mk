bin_PROGRAMS += tools/warpfold-info
tools_warpfold_info_SOURCES = tools/warpfold-info.c tools/self_check.c tools/self_check.h
tools_warpfold_info_LDADD = libwarpfold.la
dist_man_MANS += tools/warpfold-info.1
