# shellcheck shell=bash
# Makes an installed tree run where its libraries are not installed. To be sourced.

# These stay the host's: its C and C++ runtimes, and its OpenSSL, which it keeps patched.
host_libraries='^(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|stdc\+\+|gcc_s|ssl|crypto)\.so)'
qt_plugins=(platforms/libqxcb.so platforms/libqoffscreen.so tls/libqopensslbackend.so)

# bring PREFIX FILE FOLDER: copies a file of this machine, with the licence of its package.
bring() {
    local notices=$1/share/doc/nightjar/bundled real package
    real=$(realpath "$2")
    install -D -m 644 "$real" "$3/${2##*/}"
    # dpkg knows a file by only one of /lib and /usr/lib.
    package=$({ dpkg-query --search "$real" || dpkg-query --search "${real#/usr}"; } 2>/dev/null | cut -d : -f 1)
    install -D -m 644 "/usr/share/doc/$package/copyright" "$notices/$package.copyright"
    dpkg-query --show --showformat "${2##*/}"'\t${source:Package}\t${source:Version}\n' "$package" >>"$notices/sources.tsv"
}

# look_in FOLDER FILE: RUNPATH and no wrapper script, whose LD_LIBRARY_PATH would reach every program that we start.
look_in() {
    local before
    before=$(patchelf --print-rpath "$2")
    patchelf --set-rpath "\$ORIGIN/$(realpath --relative-to "${2%/*}" "$1")${before:+:$before}" "$2"
}

# bundle PREFIX
bundle() {
    local programs=$1/libexec/nightjar libraries=$1/lib/nightjar file plugin
    # The GPU workers need nothing beyond the CPU worker's libraries and their vendor's.
    # nightjar-mpi.so is left out, since its MPI must be the one that the host's launcher suits.
    local needy=("$programs/nightjar-runner" "$programs/nightjar-worker-cpu")
    if [[ -e $programs/nightjar ]]; then
        needy+=("$programs/nightjar")
        for plugin in "${qt_plugins[@]}"; do
            bring "$1" "$(qtpaths6 --plugin-dir)/$plugin" "$libraries/plugins/${plugin%/*}"
            needy+=("$libraries/plugins/$plugin")
        done
        printf '[Paths]\nPlugins = ../../lib/nightjar/plugins\n' >"$programs/qt.conf"
        for file in /usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold}.ttf; do
            bring "$1" "$file" "$programs/fonts"
        done
    fi
    while read -r file; do
        [[ ${file##*/} =~ $host_libraries ]] || bring "$1" "$file" "$libraries"
    done < <(ldd "${needy[@]}" | awk '$2 == "=>" { print $3 }' | sort -u)
    cp -r /usr/share/common-licenses "$1/share/doc/nightjar/bundled/"

    for file in "$programs"/nightjar*; do
        [[ $file == *.so ]] || look_in "$libraries" "$file"
    done
    while read -r file; do
        look_in "$libraries" "$file"
    done < <(find "$libraries" -type f)
}
