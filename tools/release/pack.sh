#!/usr/bin/env bash
# pack.sh OUT PREFIX LICENSE TOOL ENGINE...: packs the tool, the fuzz engines and the toolchain's libraries that they load,
# with a Bazel module and a CMake package. The other files are found from LICENSE, which is at the top of the source.
set -euo pipefail
out=$1 prefix=$2 licence=$3 tool=$4
shift 4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
top=$("$tool" --version | tr ' ' -)
root=$scratch/$top
mkdir -p "$root"/{bin/engines,lib,notices}
install -m 755 "$tool" "$root/bin/lockstep"
install -m 755 "$@" "$root/bin/engines"
install -m 644 "$licence" "$root/LICENSE"
source=$(dirname "$licence") version=${top#lockstep-}
install -m 644 "$source/CHANGELOG.md" "$source/tools/release/defs.bzl" "$root"

printf 'module(\n    name = "lockstep",\n    version = "%s",\n)\n' "$version" >"$root/MODULE.bazel"
install -m 644 "$source/tools/release/tarball.BUILD" "$root/BUILD.bazel"
install -m 644 -D -t "$root/tools/bazel" "$source"/tools/bazel/{script_test,tool_tests}.bzl
install -m 755 "$source/tools/bazel/tool_test.sh" "$root/tools/bazel"
echo 'exports_files(["tool_test.sh"])' >"$root/tools/bazel/BUILD.bazel"

install -m 644 -D -t "$root/lib/cmake/Lockstep" "$source"/tools/release/LockstepConfig{,Version}.cmake
sed -i "s/@VERSION@/$version/" "$root/lib/cmake/Lockstep/LockstepConfigVersion.cmake"

# notice NAME FILE...: the terms of one bundled component.
notice() {
  mkdir -p "$root/notices/$1"
  cp -rL "${@:2}" "$root/notices/$1"
}
package_notice() { notice "$1" "$prefix/share/lockstep/licences/$1"-[0-9]*/*; }

# Those that the tool loads on first use, and all that it, they and the engines are linked to.
libraries() {
  local lazy
  mapfile -t lazy < <(find "$prefix/lib" -maxdepth 1 -regextype egrep -regex '.*/lib(crypto|glslang[a-z-]*)\.so\.[0-9]+' -o -name libSPIRV-Tools.so)
  printf '%s\n' "${lazy[@]}"
  ldd "$root/bin/lockstep" "$root"/bin/engines/* "${lazy[@]}" | awk -v prefix="$prefix/" 'index($3, prefix) == 1 { print $3 }'
}

# A library that is not named here stops the release, so that none ships without its terms.
while read -r library; do
  name=${library##*/}
  install -m 644 "$library" "$root/lib/$name"
  case $name in
    libz3.*) package_notice libz3 ;;
    libSPIRV-Tools*) package_notice spirv-tools ;;
    libcrypto.*) package_notice openssl ;;
    libglslang*) package_notice glslang ;;
    libvulkan.*) package_notice libvulkan-loader ;;
    libstdc++.* | libgcc_s.* | libatomic.*)
      notice gcc-runtime "$prefix/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION" /usr/share/common-licenses/GPL-3
      ;;
    *)
      echo "pack.sh: no notice is known for $library" >&2
      exit 1
      ;;
  esac
done < <(libraries | sort -u)

# These are compiled in. So is utfcpp, whose licence asks for no notice beside object code.
for package in cli11 nlohmann_json spirv-headers libvulkan-headers compiler-rt; do
  package_notice "$package"
done
notice stb "$prefix/extras/usr/share/doc/libstb-dev/copyright"
notice afl++ "$prefix/debian/usr/share/doc/afl++/copyright" /usr/share/common-licenses/Apache-2.0

tar -C "$scratch" --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner -c "$top" | gzip -n -1 >"$out"
