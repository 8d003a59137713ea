// cmocka, with the headers that it needs before it, and the macros that the unit tests share.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define TEST(name) static void name(void **state __attribute__((unused)))
#define CALL(call) assert_int_equal(call, PETSC_SUCCESS)
