// Runs file tests of the passes in the registry.
#include "passes/registry.h"
#include "tools/filetest/file_test.h"

int main(int argc, char** argv) { return lockstep::file_test_main(argc, argv, lockstep::passes::all_passes()); }
