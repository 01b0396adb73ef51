// Precompiled for every test.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <expected>
#include <filesystem>
#include <functional>
#include <span>
#include <unordered_map>
#include <unordered_set>
