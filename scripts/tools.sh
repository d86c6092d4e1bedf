#!/usr/bin/env bash
# Unpacks the programs that tests/deploy runs into the folder $1, with no need of root.
# Where a package manager is missing, its programs' tests use those on PATH, or skip.
set -euo pipefail
rm -rf "$1" "$1.part"
mkdir -p "$1.part/bin" "$1.part/scratch"
cd "$1.part/scratch"

if command -v apt-get >/dev/null; then
  # conda-forge's Prometheus is older, and has no promtool.
  mkdir -p lists/partial
  apt=(apt-get -qq -o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD" -o Debug::NoLocking=1
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none)
  "${apt[@]}" update
  "${apt[@]}" download prometheus
  "${apt[@]}" download promtool 2>/dev/null || true # A package of its own from Debian 13.
  for package in ./*.deb; do dpkg --extract "$package" debian; done
  mv debian/usr/bin/{prometheus,promtool} ../bin
else
  echo "No apt-get, so no Prometheus." >&2
fi

if command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$PWD/conda" --override-channels --channel conda-forge \
    --no-deps kubernetes-server=1.34.3 etcd kustomize docker-compose prometheus
  cp -L conda/bin/{kube-apiserver,etcd,kustomize,docker-compose} ../bin
  # Debian's is built without the code that finds targets in Kubernetes.
  cp -L conda/bin/prometheus ../bin/prometheus-kubernetes
else
  echo "No micromamba, so no kube-apiserver, etcd, kustomize or docker-compose." >&2
fi

cd "$OLDPWD"
rm -rf "$1.part/scratch"
mv "$1.part" "$1"
