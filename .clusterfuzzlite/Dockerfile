FROM mambaorg/micromamba:2 AS micromamba

# The tag is base_os_version in project.yaml. Without one, the base has glibc 2.31, and the lock needs 2.34.
FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
COPY . $SRC/lockstep
WORKDIR $SRC/lockstep

# Z3, SPIRV-Tools and the C++ library that they were built with. The compiler is the image's.
ENV LOCKSTEP_PREFIX=/opt/lockstep
RUN micromamba create -y -p $LOCKSTEP_PREFIX --override-channels -c conda-forge -f tools/toolchain/conda.lock.txt
COPY .clusterfuzzlite/build.sh $SRC/
