// Runs file tests of the passes in the registry.
#include "app/filetest/file_test.h"
#include "passes/registry.h"

int main(int argc, char** argv) { return lockstep::file_test_main(argc, argv, lockstep::passes::all_passes()); }
