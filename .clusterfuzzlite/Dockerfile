FROM mambaorg/micromamba:2 AS micromamba

FROM gcr.io/oss-fuzz-base/base-builder
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
COPY . $SRC/lockstep
WORKDIR $SRC/lockstep

# Z3, SPIRV-Tools and the C++ library that they were built with. The compiler is the image's.
ENV LOCKSTEP_PREFIX=/opt/lockstep
RUN micromamba create -y -p $LOCKSTEP_PREFIX -c conda-forge -f tools/toolchain/conda.lock.txt
COPY .clusterfuzzlite/build.sh $SRC/
