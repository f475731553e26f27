libwarpfold_la_SOURCES +=
