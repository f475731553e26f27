## The Check suite, under HAVE_TEST_LIBS.
