language: c++
sanitizers:
  - address
  - undefined
fuzzing_engines:
  - libfuzzer
  - afl
