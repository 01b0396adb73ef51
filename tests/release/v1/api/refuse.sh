#!/usr/bin/env bash
# A compiler that compiles nothing.
exit 1
