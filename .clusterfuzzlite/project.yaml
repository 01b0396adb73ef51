base_os_version: ubuntu-24-04
language: c++
sanitizers:
  - address
  - undefined
fuzzing_engines:
  - libfuzzer
  - afl
