#!/bin/sh
# Builds PyGObject and the distribution's gst-python for one Python, into its environment: build.sh PYTHON PREFIX
set -eu
python=$1 prefix=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

pygobject=PyGObject
pkg-config --exists girepository-2.0 || pygobject='PyGObject<3.51'
"$python" -m pip install -q "$pygobject"
"$python" -m pip install -q --target tools meson ninja

# apt's own lists have no sources, and only root may change them.
mkdir -p apt/lists/partial apt/parts
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' |
    grep -E " $(. /etc/os-release && echo "$VERSION_CODENAME") (main|universe)$" | sort -u >apt/sources.list
set -- -qq -oDir::Etc::SourceList="$work/apt/sources.list" -oDir::Etc::SourceParts="$work/apt/parts" \
    -oDir::State::Lists="$work/apt/lists" -oDir::Cache="$work/apt" -oAPT::Sandbox::User="$(id -un)"
apt-get "$@" update
apt-get "$@" source --download-only gst-python1.0
tar -xf gst-python1.0_*.orig.tar.xz --strip-components=1

# Or the loader would take the first python3 on PATH for its own.
sed -i "s|Py_Initialize ();|Py_SetProgramName (L\"$python\"); &|" plugin/gstpythonplugin.c
libraries=$("$python" -c 'import sysconfig; print(sysconfig.get_config_var("LIBDIR"))')
overrides=$("$python" -P -c 'import gi; print(gi.__path__[0])')/overrides
export PATH="$work/tools/bin:$PATH" PYTHONPATH="$work/tools" LDFLAGS="-Wl,-rpath,$libraries"
meson setup build --prefix="$prefix" --libdir=lib -Dtests=disabled -Dpython="$python" \
    -Dlibpython-dir="$libraries" -Dpygi-overrides-dir="$overrides"
meson install -C build
