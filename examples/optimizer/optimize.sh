#!/bin/sh
# optimize.sh IN OUT: stands for your optimizer.
exec spirv-opt -O "$1" -o "$2"
