# shellcheck shell=bash
# The set-up that the scripts of this folder share. Sourcing it moves to the top of the repository.
set -euo pipefail
caller=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/.."

venv=build/venv
build_folder=build
cmake_options=(${HAMJAC_WERROR:+"-DHAMJAC_WERROR=$HAMJAC_WERROR"})
jobs=$(($(nproc) < 8 ? $(nproc) : 8)) # No more, since a login node is shared.

# Let Open MPI 4 and 5 run as root, as in a container, and on fewer cores than ranks.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

if [[ -n ${PETSC_DIR:-} ]]; then
  PATH=$PETSC_DIR/${PETSC_ARCH:-}/bin:$PATH
  export PKG_CONFIG_PATH=$PETSC_DIR/${PETSC_ARCH:-}/lib/pkgconfig:$PETSC_DIR/lib/pkgconfig:${PKG_CONFIG_PATH:-}
fi

# Whether this machine has what a Debian package would give it, from whatever source.
has() {
  case $1 in
    gcc) command -v "${CC:-cc}" ;;
    openmpi-bin) command -v mpirun ;;
    libopenmpi-dev) command -v mpicc ;;
    libpetsc-real-dev) pkg-config --atleast-version=3.18 PETSc ;;
    libpetsc64-real-dev) pkg-config --atleast-version=3.18 PETSc64 ;;
    libhdf5-openmpi-dev) command -v h5pcc || [[ -n ${HDF5_ROOT:-} ]] ;;
    libyaml-dev) pkg-config --exists yaml-0.1 ;;
    libcairo2-dev) pkg-config --exists cairo ;;
    dpkg-dev) command -v dpkg-shlibdeps || ! command -v dpkg ;;
    man-db) command -v man ;;
    libcmocka-dev) pkg-config --exists cmocka ;;
    python3-venv) python3 -c 'import ensurepip, venv' ;;
    *) command -v "$1" ;;
  esac >/dev/null 2>&1
}

# Install those of the Debian packages that are missing, or name them and stop.
require() {
  local package missing=() as_root=(env)
  for package in "$@"; do has "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0

  echo "Missing: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo env)
  if ! has apt-get || ! "${as_root[@]}" true 2>/dev/null; then
    echo "Installing them needs apt-get and root or sudo. Load modules that provide these Debian packages," \
      "or ask for them: ${missing[*]}. See docs/install.md." >&2
    exit 1
  fi
  echo "Installing with apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Configure the build folder. The arguments are further packages to require.
configure() {
  require gcc make cmake pkg-config openmpi-bin libopenmpi-dev libpetsc-real-dev libhdf5-openmpi-dev libyaml-dev \
    libcairo2-dev "$@"
  cmake -S . -B "$build_folder" --log-level=WARNING "${cmake_options[@]}"
}

build() {
  cmake --build "$build_folder" --parallel "$jobs" --target "$1"
}

# Put the Python packages of a requirements file into a virtual environment, unless that list is installed already.
install_python_packages() {
  local requirements=$1 folder=$2
  cmp -s "$requirements" "$folder/requirements.txt" && return 0
  echo "Installing with pip into $folder: the packages of $requirements"
  python3 -m venv "$folder"
  "$folder/bin/python" -m pip install --quiet --requirement "$requirements"
  cp "$requirements" "$folder/requirements.txt"
}

install_python_tools() {
  install_python_packages tests/requirements.txt $venv
}

# Install and build what the tests need, and run them. The arguments go to pytest.
run_tests() {
  configure libcmocka-dev python3-venv git dpkg-dev file man-db
  install_python_tools
  build all

  # Several tests run at once, so their ranks must neither be bound to the same cores nor spin while they wait.
  export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
  export OMPI_MCA_mpi_yield_when_idle=1
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader # Probing for fast networks would take most of a short run.
  (cd "$build_folder" && ctest --parallel "$jobs" --output-on-failure --no-tests=error)
  $venv/bin/python -m pytest -q --numprocesses "$jobs" --dist worksteal tests "$@"
}

# Install and build what a benchmark needs, and leave the standard output to its tables.
prepare_benchmark() {
  configure python3-venv
  install_python_tools
  build hamjac_command
} >&2

# Become run/bench/NAME.py with the further arguments, back in the caller's folder.
run_benchmark() {
  local top=$PWD
  cd "$caller"
  PYTHONPATH=$top/tests exec "$top/$venv/bin/python" "$top/run/bench/$1.py" "${@:2}"
}
